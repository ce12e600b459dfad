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
_THRESHOLDS = (0.35, 0.5)  # A queue is rich in abuse, which would pull the threshold further up.
_APPROVAL_WEIGHT = 0.4
_CLEAR_GAIN = 1.0  # in standard errors; with many fits, some would win by chance alone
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
    model = model.with_threshold(float(np.clip(model.threshold, *_THRESHOLDS)))
    flagged = outcome.left_out_scores >= (chosen or model.threshold)
    flagged_at_first = outcome.starting_scores >= (chosen or built_in.threshold)
    if flagged[count:].mean() > flagged_at_first[count:].mean() + _ORDINARY_SLACK:
        raise NotBetterError("A new model would have flagged ordinary comments.")

    ours = _agreement(evidence, flagged[:count], chosen)
    built_ins = _agreement(evidence, flagged_at_first[:count], chosen)
    rivals = _agreement(evidence, rival.scores >= (chosen or rival.threshold), chosen)
    if ours.sum() < rivals.sum() - 1e-9:
        raise NotBetterError(
            f"A new model did worse than {rival.name} on decisions left out of its fit "
            f"(agreement {ours.sum():.1%} against {rivals.sum():.1%})."
        )
    if not outcome.changed or not _clearly_better(ours, built_ins):
        raise NotBetterError("The decisions show no clear gain over the built-in model yet.")
    numbers = (row["number"] for row in evidence.rows)
    held_out = dict(zip(numbers, outcome.left_out_scores[:count].tolist(), strict=True))
    return Fitted(model, held_out, float(ours.sum()), float(built_ins.sum()))


def is_outdone(rival: Rival, built_in: Model, evidence: Evidence, chosen: float | None) -> bool:
    """Whether the built-in model is clearly better, as after a change of rules or an upgrade."""
    return bool(evidence.weights.any()) and _clearly_better(
        _agreement(evidence, evidence.built_in_scores >= (chosen or built_in.threshold), chosen),
        _agreement(evidence, rival.scores >= (chosen or rival.threshold), chosen),
    )


def _agreement(
    evidence: Evidence, flagged: NDArray[np.bool_], chosen: float | None
) -> NDArray[np.float64]:
    """What each decision adds to a model's agreement with moderators, which is at most 1.

    Flagging from a score of t weighs a false alarm as t and a miss as 1 - t, and so does this.
    F1 would mislead here: it needs the harmless comments that never reach a moderator.
    """
    approval_weight = chosen or _APPROVAL_WEIGHT
    stakes = evidence.weights * np.where(evidence.rejected, 1 - approval_weight, approval_weight)
    return stakes / stakes.sum() * (flagged == evidence.rejected)


def _clearly_better(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> bool:
    gains = ours - theirs
    return bool(gains.sum() > _CLEAR_GAIN * np.linalg.norm(gains))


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
