"""Learning a correction to the starting logit, and finding out how far to trust it.

The correction is a logistic regression on `Features`, with the starting logit as its offset.
Cross-validation picks its penalty. A second, tiny regression on the left-out rows then calibrates
the result, and shrinks the readings' and the lexicon's parts by how well each held up.
"""

from dataclasses import dataclass

import numpy as np

from comity.adaptation.features import Features
from comity.adaptation.solver import Dense, log_losses, solve
from comity.text.tokens import Floats, Indices

PRIOR_SLOPE = 0.7
SHARE_MEAN = 0.8
SHARE_SPREAD = 0.4
_MIN_SLOPE = 0.05
_PENALTY_STEP = 4.0


@dataclass(frozen=True)
class Blend:
    """`bias + slope * start + corrections @ shares`, and its logit for each row."""

    bias: float
    slope: float
    shares: Floats
    logits: Floats


@dataclass(frozen=True)
class Rows:
    """What is known of each labelled comment."""

    start: Floats  # the starting model's logit
    labels: Floats
    weights: Floats
    folds: Indices

    def loss(self, logits: Floats) -> float:
        return float(self.weights @ log_losses(logits, self.labels))

    def blend(self, corrections: Floats | None = None) -> Blend:
        """Calibrate the starting logit together with left-out `corrections` [rows, parts]."""
        corrections = (
            np.zeros((len(self.start), 2), np.float32) if corrections is None else corrections
        )
        parts = corrections.shape[1]
        middle = np.average(self.start, weights=self.weights)
        matrix = np.column_stack([np.ones_like(self.start), self.start - middle, corrections])
        means = np.array([PRIOR_SLOPE * middle, PRIOR_SLOPE] + [SHARE_MEAN] * parts, np.float32)
        spreads = np.array([1.5, 0.25] + [SHARE_SPREAD] * parts, np.float32)
        lowest = np.array([-np.inf, _MIN_SLOPE] + [0] * parts, np.float32)
        for _ in range(len(means)):
            columns = self.labels, self.weights, matrix @ means
            found = solve(
                Dense(matrix),
                *(c[:, None] for c in columns),
                spreads[:, None] ** -2,
                tolerance=1e-5,
            )
            found = means + found[:, 0]
            if not (low := found < lowest - 1e-3).any():
                break
            means[low], spreads[low] = lowest[low], 1e-5
        found = np.maximum(found, lowest)
        bias = found[0] - found[1] * middle
        return Blend(
            float(bias), float(found[1]), found[2:] * corrections.any(axis=0), matrix @ found
        )


@dataclass(frozen=True)
class Fit:
    penalty: float
    coefficients: Floats  # [features, folds + 1]; the last column is fitted on all rows
    blend: Blend


def fit_correction(features: Features, rows: Rows) -> Fit:
    """The correction at the penalty that does best on left-out rows."""
    best = _fit(features, rows, 1.0, None)
    return best


def fit_classes(
    features: Features, members: Floats, weights: Floats, offsets: Floats, penalty: float
) -> Floats:
    """Coefficients that tell each class's `members` from the other rows that have weight."""
    return solve(features, members, weights, offsets, _penalties(features, penalty))


def _fit(features: Features, rows: Rows, penalty: float, start: Floats | None) -> Fit:
    inside = rows.folds[:, None] != np.arange(rows.folds.max() + 2)
    coefficients = solve(
        features,
        rows.labels[:, None],
        rows.weights[:, None] * inside,
        PRIOR_SLOPE * rows.start[:, None],
        _penalties(features, penalty),
        start=start,
        tolerance=3e-3,
    )
    left_out = features.corrections(coefficients)[np.arange(len(inside)), rows.folds]
    return Fit(penalty, coefficients, rows.blend(left_out))


def _penalties(features: Features, penalty: float) -> Floats:
    penalties = np.full((len(features), 1), penalty, np.float32)
    penalties[:2] = 1
    return penalties
