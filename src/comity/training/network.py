"""The one network: word vectors, a forward and a backward LSTM, and a small head.

Two poolings turn the states into a verdict:

- `peak` applies the head at every word and takes the highest logit. Harmless text around an
  insult can't dilute it, and the place of the peak shows where the abuse is. A second reading, of
  the whole comment, ranks comments better but drifts with length. So the peak decides the side of
  the threshold, and the second reading the place on that side.
- `last` applies a two-way softmax to the last state of each direction, as Bleiweiss (2019) does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from comity.text import GRAM_BUCKETS, Tokens, hash_grams

OVERALL_SAY = 0.04  # how much the reading of the whole comment adds to the peak's logit
# That sum, less `chance`, decides the side of the threshold. The final logit is the whole reading,
# bent smoothly onto that side so that its order is kept, and held between these multiples of
# the sum.
WEAKEST, STRONGEST = 0.22, 40.0
_CHANCE, _FEW_WORDS = 0.08, 64.0


@dataclass(frozen=True)
class Architecture:
    width: int = 48
    cells: int = 32  # per direction
    grams: bool = True  # add character n-grams to each word; without them unknown words are zero
    pooling: Literal["peak", "last"] = "peak"
    attributes: Sequence[str] = ()
    hidden: int = 0  # units beside the linear head, which weigh a word's left against its right
    dropout: float = 0.1  # between the vectors and the LSTM
    word_dropout: float = 0.05  # how often a known word is read by its n-grams alone
    passage_words: int = 256  # scoring reads longer comments in overlapping passages


class States(NamedTuple):
    """The LSTMs' states at each word, forward then backward."""

    values: Tensor  # [words, comments, 2 * cells]
    present: Tensor  # [words, comments]: false for padding

    def peak(self, values: Tensor) -> Tensor:
        """The highest of `values` [words, comments, n] over each comment's words."""
        return values.masked_fill(~self.present[..., None], -1e4).max(dim=0).values

    def flat(self, values: Tensor) -> Tensor:
        """`values` [words, comments, ...] in the order of `Tokens.ids`."""
        return values.transpose(0, 1)[self.present.T]

    def features(self) -> Tensor:
        """[comments, 4 * cells]: each state's maximum, then its mean."""
        weights = self.present / self.present.sum(dim=0)
        return torch.cat([self.peak(self.values), (self.values * weights[..., None]).sum(dim=0)], 1)

    def last(self) -> Tensor:
        """[comments, 2 * cells]: where each direction ends."""
        forward, backward = self.values.chunk(2, dim=2)
        ends = self.present.sum(dim=0) - 1
        return torch.cat([forward[ends, torch.arange(len(ends))], backward[0]], dim=1)


