"""Fitting a candidate model, and comparing it with the one that it would replace."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from comity.errors import InputError
from comity.model import Model
from comity.server.learning.evidence import Evidence, ordinary_comments
from comity.server.storage.versions import Fitted

# Chosen on the dev splits of the five English targets.
_ORDINARY_WEIGHT = 0.5
_THRESHOLD = 0.4
_CAUTION = 0.4
_ORDINARY_SLACK = 0.02  # How much more of the ordinary comments a candidate may flag.
_FEWEST, _FEWEST_OF_A_KIND = 20, 5


class NotBetterError(InputError):
    """The decisions give no model that should go live. The message is for moderators."""


@dataclass(frozen=True)
class Rival:
    """A model to beat, with its scores for the evidence from fits that left that out."""

    name: str
    threshold: float
    scores: NDArray[np.float64]


def fit(built_in: Model, evidence: Evidence, rival: Rival, chosen: float | None) -> Fitted:
    """A model that is no worse than `rival`. `chosen` is the community's own threshold, if any."""
    _check_enough(evidence)
    ordinary, count = ordinary_comments(), len(evidence.rows)
    model, outcome = built_in.adapt_with_outcome(
        evidence.texts + ordinary,
        [*evidence.rejected.tolist(), *[False] * len(ordinary)],
        weights=[*evidence.weights, *[_ORDINARY_WEIGHT] * len(ordinary)],
    )
    if not outcome.changed:
        raise NotBetterError("The decisions show no gain yet.")
    model = model.with_threshold(_THRESHOLD)
    threshold = chosen or model.threshold
    scores, ordinary_scores = np.split(outcome.left_out_scores, [count])

    flagged_before = np.mean(outcome.starting_scores[count:] >= (chosen or built_in.threshold))
    if np.mean(ordinary_scores >= threshold) > flagged_before + _ORDINARY_SLACK:
        raise NotBetterError("A new model would have flagged ordinary comments.")
    caution = chosen or _CAUTION
    quality = agreement(evidence, scores >= threshold, caution)
    to_beat = agreement(evidence, rival.scores >= (chosen or rival.threshold), caution)
    if quality < to_beat:
        raise NotBetterError(
            f"A new model did worse than {rival.name} on decisions left out of its fit "
            f"(agreement {quality:.1%} against {to_beat:.1%})."
        )
    numbers = [row["number"] for row in evidence.rows]
    at_first = evidence.built_in_scores >= (chosen or built_in.threshold)
    baseline = agreement(evidence, at_first, caution)
    return Fitted(model, dict(zip(numbers, scores.tolist(), strict=True)), quality, baseline)


def agreement(evidence: Evidence, flagged: NDArray[np.bool_], caution: float) -> float:
    """The share of decisions that `flagged` gets right, with approvals weighing `caution`.

    Rejections weigh the rest, which is the trade that flagging from a score of `caution` makes.
    F1 would mislead here: it needs the harmless comments that never reach a moderator.
    """
    weights = evidence.weights * np.where(evidence.rejected, 1 - caution, caution)
    return float(np.average(flagged == evidence.rejected, weights=weights))


def _check_enough(evidence: Evidence) -> None:
    rejected = int(evidence.rejected.sum())
    approved = len(evidence.rows) - rejected
    if approved + rejected < _FEWEST or min(approved, rejected) < _FEWEST_OF_A_KIND:
        raise NotBetterError(
            f"Learning needs {_FEWEST} decisions, with {_FEWEST_OF_A_KIND} of each kind. "
            f"So far: {approved:,} approved and {rejected:,} rejected."
        )
    if evidence.weights @ evidence.rejected < _FEWEST_OF_A_KIND / 2:
        raise NotBetterError(
            "The rejected comments read as ordinary, and may be spam. They will count once some "
            "ordinary comments are approved too."
        )
