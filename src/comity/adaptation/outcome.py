"""What adapting did, and how well it does on comments left out of the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from comity.adaptation.thresholds import Share
from comity.evaluation.metrics import auc, confusion

Change = Literal["adapted", "calibrated", "threshold", "none"]


@dataclass(frozen=True)
class Quality:
    threshold: float
    auc: float
    macro_f1: float
    precision: Share
    recall: Share


@dataclass(frozen=True)
class Mistake:
    """A label that the other labels speak against. `index` is its place in the input."""

    index: int
    text: str
    abusive: bool
    score: float


@dataclass(frozen=True)
class Outcome:
    """The arrays have a value for each comment given, in order."""

    change: Change  # what is new: the ranking, only the calibration, only the threshold, or nothing
    reason: str
    notes: Sequence[str]
    texts: Sequence[str]
    labels: NDArray[np.bool_]
    counted: NDArray[np.bool_]  # the rows that the figures rest on: one of each set of copies
    starting_scores: NDArray[np.float64]  # NaN where the starting model can't read the language
    left_out_scores: NDArray[np.float64]  # each by a fit that saw neither the comment nor a copy
    starting_threshold: float
    threshold: float
    words: Sequence[tuple[str, float]]  # how much more each counts here, highest first
    classes: Mapping[str, bool]  # whether each of the community's classes is abusive

    @property
    def changed(self) -> bool:
        return self.change != "none"

    @property
    def before(self) -> Quality:
        return self._quality(self.starting_scores, self.starting_threshold)

    @property
    def after(self) -> Quality:
        return self._quality(self.left_out_scores, self.threshold)

    def mistakes(self, count: int = 20) -> list[Mistake]:
        """The labels that are likeliest to be wrong, worst first."""
        doubts = np.nan_to_num(np.abs(self.labels - self.left_out_scores))
        against = (self.left_out_scores >= self.threshold) != self.labels
        worst = np.argsort(-doubts * against, kind="stable")[:count].tolist()
        return [
            Mistake(row, self.texts[row], bool(self.labels[row]), float(self.left_out_scores[row]))
            for row in worst
            if against[row] and doubts[row] > 0.85
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "change": self.change,
            "reason": self.reason,
            "notes": list(self.notes),
            "comments": len(self.labels),
            "abusive": int(self.labels.sum()),
            "classes": dict(self.classes),
            "before": asdict(self.before),
            "after": asdict(self.after),
            "words": dict(self.words),
            "mistakes": [asdict(mistake) for mistake in self.mistakes()],
        }

    def __repr__(self) -> str:
        return f"Outcome(change={self.change!r}, reason={self.reason!r})"

    def _quality(self, scores: NDArray[np.float64], threshold: float) -> Quality:
        labels, scores = self.labels[self.counted], scores[self.counted]
        counts = confusion(labels, scores >= threshold)
        return Quality(
            threshold,
            auc(labels, scores),
            counts.macro_f1,
            Share.of(counts.true_positives, counts.flagged),
            Share.of(counts.true_positives, counts.positives),
        )
