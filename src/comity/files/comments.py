"""Reading a whole file's comments, labels or other columns into memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from comity.files.columns import find_column, find_label_column, find_text_column
from comity.files.formats import open_table
from comity.files.labels import check_heading, label_text, parse_labels
from comity.files.table import Source


@dataclass(frozen=True)
class Labelled:
    """Comments with their labels as written (`values`) and their row numbers in the file."""

    source: Source
    texts: list[str]
    values: list[str]
    rows: list[int]
    positive: Sequence[str] | None = None
    skipped: int = 0  # Rows left out because their label is blank.

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        """1 for abusive and 0 for harmless. Raises `InputError` if `values` don't say which."""
        return parse_labels(
            self.values,
            positive=self.positive,
            where=lambda index: f"{self.source}, row {self.rows[index]}",
        )


def read_comments(file: str | Path | Source, *, text_column: str | None = None) -> list[str]:
    """Every comment of a file, in order."""
    with open_table(file, column=text_column) as table:
        index = find_text_column(table, text_column)
        return [text for block in table.blocks() for text in table.comments(block, index)]


def read_labelled(
    file: str | Path | Source,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    positive: Sequence[str] | None = None,
    skip_blank: bool = False,
) -> Labelled:
    """Every comment with its label. A blank label is an error, unless `skip_blank` is set."""
    texts: list[str] = []
    values: list[str] = []
    rows: list[int] = []
    skipped = 0
    with open_table(file, column=text_column or label_column) as table:
        table.survey()
        text_index = find_text_column(table, text_column)
        label_index = find_label_column(table, label_column)
        for block in table.blocks():
            labels = map(label_text, block.column(label_index))
            comments = table.comments(block, text_index)
            for row, text, label in zip(block.rows, comments, labels, strict=True):
                if label:
                    texts.append(text)
                    values.append(label)
                    rows.append(row)
                elif skip_blank:
                    skipped += 1
                else:
                    raise table.source.error(
                        "the label is blank. Fill it in or remove the row.", row
                    )
    if not texts:
        raise table.source.error("it has no labelled comments.")
    check_heading(table.source, table.columns[label_index], values, positive)
    return Labelled(table.source, texts, values, rows, positive, skipped)


def read_columns(
    file: str | Path | Source, names: Sequence[str] | None = None
) -> dict[str, list[Any]]:
    """The named columns, or all, with the file's own types."""
    with open_table(file, column=names[0] if names else None) as table:
        table.survey()
        indexes = {name: find_column(table, name) for name in names or table.columns}
        columns: dict[str, list[Any]] = {name: [] for name in indexes}
        for block in table.blocks():
            for name, index in indexes.items():
                columns[name] += block.column(index)
    return columns
