"""What the study measures, and what the paper reports."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from comity.evaluation.metrics import confusion
from comity.training.loop import Record

WORD_GRAMS, CHARACTER_GRAMS, TARGET_ALONE = "word n-grams", "character n-grams", "target alone"
TRANSFERS = ("adaptation", "matching", "adaptation-matching", "matching-adaptation")
PAPER_SIMILARITY = 0.83
PAPER_COSTS = dict(zip(TRANSFERS, (1, 2, 3, 3), strict=True))


def fine_tuned(operator: str) -> str:
    return f"{operator}, fine-tuned"


PAPER_F1: Mapping[str, float] = {
    WORD_GRAMS: 0.65,
    CHARACTER_GRAMS: 0.74,
    TARGET_ALONE: 0.79,
    "adaptation": 0.68,
    fine_tuned("adaptation"): 0.76,
    "matching": 0.77,
    fine_tuned("matching"): 0.77,
    "adaptation-matching": 0.75,
    fine_tuned("adaptation-matching"): 0.73,
    "matching-adaptation": 0.69,
    fine_tuned("matching-adaptation"): 0.75,
}


@dataclass(frozen=True)
class Result:
    """One method with one seed, on the target's test split."""

    weighted_f1: float
    macro_f1: float
    abusive_f1: float
    cpu_seconds: float  # of all its stages, as if none were shared
    stages: dict[str, list[Record]]  # each stage's epochs, named by the stages up to it

    @classmethod
    def of(
        cls,
        labels: ArrayLike,
        flagged: ArrayLike,
        cpu_seconds: float,
        stages: dict[str, list[Record]],
    ) -> "Result":
        counts = confusion(labels, flagged)
        return cls(counts.weighted_f1, counts.macro_f1, counts.f1, cpu_seconds, stages)


@dataclass(frozen=True)
class Results:
    """For each finished seed, the result of each method of `PAPER_F1`."""

    seeds: list[dict[str, Result]]

    def values(self, method: str, measure: str = "weighted_f1") -> list[float]:
        return [getattr(seed[method], measure) for seed in self.seeds]

    def mean(self, method: str, measure: str = "weighted_f1") -> float:
        return float(np.mean(self.values(method, measure)))

    def spread(self, method: str, measure: str = "weighted_f1") -> float:
        """The sample standard deviation over seeds; NaN for one seed."""
        values = self.values(method, measure)
        return float(np.std(values, ddof=1)) if len(values) > 1 else np.nan

    def stages(self, seed: int) -> dict[str, list[Record]]:
        """Every stage that this seed trained, once."""
        return {k: v for result in self.seeds[seed].values() for k, v in result.stages.items()}
