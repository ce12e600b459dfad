"""Transfer learning from a large source corpus to small targets, after Bleiweiss (2019)."""

from comity.training.transfer.operators import OPERATORS, Stage, plan
from comity.training.transfer.run import Options, StageRun, Transfer, work_folder
from comity.training.transfer.start import Start, choose_start, from_glove, from_model
from comity.training.transfer.trained import Trained, fine_tune, train

__all__ = [
    "OPERATORS",
    "Options",
    "Stage",
    "StageRun",
    "Start",
    "Trained",
    "Transfer",
    "choose_start",
    "fine_tune",
    "from_glove",
    "from_model",
    "plan",
    "train",
    "work_folder",
]
