"""Finding the header row, and the columns that hold comments and labels."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from comity.files.table import Table, cell_text

logger = logging.getLogger(__name__)

# Usual names, in ranks. Two columns of the best rank present are ambiguous.
TEXT_NAMES = (
    {"text", "commenttext", "fulltext"},
    {"comment", "body", "message", "content", "tweet", "utterance", "sentence"},
    {"comments", "messages", "texts", "tweets", "post", "review", "reply", "msg"},
)
LABEL_NAMES = (
    {"label", "labels"},
    {"toxic", "istoxic", "abusive", "isabusive", "rejected", "decision", "verdict"},
    {"class", "target", "status"},
)
_TEXT_ENDING = re.compile(r"(text|body|content|comment|message)$")
HEADER_SEARCH_ROWS = 30


def fold(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold() or name


def names_column(cell: str, wanted: str | None) -> bool:
    """Whether `cell` is the name `wanted` or, without one, a usual name for comments."""
    return fold(cell) == fold(wanted) if wanted else any(fold(cell) in rank for rank in TEXT_NAMES)


def ends_like_text(cell: str) -> bool:
    """Whether `cell` is a name such as `post_text` or `Comment body`."""
    return bool(_TEXT_ENDING.search(fold(cell)) and re.fullmatch(r"\w+( \w+)?", cell))


def find_header(rows: Sequence[Sequence[Any]], wanted: str | None) -> int:
    """The index of the header among a sheet's first rows, which may start with titles.

    Rows count as titles only if they are narrower than the header or set off by an empty row, so
    that a comment which reads "text" can't make the rows above it disappear.
    """
    filled = [[text for cell in row if (text := cell_text(cell).strip())] for row in rows]
    widths = [len(cells) for cells in filled]
    named = [i for i, cells in enumerate(filled) if any(names_column(c, wanted) for c in cells)]
    if not named:  # A title fills one cell, and the header of a wider table fills more.
        needed = 2 if sum(width > 1 for width in widths) > widths.count(1) else 1
        if needed == 1 or not any(widths):
            return next((i for i, width in enumerate(widths) if width), 0)
        return next(i for i, row in enumerate(rows) if widths[i] > 1 or _is_index_header(row))
    widest = [i for i in named if widths[i] > max(widths[:i], default=0)]
    set_off = [i for i in named if i and not widths[i - 1]]
    for index in sorted(widest + set_off):
        if widths[index] > 1:
            return index
    return (widest or set_off or [next(i for i, width in enumerate(widths) if width)])[0]


def _is_index_header(row: Sequence[Any]) -> bool:
    """Whether this is how pandas heads one column and its index."""
    return len(row) == 2 and not row[0] and bool(row[1])


def find_column(table: Table, name: str) -> int:
    """The column called `name`; if none is, the one that differs only in case and spacing."""
    found = [i for i, column in enumerate(table.columns) if column == name]
    found = found or [i for i, column in enumerate(table.columns) if fold(column) == fold(name)]
    if len(found) != 1:
        cause = "more than one column is" if found else "no column is"
        raise table.source.error(f"{cause} called '{name}'. It has {listed(table.columns)}.")
    return found[0]


def find_text_column(table: Table, name: str | None) -> int:
    """The column `name`, or else the one with a usual name, or else the only one with prose."""
    if name is not None:
        return find_column(table, name)
    found = _best_named(table, TEXT_NAMES)
    found = found or [i for i, column in enumerate(table.columns) if ends_like_text(column)]
    if not found and len(found := _prose_columns(table)) == 1:
        logger.warning("Reading comments from the column %r.", table.columns[found[0]])
    return _only(table, found, "comments", "--text-column")


def find_label_column(table: Table, name: str | None) -> int:
    if name is not None:
        return find_column(table, name)
    return _only(table, _best_named(table, LABEL_NAMES), "labels", "--label-column")


def unused_names(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """`names`, all prefixed with `comity_` as often as it takes to clash with none of `taken`."""
    folded = {name.strip().casefold() for name in taken}
    while any(name.casefold() in folded for name in names):
        names = [f"comity_{name}" for name in names]
    return list(names)


def listed(values: Sequence[str], *, limit: int = 12) -> str:
    """The first few values, quoted and cut short, for a message."""
    shown = ", ".join(repr(v if len(v) <= 40 else f"{v[:37]}...") for v in values[:limit])
    return f"{shown} and {len(values) - limit:,} more" if len(values) > limit else shown or "none"


def _best_named(table: Table, ranks: Sequence[set[str]]) -> list[int]:
    matches = ([i for i, c in enumerate(table.columns) if fold(c) in rank] for rank in ranks)
    return next(filter(None, matches), [])


def _prose_columns(table: Table) -> list[int]:
    # A first row with sentences or numbers is data, and must not be used up as a header.
    if not all(re.fullmatch(r"([^\W\d][\w.-]*)?", column) for column in table.columns):
        return []
    block = next(table.blocks(), None)
    if block is None:
        return []
    prose = re.compile(r"[^\W\d]\W* [^\W\d]")
    samples = (block.column(index)[:200] for index in range(len(table.columns)))
    return [
        index
        for index, cells in enumerate(samples)
        if 3 * sum(isinstance(c, str) and bool(prose.search(c)) for c in cells) > len(cells)
    ]


def _only(table: Table, found: list[int], holding: str, option: str) -> int:
    if len(found) == 1:
        return found[0]
    choices = [table.columns[index] for index in found] or table.columns
    maybe_lines = len(table.columns) == 1 and holding == "comments"
    raise table.source.error(
        f"can't tell which column holds the {holding}, among {listed(choices)}. "
        f"The first row must name the columns; choose one with {option}."
        + " For one comment a line with no header, use --format lines."
        * maybe_lines
    )
