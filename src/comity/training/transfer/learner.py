"""A network with a head for each target, and one stage of its training as a task for the loop."""

import copy
import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from comity.evaluation.corpora.corpus import DEV, TRAIN
from comity.evaluation.metrics import confusion
from comity.text import Tokens
from comity.text.tokens import Floats, Indices
from comity.training.loop import Record
from comity.training.network import AbuseNetwork, States
from comity.training.sampler import by_length, in_turns
from comity.training.transfer.anchor import Anchor, states_of
from comity.training.transfer.encoded import Encoded, Rows

_TRAIN_SAMPLE = 2000  # comments on which each epoch's train figures are measured


class Learner(nn.Module):
    """The source and the first target share the network's head, as in the paper."""

    def __init__(self, network: AbuseNetwork, targets: int) -> None:
        super().__init__()
        self.network = network
        self.heads = nn.ModuleList(copy.deepcopy(network.head) for _ in range(targets - 1))

    def copy_head(self) -> None:
        """Start the further targets' heads from what the network's own has learned."""
        for head in self.heads:
            head.load_state_dict(self.network.head.state_dict())

    def choose_weights(self, weights: str) -> None:
        """Train "head", "lstm" with the head, or "all"."""
        self.requires_grad_(weights == "all")
        for head in (self.network.head, self.heads):
            head.requires_grad_(True)
        for lstm in (self.network.forward_lstm, self.network.backward_lstm):
            lstm.requires_grad_(weights != "head")
            lstm.get_parameter("bias_hh_l0").requires_grad_(False)  # A gate needs one bias.

    def logits(self, states: States, head: int) -> Tensor:
        """The logit of abuse of each comment."""
        own = self.heads[head - 1] if head else self.network.head
        return self.network.logits(states, own)[:, 0]

    @torch.no_grad()
    def predict(self, tokens: Tokens, head: int = 0) -> Floats:
        """The logit of abuse of each comment; -inf for one without words, as in scoring."""
        logits = np.full(len(tokens), -np.inf, np.float32)
        rows, rng = tokens.lengths.nonzero()[0], np.random.default_rng(0)
        for batch in by_length(rows, tokens.lengths, rng, words=6000, most_rows=512):
            states = states_of(self.network, tokens.take(batch))
            logits[batch] = self.logits(states, head).cpu().numpy()
        return logits


class StageTask:
    """Learn from `corpora` in turns, each taken with its probability in `shares`.

    An `anchor` is the starting network, to which attributes and spans are held.
    """

    def __init__(
        self,
        learner: Learner,
        corpora: Sequence[Encoded],
        shares: Sequence[float],
        *,
        batch_size: int,
        anchor: AbuseNetwork | None,
    ) -> None:
        self._learner, self._corpora, self._shares = learner, corpora, shares
        self._batch_size, self._anchor = batch_size, None if anchor is None else Anchor(anchor)
        trained = [name for name, weight in learner.named_parameters() if weight.requires_grad]
        settings = (learner.network.architecture, trained, shares, batch_size)
        digest = hashlib.sha256(repr(settings).encode())
        for tensor in (*learner.parameters(), *learner.buffers()):
            digest.update(tensor.detach().cpu().contiguous().numpy().data)
        for rows in (corpus.splits[name] for corpus in corpora for name in (TRAIN, DEV)):
            for array in (rows.tokens.ids, rows.tokens.bounds, rows.labels):
                digest.update(array.tobytes())
            digest.update(repr(rows.tokens.new_words).encode())
        self.fingerprint = digest.hexdigest()

    def batches(self, rng: np.random.Generator) -> list[tuple[int, Indices]]:
        lengths = [corpus.splits[TRAIN].tokens.lengths for corpus in self._corpora]
        return in_turns(lengths, self._shares, rng, batch_size=self._batch_size)

    def loss(self, batch: tuple[int, Indices]) -> Tensor:
        corpus = self._corpora[batch[0]]
        rows = corpus.splits[TRAIN].take(batch[1])
        network = self._learner.network
        states = states_of(network, rows.tokens)
        logits = self._learner.logits(states, corpus.head)
        loss = cross_entropy(logits, torch.from_numpy(rows.labels).to(logits))
        return loss + self._anchor.loss(network, rows.tokens, states) if self._anchor else loss

    def measure(self) -> Record:
        """Loss and weighted F1 of each corpus, without dropout. `dev_loss` is their mean."""
        record: Record = {}
        for corpus in self._corpora:
            train = corpus.splits[TRAIN]
            sample = np.random.default_rng(0).permutation(len(train))[:_TRAIN_SAMPLE]
            for name, rows in {TRAIN: train.take(sample), DEV: corpus.splits[DEV]}.items():
                loss, f1 = self._measure(rows, corpus.head)
                record |= {f"{corpus.name}_{name}_loss": loss, f"{corpus.name}_{name}_f1": f1}
        losses = [record[f"{corpus.name}_{DEV}_loss"] for corpus in self._corpora]
        return {"dev_loss": sum(losses) / len(losses), **record}

    def _measure(self, rows: Rows, head: int) -> tuple[float, float]:
        logits = self._learner.predict(rows.tokens, head)
        loss = cross_entropy(torch.from_numpy(logits), torch.from_numpy(rows.labels))
        return loss.item(), confusion(rows.labels, logits >= 0).weighted_f1
