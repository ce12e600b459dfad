"""Transfer learning from a large source corpus to small targets, after Bleiweiss (2019)."""

from comity.training.transfer.operators import OPERATORS, Stage, plan
from comity.training.transfer.run import Options, StageRun, Transfer, fine_tune
from comity.training.transfer.start import Start, from_glove, from_model

__all__ = [
    "OPERATORS",
    "Options",
    "Stage",
    "StageRun",
    "Start",
    "Transfer",
    "fine_tune",
    "from_glove",
    "from_model",
    "plan",
]
