"""Choosing a threshold in a moderator's terms, and saying how sure its effect is."""

from dataclasses import dataclass

import numpy as np

from comity.errors import InputError
from comity.scoring.scorer import Probabilities, sigmoid
from comity.text.tokens import Floats

_BLUR = 0.25  # in logits: each comment stands for others that score a little higher or lower
_UNSEEN_ABUSE = 0.1  # the share of abuse among comments that the network finds mild


@dataclass(frozen=True)
class Aim:
    """The precision or the recall to reach; with neither, the best macro-F1."""

    precision: float | None = None
    recall: float | None = None

    def __post_init__(self) -> None:
        if self.precision is not None and self.recall is not None:
            raise InputError("Ask for a precision or a recall: one threshold can't set both.")
        for name, value in (("precision", self.precision), ("recall", self.recall)):
            if value is not None and not 0 < value < 1:
                raise InputError(f"A {name} lies between 0 and 1, such as 0.9; {value} does not.")

    def __bool__(self) -> bool:
        return self.precision is not None or self.recall is not None

    def doubts(self, precision: "Share", recall: "Share") -> list[str]:
        """A warning, if what was measured leaves it open whether the aim is met."""
        name, asked, found = ("recall", self.recall, recall)
        if self.precision is not None:
            name, asked, found = ("precision", self.precision, precision)
        if asked is None or found.low >= asked - 0.05:
            return []
        if np.isnan(found.value):
            return [
                f"No threshold reaches a {name} of {asked:.0%} on these labels, so the model flags "
                "next to nothing. Ask for less, or label more comments."
            ]
        return [
            f"These labels can't confirm a {name} of {asked:.0%}: on new comments it may be "
            f"anywhere from {found.low:.0%} to {found.high:.0%}. More labels narrow this."
        ]


@dataclass(frozen=True)
class Share:
    """A share of some comments, with its 90% Wilson interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, part: float, whole: float) -> "Share":
        if whole <= 0:
            return cls(np.nan, 0.0, 1.0)
        z = 1.645
        middle = (part + z * z / 2) / (whole + z * z)
        reach = z * (max(part * (whole - part), 0) / whole + z * z / 4) ** 0.5 / (whole + z * z)
        return cls(part / whole, max(0.0, middle - reach), min(1.0, middle + reach))

    def __str__(self) -> str:
        return "-" if np.isnan(self.value) else f"{self.value:.0%} ({self.low:.0%}–{self.high:.0%})"


def choose_cut(
    logits: Floats,
    chances: Probabilities,
    labels: Floats,
    weights: Floats,
    aim: Aim,
    unseen: float = 0,
) -> float:
    """The logit to flag from. `chances` are the calibrated probabilities of the same rows.

    A few labels alone would put the cut in some lucky gap, so each counts together with its
    calibrated probability, and for more as there are more labels near any cut. `unseen` is
    the weight of mild comments that nobody labelled, which macro-F1 on real traffic would count.
    """
    rarer = min(weights @ labels, weights @ (1 - labels))
    believed = rarer / (rarer + 300)
    abusive = weights * (believed * labels + (1 - believed) * chances)
    edges = np.linspace(-14, 14, 561)
    cuts = (edges[1:] + edges[:-1]) / 2
    inside = np.clip(logits, cuts[0], cuts[-1])
    flags = sigmoid((cuts - cuts[:, None]) / (_BLUR * (1 - believed) + 0.02))
    caught, flagged = (
        flags @ np.histogram(inside, edges, weights=w)[0] for w in (abusive, weights)
    )
    positives, total = abusive.sum(), weights.sum()
    if aim.recall is not None:
        return float(cuts[max(0, (caught >= aim.recall * positives).sum() - 1)])
    if aim.precision is not None:
        reached = (caught >= aim.precision * flagged) & (flagged >= 1)
        # Beyond all that was labelled, calibration is the only guide.
        beyond = max(inside.max(), np.log(aim.precision / (1 - aim.precision)))
        return float(cuts[reached.argmax()] if reached.any() else beyond)
    positives, total = positives + _UNSEEN_ABUSE * unseen, total + unseen
    cleared = total - positives - flagged + caught
    macro_f1 = caught / (flagged + positives) + cleared / (2 * total - flagged - positives)
    return float(cuts[macro_f1.argmax()])
