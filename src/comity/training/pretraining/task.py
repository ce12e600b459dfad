"""Pretraining's losses, as a task for the training loop."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from comity.evaluation.metrics import auc
from comity.text import Tokens
from comity.text.tokens import Floats, Indices
from comity.training.loop import Record
from comity.training.network import AbuseNetwork, States
from comity.training.pretraining.examples import OWN_LABEL, SCORE, TEACHER, Examples
from comity.training.sampler import by_length

_MAX_WORDS = 160
_ROWS = 512  # Losses are summed and divided by this, so a text weighs the same in any batch.
_JOINED_WORDS = 200


@dataclass(frozen=True)
class Weights:
    """How much each loss counts."""

    targets: Sequence[float] = (2.0, 0.3, 0.5, 0.7, 0.5, 1.2, 1.0, 6.0, 0.7, 0.5, 0.7)
    contrasts: float = 1.6  # their targets, against a real comment's
    meaning: float = 1.5
    offence: float = 0.4
    steadiness: float = 44.0


class GuidedWords(nn.Module):
    """Word vectors as a learned view of a large model's embeddings, plus a part of their own.

    Through the shared view, what training shows of common words reaches rare ones that mean alike.
    """

    embeddings: Tensor

    def __init__(self, embeddings: Tensor, width: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", embeddings, persistent=False)
        self.own = nn.Embedding.from_pretrained(torch.zeros(len(embeddings), width), freeze=False)
        self.view = nn.Sequential(
            nn.Linear(embeddings.shape[1], 192), nn.GELU(), nn.Linear(192, width)
        )

    def forward(self, ids: Tensor) -> Tensor:
        embeddings = self.embeddings[ids]
        # The factors set how fast each part moves under Adam.
        start = 0.3 * embeddings[:, : self.own.embedding_dim]
        own = self.own(ids)
        # Often going without its own part keeps a word from memorising the texts that it is in.
        own = own * nn.functional.dropout(own.new_ones(len(ids), 1), 0.3, self.training)
        return start + 0.3 * self.view(embeddings) + 0.3 * own


class Pretraining(nn.Module):
    """The network, with heads that exist only to make its features worth adapting."""

    def __init__(
        self,
        network: AbuseNetwork,
        examples: Examples,
        tokens: Tokens,
        *,
        meanings: Tensor,
        offends: Floats,
        dev: tuple[Tokens, Floats],
        weights: Weights,
    ) -> None:
        """`offends` says for each of `tokens.ids` whether the word offends, or is NaN."""
        super().__init__()
        self.network = network
        features = 4 * network.architecture.cells
        self.side_heads = nn.Linear(features, OWN_LABEL - TEACHER + 1 + int(examples.corpora.max()))
        self.meaning_head = nn.Linear(features, meanings.shape[1])
        self._examples, self._tokens, self._meanings = examples, tokens, meanings
        self._offends = offends
        self._dev, self._weights = dev, weights
        self._punctuation = [at for at, word in enumerate(network.vocabulary) if word in ".,!?"]
        self._lengths = np.minimum(tokens.lengths, _MAX_WORDS)
        digest = hashlib.sha256(repr((network.architecture, weights)).encode())
        for array in (tokens.ids, examples.targets, examples.shares):
            digest.update(array.tobytes())
        self.fingerprint = digest.hexdigest()

    def batches(self, rng: np.random.Generator) -> list[Indices]:
        times = (self._examples.shares + rng.random(len(self._lengths))).astype(int)
        rows = np.repeat(np.arange(len(times)), times * (self._lengths > 0))
        batches = by_length(rows, self._lengths, rng, words=10_000, most_rows=1024)
        return [rng.permutation(batch) for batch in batches]

    def loss(self, batch: Indices) -> Tensor:
        network, weights = self.network, self._weights
        tokens = self._tokens.take(batch, max_words=_MAX_WORDS)
        vectors = network.vectors(tokens)
        states = network.states(vectors, tokens.lengths)
        at_words = network.head(states.values)
        peaks, features = states.peak(at_words), states.features()
        side = self.side_heads(nn.functional.dropout(features, 0.1))
        own = side.gather(
            1, self._tensor(OWN_LABEL - TEACHER + self._examples.corpora[batch, None])
        )
        overall = network.head.overall(features)
        logits = torch.cat([peaks[:, :-1], overall, side[:, : OWN_LABEL - TEACHER], own], dim=1)
        targets = self._tensor(self._examples.targets[batch])
        written = self._tensor(self._examples.written[batch])
        losses = _known_loss(logits, targets) @ logits.new_tensor(weights.targets)
        total = (losses * torch.where(written, weights.contrasts, 1)).sum()
        total += weights.meaning * self._meaning_loss(batch, features)
        total += weights.offence * self._offence_loss(batch, states, at_words, targets[:, SCORE])
        total += self._joined_loss(
            tokens, vectors, peaks[:, SCORE], overall[:, 0].detach(), written
        )
        return total / _ROWS

    def measure(self) -> Record:
        tokens, labels = self._dev
        logits = predict(self.network, tokens)[:, :2].mean(axis=1)
        loss = cross_entropy(torch.from_numpy(logits), torch.from_numpy(labels))
        return {"dev_loss": loss.item(), "dev_auc": auc(labels, logits)}

    def _meaning_loss(self, batch: Indices, features: Tensor) -> Tensor:
        rows = self._examples.meanings[batch]
        guessed = self.meaning_head(features[self._tensor(rows >= 0)])
        return (guessed - self._meanings[rows[rows >= 0]].to(guessed)).square().mean(dim=1).sum()

    def _offence_loss(
        self, batch: Indices, states: States, at_words: Tensor, scores: Tensor
    ) -> Tensor:
        """Marked words offend; elsewhere, some word of an abusive text does."""
        marked = self._tensor(self._offends[self._tokens.places(batch, max_words=_MAX_WORDS)])
        some = _known_loss(states.peak(at_words[..., -1:])[:, 0], scores).sum()
        return _known_loss(states.flat(at_words[..., -1]), marked).sum() + 0.3 * some

    def _joined_loss(
        self, tokens: Tokens, vectors: Tensor, alone: Tensor, overall: Tensor, written: Tensor
    ) -> Tensor:
        """Run texts together, some without punctuation: each must score as it does alone."""
        group = max(2, _JOINED_WORDS // int(tokens.lengths.mean()))
        count = len(tokens) // 3 // group * group
        if not count:
            return alone.new_zeros(())
        # Contrast sentences hang on their context, and holding close ones still would blur them.
        rows = _rows_to_join(alone.detach().masked_fill(written, torch.inf).cpu().numpy(), count)
        places = tokens.places(rows)
        owners = np.repeat(np.arange(count), tokens.lengths[rows])
        punctuated, first = owners // group % 2 == 0, np.diff(owners, prepend=-1) > 0
        kept = punctuated | first | ~np.isin(tokens.ids[places], self._punctuation)
        owners, joined_vectors = owners[kept], vectors.index_select(0, self._tensor(places[kept]))
        states = self.network.states(joined_vectors, np.bincount(owners // group))
        at_words = states.flat(self.network.head(states.values)[..., SCORE])
        joined = alone.new_zeros(count).scatter_reduce(
            0, self._tensor(owners), at_words, "amax", include_self=False
        )
        squashed = (torch.stack([joined, alone[rows]]) / 2).tanh()
        worst = overall[rows].reshape(-1, group).amax(dim=1).sigmoid()
        whole = _known_loss(self.network.head.overall(states.features())[:, 0], worst).sum()
        # Calm surroundings tend to lower a logit, so a fall counts for more than a rise.
        gaps = nn.functional.leaky_relu(squashed[1] - squashed[0], 0.72)
        return self._weights.steadiness * gaps.square().sum() + whole

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.side_heads.weight.device)


@torch.no_grad()
def predict(network: AbuseNetwork, tokens: Tokens) -> Floats:
    """[comments, 3]: the peak's, the overall and the final logit. No comment may be empty."""
    logits = np.empty((len(tokens), 3), np.float32)
    rows, rng = np.arange(len(tokens)), np.random.default_rng(0)
    for batch in by_length(rows, tokens.lengths, rng, words=20_000, most_rows=2048):
        part = tokens.take(batch)
        states = network.states(network.vectors(part), part.lengths)
        peak = states.peak(network.head(states.values))[:, :1]
        overall, final = (
            network.head.overall(states.features()),
            network.logits(states, network.head),
        )
        logits[batch] = torch.cat([peak, overall, final[:, :1]], dim=1).cpu().numpy()
    return logits


def _rows_to_join(logits: Floats, count: int) -> Indices:
    """Half at random, and half nearest the threshold, since only those can change their verdict."""
    half = count // 2
    nearest = half + np.abs(logits[half:]).argsort()[: count - half]
    return np.union1d(np.arange(half), nearest)[torch.randperm(count).numpy()]


def _known_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits, targets.nan_to_num(), reduction="none") * ~targets.isnan()
