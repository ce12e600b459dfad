"""Measures of a classifier, on NumPy alone. Labels and flags are 0/1 or booleans, 1 abusive."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Confusion:
    """Right and wrong decisions. A ratio with nothing to divide by is 0."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def total(self) -> int:
        return self.flagged + self.false_negatives + self.true_negatives

    @property
    def flagged(self) -> int:
        return self.true_positives + self.false_positives

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def accuracy(self) -> float:
        return (self.true_positives + self.true_negatives) / max(self.total, 1)

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.flagged, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.positives, 1)

    @property
    def f1(self) -> float:
        """F1 of the abusive class."""
        return self._f1(self.true_positives)

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that occur among the labels or the flags."""
        right = (self.true_positives, self.true_negatives)
        return sum(map(self._f1, right)) / (1 if self.total in right else 2)

    @property
    def weighted_f1(self) -> float:
        share = self.positives / max(self.total, 1)
        return share * self.f1 + (1 - share) * self._f1(self.true_negatives)

    def _f1(self, right: int) -> float:
        return 2 * right / max(2 * right + self.false_positives + self.false_negatives, 1)


@dataclass(frozen=True)
class CalibrationBin:
    """The comments with scores from `low` up to `high`."""

    low: float
    high: float
    comments: int
    mean_score: float
    abusive_share: float


def confusion(labels: ArrayLike, flagged: ArrayLike) -> Confusion:
    truth, flags = np.asarray(labels, bool), np.asarray(flagged, bool)
    return Confusion(*np.bincount(2 * ~flags + ~truth, minlength=4).tolist())


def threshold_sweep(labels: ArrayLike, scores: ArrayLike, thresholds: ArrayLike) -> list[Confusion]:
    """The result of flagging `score >= threshold`, for each threshold. NaN is never flagged."""
    truth, values = np.asarray(labels, bool), np.nan_to_num(np.asarray(scores, float), nan=-np.inf)
    abusive, harmless = np.sort(values[truth]), np.sort(values[~truth])
    passed = (np.searchsorted(side, thresholds).tolist() for side in (abusive, harmless))
    return [
        Confusion(len(abusive) - missed, len(harmless) - cleared, missed, cleared)
        for missed, cleared in zip(*passed, strict=True)
    ]


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Area under the ROC curve; NaN without both classes. A NaN score ranks as the median."""
    abusive, harmless = _counts_by_score(labels, scores)
    pairs = abusive.sum() * harmless.sum()
    return float(harmless @ (abusive.cumsum() - abusive / 2) / pairs) if pairs else np.nan


def average_precision(labels: ArrayLike, scores: ArrayLike) -> float:
    """Mean precision at each abusive comment; NaN with none. A NaN score ranks as the median."""
    abusive, harmless = _counts_by_score(labels, scores)
    precision = abusive.cumsum() / (abusive + harmless).cumsum()
    return float(abusive @ precision / abusive.sum()) if abusive.any() else np.nan


def calibration(labels: ArrayLike, scores: ArrayLike, *, bins: int = 10) -> list[CalibrationBin]:
    """Scores beside outcomes, in bins of equal width. Empty bins and NaN scores are left out."""
    truth, values = np.asarray(labels, bool), np.asarray(scores, float)
    index = np.minimum(np.floor(values * bins), bins - 1)
    return [
        CalibrationBin(
            low=i / bins,
            high=(i + 1) / bins,
            comments=int(inside.sum()),
            mean_score=float(values[inside].mean()),
            abusive_share=float(truth[inside].mean()),
        )
        for i in range(bins)
        if (inside := index == i).any()
    ]


def calibration_error(labels: ArrayLike, scores: ArrayLike, *, bins: int = 10) -> float:
    """Expected calibration error: the mean gap, over comments, within their bins."""
    table = calibration(labels, scores, bins=bins)
    gaps = [abs(row.mean_score - row.abusive_share) for row in table]
    return float(np.average(gaps, weights=[row.comments for row in table])) if table else np.nan


def _counts_by_score(labels: ArrayLike, scores: ArrayLike) -> tuple[Floats, Floats]:
    """How many abusive and harmless comments have each distinct score, highest first."""
    truth, values = np.asarray(labels, bool), np.asarray(scores, float)
    scored = ~np.isnan(values)
    values = np.where(scored, values, np.median(values[scored]) if scored.any() else 0)
    group = np.unique(-values, return_inverse=True)[1]
    return np.bincount(group, truth).astype(float), np.bincount(group, ~truth).astype(float)
