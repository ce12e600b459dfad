"""Learning a correction to the starting logit, and finding out how far to trust it.

The correction is a logistic regression on `Features`, with the starting logit as its offset.
Cross-validation picks its penalty. A second, tiny regression on the left-out rows then calibrates
the result, and shrinks the readings' and the lexicon's parts by how well each held up.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from comity.adaptation.features import Features
from comity.adaptation.solver import Dense, log_losses, solve
from comity.text.tokens import Floats, Indices

NEVER_LEFT_OUT = -1
# Priors of the second regression, chosen on the dev splits of the five English targets.
_BIAS_SPREAD, _SLOPE_SPREAD, _SHARE_MEAN, _SHARE_SPREAD = 1.5, 0.25, 0.7, 0.3
_MIN_SLOPE = 0.05
# How far a correction may outweigh the starting logit: a little, and more with each unit of gain.
_FREE_SWAY, _SWAY_PER_GAIN = 0.7, 0.3
_SEARCH_ROWS = 250  # With fewer, cross-validation tells penalties apart worse than the prior does.
_STRONGER, _WEAKER = (3.0, 9.0), (0.4,)
_ROUGH = 3e-3  # Solving further moves no score by enough to matter.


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
    folds: Indices  # or NEVER_LEFT_OUT, for a row that only teaches
    prior_slope: float  # how much of its confidence the starting model is expected to keep

    def loss(self, logits: Floats) -> float:
        return float(self.weights @ log_losses(logits, self.labels))

    @cached_property
    def judged(self) -> "Rows":
        """The rows that are left out in their turn."""
        kept = self.folds != NEVER_LEFT_OUT
        columns = (self.start, self.labels, self.weights, self.folds)
        start, labels, weights, folds = (column[kept] for column in columns)
        return Rows(start, labels, weights, folds, self.prior_slope)

    @cached_property
    def calibrated(self) -> Blend:
        """The starting logit, with no correction."""
        return replace(self._regress(self.start[:, None][:, :0]), shares=np.zeros(2, np.float32))

    def blend(self, corrections: Floats) -> Blend:
        """The starting logit with as much of the left-out `corrections` as the labels bear out."""
        free = self._regress(corrections)
        gain = self.loss(self.calibrated.logits) - self.loss(free.logits)
        sways, allowed = free.shares / free.slope, _FREE_SWAY + _SWAY_PER_GAIN * max(gain, 0)
        if sways.max() <= allowed:
            return free
        sways *= allowed / sways.max()
        held = replace(self, start=self.start + corrections @ sways).calibrated
        return replace(held, shares=held.slope * sways)

    def _regress(self, corrections: Floats) -> Blend:
        parts, middle = corrections.shape[1], np.average(self.start, weights=self.weights)
        matrix = np.column_stack([np.ones_like(self.start), self.start - middle, corrections])
        means, spreads, lowest = np.array(
            [
                [self.prior_slope * middle, _BIAS_SPREAD, -np.inf],
                [self.prior_slope, _SLOPE_SPREAD, _MIN_SLOPE],
                *[[_SHARE_MEAN, _SHARE_SPREAD, 0]] * parts,
            ],
            np.float32,
        ).T
        for _ in range(len(means)):
            labels, weights, offsets, penalties = (
                column[:, None]
                for column in (self.labels, self.weights, matrix @ means, spreads**-2)
            )
            found = means + solve(Dense(matrix), labels, weights, offsets, penalties)[:, 0]
            if not (low := found < lowest - 1e-3).any():
                break
            means[low], spreads[low] = lowest[low], 1e-5  # Pin these at their bounds, and refit.
        found = np.maximum(found, lowest)
        return Blend(
            float(found[0] - found[1] * middle), float(found[1]), found[2:], matrix @ found
        )


@dataclass(frozen=True)
class Fit:
    penalty: float
    coefficients: Floats  # [features, folds + 1]; the last column is fitted on all rows
    blend: Blend


def fit_correction(features: Features, given: Rows) -> Fit:
    """The correction at the penalty that does best on left-out rows."""
    labels, offsets = given.labels[:, None], given.prior_slope * given.start[:, None]
    weights = given.weights[:, None] * (given.folds[:, None] != np.arange(given.folds.max() + 2))
    rows = given.judged
    leeway = features.leeway(labels, weights)

    def fit(penalty: float, start: Floats | None) -> Fit:
        penalties = features.penalties(leeway, penalty)
        found = solve(features, labels, weights, offsets, penalties, start=start, tolerance=_ROUGH)
        left_out = features.corrections(found)[given.folds != NEVER_LEFT_OUT, rows.folds]
        return Fit(penalty, found, rows.blend(left_out))

    best = fit(1.0, None)
    if len(rows.labels) >= _SEARCH_ROWS:
        # A correction that had to be shrunk calls for a stronger penalty.
        for penalty in _STRONGER if best.blend.shares[1] < _SHARE_MEAN else _WEAKER:
            other = fit(penalty, best.coefficients)
            if rows.loss(other.blend.logits) >= rows.loss(best.blend.logits):
                break
            best = other
    return best


def fit_classes(
    features: Features, members: Floats, weights: Floats, offsets: Floats, penalty: float
) -> Floats:
    """Coefficients that tell each class's `members` from the other rows that have weight."""
    penalties = features.penalties(features.leeway(members, weights), penalty)
    return solve(features, members, weights, offsets, penalties, tolerance=_ROUGH)
