"""Where training starts: the paper's network on GloVe, or the network of a trained model."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from comity.errors import InputError
from comity.evaluation.corpora.glove import WordVectors, read_glove
from comity.model import Model, load
from comity.scoring.language import ENGLISH
from comity.text import Tokenizer
from comity.text.tokens import Indices
from comity.training.export import to_network
from comity.training.network import AbuseNetwork, Architecture

log = logging.getLogger(__name__)
PAPER_CELLS = 100
_WHOLE_COMMENT = 2**30
_NEW_WORD_COMMENTS = 3
_MOST_NEW_WORDS = 30_000


class ShiftedWords(nn.Module):
    """A fixed table, plus a learned shift for some words.

    The table is no part of the module's state, so its size costs neither Adam nor a checkpoint.
    """

    table: Tensor
    places: Tensor

    def __init__(self, table: Tensor, shifted: Indices) -> None:
        super().__init__()
        places = torch.zeros(len(table), dtype=torch.int64)
        places[torch.from_numpy(shifted)] = torch.arange(1, len(shifted) + 1)
        self.register_buffer("table", table, persistent=False)
        self.register_buffer("places", places, persistent=False)
        zeros = torch.zeros(1 + len(shifted), table.shape[1])
        self.shifts = nn.Embedding.from_pretrained(zeros, freeze=False, padding_idx=0)

    def forward(self, ids: Tensor) -> Tensor:
        return self.table[ids] + self.shifts(self.places[ids])


@dataclass(frozen=True)
class Start:
    """Makes networks to train. Without a `model`, they are the paper's, freshly initialised."""

    architecture: Architecture
    tokenizer: Tokenizer
    table: Tensor  # each word's own vector, without the part that its n-grams add
    model: Model | None = None

    @property
    def is_paper(self) -> bool:
        """Whether the vectors are frozen unless asked for, and the paper's settings apply."""
        return self.architecture.pooling == "last"

    @property
    def languages(self) -> set[str]:
        """What the network reads already. A language that only a head had learned is lost."""
        if self.model is None:
            return set()
        languages = set(self.model.languages)
        return languages & {ENGLISH} if _is_adapted(self.model) else languages

    def network(self, seed: int, shifted: Indices) -> AbuseNetwork:
        """A new network, in which the vectors of the words `shifted` can be trained."""
        torch.manual_seed(seed)
        if self.model is None:
            network = AbuseNetwork(self.architecture, ())
            for layer in (network.forward_lstm, network.backward_lstm, network.head):
                for weight in layer.parameters():
                    (nn.init.xavier_uniform_ if weight.dim() > 1 else nn.init.zeros_)(weight)
        else:
            network = to_network(self.model)
        network.architecture, network.vocabulary = self.architecture, self.tokenizer.vocabulary
        network.words = ShiftedWords(self.table, shifted)
        return network

    def with_words_of(self, texts: Iterable[str]) -> "Start":
        """Give recurring unknown words a vector of their own, which starts as their n-grams'."""
        if self.is_paper:
            return self
        known = self.tokenizer
        counts = Counter(
            word
            for text in texts
            for word in dict.fromkeys(known.words(text))
            if word not in known.ranks and word.isalpha() and len(word) <= 30
        )
        new = [word for word, n in counts.most_common(_MOST_NEW_WORDS) if n >= _NEW_WORD_COMMENTS]
        table = nn.functional.pad(self.table, (0, 0, 0, len(new)))
        return replace(self, tokenizer=Tokenizer([*known.vocabulary, *new]), table=table)


def choose_start(
    vectors: Path | None,
    *,
    folder: Path | None = None,
    width: int | None = None,
    cells: int | None = None,
) -> Start:
    """The paper's model on a GloVe file, or else the model in `folder`, or the built-in one."""
    if vectors is not None:
        if folder is not None:
            raise InputError("--vectors starts a new network and --from an old one. Give only one.")
        return from_glove(read_glove(vectors, width=width), cells=cells or PAPER_CELLS)
    if width or cells:
        raise InputError("--width and --cells shape a new network, so they need --vectors.")
    model = load(folder)
    if _is_adapted(model):
        log.warning("Training starts from this model's network; what adapting added is left out.")
    return from_model(model)


def from_glove(vectors: WordVectors, *, cells: int = PAPER_CELLS) -> Start:
    """The paper's model. It keeps every word of `vectors`, seen in training or not."""
    if cells < 1:
        raise InputError(f"An LSTM needs at least one cell, not {cells}.")
    architecture = Architecture(
        width=vectors.table.shape[1],
        cells=cells,
        grams=False,
        pooling="last",
        dropout=0.2,
        word_dropout=0.0,
        passage_words=_WHOLE_COMMENT,
    )
    return Start(architecture, Tokenizer(vectors.words), torch.from_numpy(vectors.table))


def from_model(model: Model) -> Start:
    network = to_network(model)
    table = network.words(torch.arange(len(network.vocabulary))).detach()
    return Start(network.architecture, model.network.tokenizer, table, model)


def known_words(ids: Sequence[Indices], start: Start) -> Indices:
    """The distinct words of the vocabulary among `ids`."""
    distinct = np.unique(np.concatenate([np.empty(0, np.intp), *ids]))
    return distinct[distinct < len(start.table)]


def _is_adapted(model: Model) -> bool:
    return "head" in model.contents.settings
