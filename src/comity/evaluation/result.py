"""How a model's scores compare with people's labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from comity.errors import InputError
from comity.evaluation import metrics

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class AtThreshold:
    threshold: float
    flagged: int
    precision: float | None
    recall: float | None
    macro_f1: float


@dataclass(frozen=True)
class Mistake:
    row: int
    score: float
    text: str


@dataclass(frozen=True)
class Evaluation:
    """Measures over all comments. A measure that these labels don't define is None.

    An unsupported comment counts as not flagged, and ranks as the median comment for `auc` and
    `average_precision`. It has no score, so it is left out of calibration and the worst mistakes.
    """

    comments: int
    abusive: int
    unsupported: int
    threshold: float
    auc: float | None
    average_precision: float | None
    precision: float | None
    recall: float | None
    macro_f1: float
    weighted_f1: float
    accuracy: float
    calibration_error: float | None
    confusion: metrics.Confusion
    calibration: list[metrics.CalibrationBin]
    thresholds: list[AtThreshold]
    wrongly_flagged: list[Mistake]
    missed: list[Mistake]

    def to_dict(self) -> dict[str, Any]:
        """The evaluation as JSON can hold it."""
        return asdict(self)


def evaluate(
    texts: Sequence[str],
    labels: ArrayLike,
    scores: ArrayLike,
    *,
    threshold: float,
    rows: Sequence[int] | None = None,
    mistakes: int = 5,
) -> Evaluation:
    """Compare `scores` (NaN if unsupported) with 0/1 `labels`.

    The worst `mistakes` of each kind are listed by their number in `rows`, or counted from 1.
    """
    given, values = np.asarray(labels), np.asarray(scores, float)
    if not len(texts) or not given.shape == values.shape == (len(texts),):
        raise InputError("Evaluating needs comments, with one label and one score for each.")
    if not np.isin(given, (0, 1)).all():
        raise InputError("Labels must be 0 or 1; comity.files.parse_labels reads other spellings.")
    truth, flagged = given.astype(bool), values >= threshold
    counts = metrics.confusion(truth, flagged)
    precision, recall = _precision_and_recall(counts)
    unsupported = int(np.isnan(values).sum())
    cuts = sorted({*_THRESHOLDS, threshold})

    def worst(wrong: ArrayLike) -> list[Mistake]:
        places = np.flatnonzero(wrong)
        places = places[np.argsort(-np.abs(values[places] - threshold), kind="stable")[:mistakes]]
        return [
            Mistake(i + 1 if rows is None else int(rows[i]), float(values[i]), texts[i])
            for i in places.tolist()
        ]

    return Evaluation(
        comments=len(texts),
        abusive=counts.positives,
        unsupported=unsupported,
        threshold=threshold,
        auc=_defined(metrics.auc(truth, values)),
        average_precision=_defined(metrics.average_precision(truth, values)),
        precision=precision,
        recall=recall,
        macro_f1=counts.macro_f1,
        weighted_f1=counts.weighted_f1,
        accuracy=counts.accuracy,
        calibration_error=_defined(metrics.calibration_error(truth, values)),
        confusion=counts,
        calibration=metrics.calibration(truth, values),
        thresholds=[
            AtThreshold(cut, at.flagged, *_precision_and_recall(at), at.macro_f1)
            for cut, at in zip(cuts, metrics.threshold_sweep(truth, values, cuts), strict=True)
        ],
        wrongly_flagged=worst(flagged & ~truth),
        missed=worst((values < threshold) & truth),
    )


def _precision_and_recall(counts: metrics.Confusion) -> tuple[float | None, float | None]:
    return counts.precision if counts.flagged else None, counts.recall if counts.positives else None


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else value
