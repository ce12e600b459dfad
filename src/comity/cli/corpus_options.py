"""Options that `train`, `reproduce` and `inspect` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

_TRAINING = "Training"

Vectors = Annotated[
    Path | None,
    Option(metavar="FILE", help="GloVe vectors, as text or zip, in place of a model's own."),
]
Width = Annotated[
    int | None, Option(min=1, help="Which vectors of a GloVe zip.", show_default="200")
]
Cells = Annotated[
    int | None,
    Option(min=1, max=4096, help="LSTM cells per direction, with --vectors.", show_default="100"),
]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write an HTML page with charts.")
]
Epochs = Annotated[
    int, Option(min=1, help="The most epochs in each stage.", rich_help_panel=_TRAINING)
]
BatchSize = Annotated[
    int | None,
    Option(min=1, show_default="128 with GloVe, else 64", rich_help_panel=_TRAINING),
]
LearningRate = Annotated[
    float | None,
    Option(show_default="0.001 with GloVe, else 0.002", rich_help_panel=_TRAINING),
]
Work = Annotated[
    Path | None,
    Option(
        metavar="FOLDER",
        help="Where checkpoints go.",
        show_default="OUT.work",
        rich_help_panel=_TRAINING,
    ),
]
Device = Annotated[
    str, Option(metavar="NAME", help="auto, cpu or cuda.", rich_help_panel=_TRAINING)
]