class Head(nn.Linear):
    """With `peak` pooling, the outputs are abuse, the attributes, and whether a word offends."""

    handicaps: Tensor  # An output's logit, less this, counts as a logit of abuse.

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(2 * architecture.cells, 2 + len(architecture.attributes))
        self.hidden = None
        if architecture.hidden:
            self.hidden = nn.Sequential(
                nn.Linear(self.in_features, architecture.hidden),
                nn.ReLU(),
                nn.Linear(architecture.hidden, self.out_features, bias=False),
            )
        if architecture.pooling == "peak":
            self.overall = nn.Linear(4 * architecture.cells, 1)
            # So a clear attack on a group is always flagged, and no other attribute is enough.
            others = [0.4 if name == "identity_attack" else 1e4 for name in architecture.attributes]
            self.register_buffer("handicaps", torch.tensor([0, *others, 1e4]), persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        logits = super().forward(states)
        return logits if self.hidden is None else logits + self.hidden(states)


class AbuseNetwork(nn.Module):
    def __init__(self, architecture: Architecture, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.architecture = architecture
        self.vocabulary = vocabulary
        width, cells = architecture.width, architecture.cells
        self.words: nn.Module = nn.Embedding.from_pretrained(
            torch.randn(len(vocabulary), width) * 0.1, freeze=False
        )
        self.grams = nn.EmbeddingBag(GRAM_BUCKETS, width) if architecture.grams else None
        if self.grams is not None:
            nn.init.normal_(self.grams.weight, std=0.05)
        self.forward_lstm = nn.LSTM(width, cells)
        self.backward_lstm = nn.LSTM(width, cells)
        self.head = Head(architecture)

    def forward(self, tokens: Tokens) -> Tensor:
        """[comments, 1 + attributes]: the logit of abuse, then of each attribute."""
        return self.logits(self.states(self.vectors(tokens), tokens.lengths), self.head)

    def logits(self, states: States, head: Any) -> Tensor:
        """Pool `states` through `head`, which has the shape of the network's own."""
        if self.architecture.pooling == "peak":
            peaks = states.peak(head(states.values))
            peak = (peaks - head.handicaps).amax(dim=1, keepdim=True)
            overall = head.overall(states.features())
            side = peak + OVERALL_SAY * overall - chance(states.present.sum(dim=0)[:, None])
            if self.training:  # The bounds would pass on little gradient, so the two take turns.
                abuse = torch.where(torch.rand_like(side) < 0.5, side, overall)
            else:
                size = nn.functional.softplus(overall * side.sign())
                abuse = side.sign() * size.clamp(side.abs() * WEAKEST, side.abs() * STRONGEST)
            return torch.cat([abuse, peaks[:, 1:-1]], dim=1)
        harmless, abusive = head(states.last()).chunk(2, dim=1)
        return abusive - harmless  # the softmax, as one logit

    def vectors(self, tokens: Tokens) -> Tensor:
        """[len(tokens.ids), width]"""
        distinct, places = np.unique(tokens.ids, return_inverse=True)
        known = distinct[distinct < len(self.vocabulary)]
        spelled = self.spelled(tokens.spell(distinct))
        own = nn.functional.pad(
            self.words(self._tensor(known)), (0, 0, 0, len(spelled) - len(known))
        )
        at = self._tensor(places)
        if self.training and self.grams is not None:
            dropped = torch.rand(len(at), device=at.device) < self.architecture.word_dropout
            at = at + dropped * len(distinct)
        vectors = torch.cat([spelled + own, spelled]).index_select(0, at)
        return nn.functional.dropout(vectors, self.architecture.dropout, self.training)

    def spelled(self, words: Sequence[str]) -> Tensor:
        """The part of each word's vector that comes from its n-grams."""
        if self.grams is None or not words:
            return self.head.weight.new_zeros(len(words), self.architecture.width)
        grams = hash_grams(words)
        return self.grams(self._tensor(grams.buckets), self._tensor(grams.starts))

    def states(self, vectors: Tensor, lengths: np.ndarray) -> States:
        """Run both LSTMs over comments that lie end to end in `vectors`. None may be empty.

        Padding after each row, reversed by its own length, is far quicker on a CPU than packing.
        """
        sizes = self._tensor(lengths)
        starts = sizes.cumsum(0) - sizes
        steps = torch.arange(int(lengths.max()), device=sizes.device)[:, None]
        onward, mirrored = steps.minimum(sizes - 1), (sizes - 1 - steps).clamp(min=0)
        ahead = self.forward_lstm(_gather(vectors, starts + onward))[0]
        behind = self.backward_lstm(_gather(vectors, starts + mirrored))[0]
        columns = torch.arange(len(sizes), device=sizes.device)
        behind = _gather(behind.flatten(0, 1), mirrored * len(sizes) + columns)
        return States(torch.cat([ahead, behind], dim=2), steps < sizes)

    def _tensor(self, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(indices.astype(np.int64, copy=False)).to(self.head.weight.device)


def chance(words: Tensor) -> Tensor:
    """What a peak loses for the words around it: the more there are, the likelier a stray peak."""
    return _CHANCE * (words / _FEW_WORDS).log1p()


def _gather(rows: Tensor, places: Tensor) -> Tensor:
    return rows.index_select(0, places.flatten()).unflatten(0, tuple(places.shape))
