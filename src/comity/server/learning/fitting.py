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

    weights = _stakes(evidence, chosen or _APPROVAL_WEIGHT)
    ours, built_ins, rivals = (
        weights * (flags[:count] == evidence.rejected)
        for flags in (flagged, flagged_at_first, rival.scores >= (chosen or rival.threshold))
    )
    if ours.sum() < rivals.sum() - 1e-9:
        raise NotBetterError(
            f"A new model did worse than {rival.name} on decisions left out of its fit "
            f"(agreement {ours.sum():.1%} against {rivals.sum():.1%})."
        )
    gains = ours - built_ins
    if not outcome.changed or gains.sum() <= _CLEAR_GAIN * np.linalg.norm(gains):
        raise NotBetterError("The decisions show no clear gain over the built-in model yet.")
    numbers = (row["number"] for row in evidence.rows)
    held_out = dict(zip(numbers, outcome.left_out_scores[:count].tolist(), strict=True))
    return Fitted(model, held_out, float(ours.sum()), float(built_ins.sum()))


def _stakes(evidence: Evidence, approval_weight: float) -> NDArray[np.float64]:
    """Each decision's share in a model's agreement with moderators.

    Flagging from a score of t weighs a false alarm as t and a miss as 1 - t, and so does this.
    F1 would mislead here: it needs the harmless comments that never reach a moderator.
    """
    weights = evidence.weights * np.where(evidence.rejected, 1 - approval_weight, approval_weight)
    return weights / float(weights.sum())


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
