"""The transfer operators, each a list of stages."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from comity.errors import InputError

WEIGHTS = ("head", "lstm", "all")  # Each choice includes the ones before it.


@dataclass(frozen=True)
class Stage:
    """Training on some corpora until their dev loss stops falling."""

    name: str
    source: bool
    target_p: float  # how often the targets' turn is taken
    weights: str | None = None  # one of WEIGHTS; by default, all but frozen vectors


SOURCE = Stage("source", source=True, target_p=0.0)
MATCHED = Stage("matched", source=True, target_p=1.0)
TARGET = Stage("target", source=False, target_p=1.0)

OPERATORS: Mapping[str, tuple[Stage, ...]] = {
    "target": (TARGET,),
    "adaptation": (SOURCE,),
    "matching": (MATCHED,),
    "adaptation-matching": (SOURCE, MATCHED),
    "matching-adaptation": (MATCHED, SOURCE),
}


def plan(
    operator: str, *, p: float = 1.0, fine_tune: bool = False, weights: str | None = None
) -> tuple[Stage, ...]:
    """An operator's stages, with the probability `p` and an optional fine-tuning of `weights`."""
    if operator not in OPERATORS:
        raise InputError(f"There is no operator '{operator}'. Use one of: {', '.join(OPERATORS)}.")
    if not 0 <= p <= 1:
        raise InputError(f"p is a probability, between 0 and 1, and {p} is not.")
    if p != 1 and MATCHED not in OPERATORS[operator]:
        raise InputError(f"p applies to matching, and the operator '{operator}' does none.")
    if weights not in (None, *WEIGHTS):
        raise InputError(f"There are no weights called '{weights}'. Use {', '.join(WEIGHTS)}.")
    matched = replace(MATCHED, target_p=p) if p else SOURCE
    stages = [matched if stage == MATCHED else stage for stage in OPERATORS[operator]]
    if fine_tune:
        stages.append(replace(TARGET, name="fine-tune", weights=weights))
    elif weights is not None:
        if stages != [TARGET]:
            raise InputError("--weights chooses what fine-tuning trains, so add --fine-tune.")
        stages = [replace(TARGET, weights=weights)]
    return tuple(stages)
