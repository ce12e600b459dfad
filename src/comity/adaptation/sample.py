"""Labelled comments as the network reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comity.adaptation.decisions import comment_keys
from comity.errors import InputError
from comity.evaluation.metrics import auc
from comity.scoring.language import ENGLISH
from comity.scoring.network import Network, Readings
from comity.text import Tokens
from comity.text.tokens import Floats, Indices

MIN_COMMENTS, MIN_PER_SIDE = 10, 3
_MILD_LOGIT, _FEW_MILD, _MILD_PER_QUEUED = -2.0, 0.15, 1.0
_PER_COMMENT = ("places", "keys", "abusive", "languages")


@dataclass(frozen=True)
class Sample:
    """Some of the comments given. `places` says which."""

    network: Network
    places: Indices
    tokens: Tokens
    readings: Readings
    keys: NDArray[np.uint32]  # shared by the copies of a comment
    abusive: NDArray[np.bool_]
    languages: NDArray[np.str_]

    @classmethod
    def read(
        cls, network: Network, texts: Sequence[str], abusive: NDArray[np.bool_] | None = None
    ) -> "Sample":
        tokens = network.tokenizer.encode(texts)
        foreign = network.languages.foreign(tokens)
        return cls(
            network,
            np.arange(len(tokens)),
            tokens,
            network.read(tokens, features=True),
            comment_keys(tokens),
            np.zeros(len(tokens), bool) if abusive is None else abusive,
            np.array([foreign.get(row, ENGLISH) for row in range(len(tokens))], np.str_),
        )

    def __len__(self) -> int:
        return len(self.places)

    def where(self, wanted: NDArray[np.bool_]) -> "Sample":
        if wanted.all():
            return self
        rows = wanted.nonzero()[0]
        return replace(
            self,
            tokens=self.tokens.take(rows),
            readings=Readings(*(part[rows] for part in self.readings)),
            **{name: getattr(self, name)[rows] for name in _PER_COMMENT},
        )

    def followed_by(self, other: "Sample") -> "Sample":
        """Both samples as one. `other` has only words of the vocabulary."""
        columns: dict[str, Any] = {
            name: np.append(getattr(self, name), getattr(other, name)) for name in _PER_COMMENT
        }
        ids = np.concatenate([self.tokens.ids, other.tokens.ids])
        bounds = np.append(self.tokens.bounds[:-1], len(self.tokens.ids) + other.tokens.bounds)
        return replace(
            self,
            tokens=replace(self.tokens, ids=ids, bounds=bounds),
            readings=Readings(*map(np.vstack, zip(self.readings, other.readings, strict=True))),
            **columns,
        )

    @property
    def fingerprints(self) -> NDArray[np.uint32]:
        """A comment's key, and then its label in the lowest bit."""
        return self.keys << np.uint32(1) | self.abusive

    @property
    def firsts(self) -> NDArray[np.bool_]:
        """True for one of each set of copies that have the same label."""
        firsts = np.zeros(len(self), bool)
        firsts[np.unique(self.fingerprints, return_index=True)[1]] = True
        return firsts

    def shares(self) -> Floats:
        """The weights that make the copies of a comment count as one."""
        _, groups, counts = np.unique(self.keys, return_inverse=True, return_counts=True)
        return (1 / counts[groups]).astype(np.float32)

    def unseen_mild(self) -> float:
        """How many mild comments are missing, for each one here, if these came from a queue.

        Most real traffic is mild, so labels with next to none were chosen by a filter.
        """
        mild = np.mean(self.readings.logits[:, 0] < _MILD_LOGIT)
        return float(_MILD_PER_QUEUED * max(0, 1 - mild / _FEW_MILD))

    def agreement(self, scores: NDArray[np.floating]) -> tuple[float, float]:
        """The AUC of `scores`, and how many standard errors it lies above chance."""
        firsts = self.firsts
        labels = self.abusive[firsts]
        pairs = int(labels.sum()) * int((~labels).sum())
        if not pairs:
            return 0.5, 0.0
        area = auc(labels, scores[firsts])
        return area, (area - 0.5) * (12 * pairs / (len(labels) + 1)) ** 0.5

    def check_enough(self, which: str = "different comments") -> None:
        labels = self.abusive[self.firsts]
        abusive, harmless = int(labels.sum()), int((~labels).sum())
        scarce = "abusive" if abusive < harmless else "harmless"
        if len(labels) >= MIN_COMMENTS and not min(abusive, harmless):
            raise InputError(
                f"None of the {len(labels):,} {which} is labelled {scarce}, and adapting needs "
                f"both kinds. Add {scarce} ones, or check the label column and --positive."
            )
        if len(labels) < MIN_COMMENTS or min(abusive, harmless) < MIN_PER_SIDE:
            raise InputError(
                f"Too few labels: {abusive:,} abusive and {harmless:,} harmless {which}. Adapting "
                f"needs {MIN_COMMENTS}, with {MIN_PER_SIDE} of each kind, and does well from a "
                "few hundred. `comity suggest` picks comments worth labelling."
            )
