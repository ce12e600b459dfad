"""Many penalised logistic regressions on one design, solved side by side.

Each is a column. Folds, penalties and classes differ only in their columns' weights and targets,
so one pass over the features serves them all.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from comity.text.tokens import Floats

_MAX_STEPS = 100


class Design(Protocol):
    """A matrix of rows by features."""

    def times(self, coefficients: Floats) -> Floats: ...

    def transposed_times(self, values: Floats) -> Floats: ...

    def squares_times(self, values: Floats) -> Floats:
        """`transposed_times` with each entry squared. An estimate will do."""


@dataclass(frozen=True)
class Dense:
    matrix: Floats

    def times(self, coefficients: Floats) -> Floats:
        return self.matrix @ coefficients

    def transposed_times(self, values: Floats) -> Floats:
        return self.matrix.T @ values

    def squares_times(self, values: Floats) -> Floats:
        return np.square(self.matrix).T @ values


def solve(
    design: Design,
    targets: Floats,
    weights: Floats,
    offsets: Floats,
    penalties: Floats,
    *,
    start: Floats | None = None,
    tolerance: float = 1e-4,
) -> Floats:
    """[features, columns] that minimise the weighted log-loss plus `penalties / 2` times squares.

    `weights` is [rows, columns]; `targets` and `offsets` broadcast to it, and `penalties` to the
    result. The method is conjugate gradients with a diagonal preconditioner.
    """
    logits = offsets + (np.zeros_like(weights) if start is None else design.times(start))
    inverse = 1 / (design.squares_times(weights * np.float32(0.1)) + penalties)
    found = np.zeros_like(inverse) if start is None else start.copy()
    direction, previous = np.zeros_like(found), np.zeros_like(found)
    last_size = np.ones(weights.shape[1], np.float32)
    enough = tolerance * np.sqrt(weights.sum(axis=0))
    chances = _chances(logits)
    for _ in range(_MAX_STEPS):
        pull = penalties * found
        gradient = design.transposed_times(weights * (chances - targets)) + pull
        scaled = gradient * inverse
        size = _dot(gradient, scaled)
        if (size <= enough).all():
            break
        direction *= np.maximum(0, (size - _dot(previous, scaled)) / (last_size + 1e-20))
        direction -= scaled
        previous, last_size = gradient, size
        change = design.times(direction)
        weighted = weights * change
        squared = weighted * change
        linear, quadratic = _dot(pull, direction), _dot(penalties * direction, direction) + 1e-20
        # Newton's method along the line. The bound on the logits keeps a step from overshooting.
        limit = 4 / (np.abs(change).max(axis=0) + 1e-20)
        step = np.zeros_like(size)
        for _ in range(2):
            slope = _dot(weighted, chances - targets) + linear + step * quadratic
            curvature = _dot(squared, chances * (1 - chances) + np.float32(0.005)) + quadratic
            step -= np.clip(slope / curvature, -limit, limit)
            chances = _chances(logits + step * change)
        logits += step * change
        found += step * direction
    return found


def log_losses(logits: Floats, targets: Floats) -> Floats:
    return np.logaddexp(0, logits) - targets * logits


def _chances(logits: Floats) -> Floats:
    """The sigmoid in single precision, which halves the solver's traffic to memory."""
    half = np.float32(0.5)
    return np.tanh(logits * half) * half + half


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->j", left, right)
