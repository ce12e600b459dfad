"""The files of adapting: sheets to label, and labelled files to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from comity.adaptation.decisions import kinds_of_abuse
from comity.errors import InputError
from comity.files import Source, check_output, parse_labels, read_labelled, write_table


@dataclass(frozen=True)
class Given:
    texts: list[str]
    labels: list[str]
    rows: list[int | str]  # where each comment stands, with its file's name if there are several
    skipped: int


def read_decisions(
    sources: Sequence[Source],
    text_column: str | None,
    label_column: str | None,
    positive: Sequence[str] | None,
) -> Given:
    """The labelled rows of several files. A label that can't be read is named with its row."""
    parts = [
        read_labelled(
            source,
            text_column=text_column,
            label_column=label_column,
            positive=positive,
            skip_blank=True,
        )
        for source in sources
    ]
    labels = [label for part in parts for label in part.values]
    rows: list[int | str] = [row for part in parts for row in part.rows]
    names = [name for part in parts for name in [str(part.source)] * len(part.rows)]

    def place(at: int) -> str:
        return f"{names[at]}, row {rows[at]}"

    if not positive:
        parse_labels(labels, positive=kinds_of_abuse(labels), where=place)
    return Given(
        [text for part in parts for text in part.texts],
        labels,
        rows if len(parts) == 1 else [*map(place, range(len(rows)))],
        sum(part.skipped for part in parts),
    )


def check_new_sheet(path: Path | None) -> None:
    if path is None:
        return
    check_output(path)
    if path.exists():
        raise InputError(f"{path}: this file exists, and may hold labels. Choose a new name.")


def write_sheet(file: Path | IO[bytes], texts: Sequence[str], pool: Source) -> None:
    """Write comments beside an empty label column. A stream gets CSV."""
    if not texts:
        raise pool.error("it has no comment left to label.")
    columns = {"label": [None] * len(texts), "text": texts}
    write_table(file, columns, format=None if isinstance(file, Path) else "csv")
