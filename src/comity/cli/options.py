"""Options that several commands share, so that they are named and explained once."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from comity.model import Model, load

if TYPE_CHECKING:
    from comity.files import Source

_FILE = "Reading the file"

LabelledFile = Annotated[
    Path, Argument(metavar="FILE", help="Labelled comments: CSV, TSV, JSON, Parquet or xlsx.")
]
ModelFolder = Annotated[
    Path | None,
    Option("--model", metavar="FOLDER", help="A model folder, in place of the built-in model."),
]
Threshold = Annotated[
    float | None,
    Option("--threshold", min=0, max=1, help="Flag from this score up, in place of the model's."),
]
AsJson = Annotated[bool, Option("--json", help="Write JSON to standard output.")]
TextColumn = Annotated[
    str | None,
    Option("--text-column", metavar="NAME", help="The column of comments.", rich_help_panel=_FILE),
]
LabelColumn = Annotated[
    str | None,
    Option("--label-column", metavar="NAME", help="The column of labels.", rich_help_panel=_FILE),
]
Positive = Annotated[
    list[str] | None,
    Option(
        "--positive",
        metavar="LABEL",
        help="A label that means abusive; repeat it for several. All others mean harmless.",
        rich_help_panel=_FILE,
    ),
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="csv, tsv, json, jsonl, parquet, xlsx or lines, if the file's name doesn't say.",
        rich_help_panel=_FILE,
    ),
]
Encoding = Annotated[
    str | None,
    Option("--encoding", metavar="NAME", help="Such as utf-8 or cp1251.", rich_help_panel=_FILE),
]
Sheet = Annotated[
    str | None,
    Option("--sheet", metavar="NAME", help="The sheet of a workbook.", rich_help_panel=_FILE),
]


def source(
    file: Path | None, format: str | None, encoding: str | None, sheet: str | None
) -> "Source":
    """The file to read. None and "-" are standard input."""
    from comity.files import Source

    if file is None or str(file) == "-":
        return Source(sys.stdin.buffer, "Standard input", format, encoding, sheet)
    return Source(file, format=format, encoding=encoding, sheet=sheet)


def load_model(folder: Path | None, threshold: float | None = None) -> Model:
    """The model that `--model` and `--threshold` ask for."""
    model = load(folder)
    return model if threshold is None else model.with_threshold(threshold)
