"""How a CSV or TSV file was saved: its separator, and which row is its header."""

import csv
import io
import logging
import re
from dataclasses import dataclass
from itertools import islice

from comity.files.columns import HEADER_SEARCH_ROWS, find_header, names_column
from comity.files.decoding import TextStream
from comity.files.table import MAX_ROW_CHARS

logger = logging.getLogger(__name__)

SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}


@dataclass(frozen=True)
class Dialect:
    separator: str
    newline: str = "\n"
    encoding: str = "utf-8"
    padded: bool = False  # A space follows each separator.
    names: tuple[str, ...] = ()
    header: str = ""  # As it was written.
    header_row: int = 1
    body_start: int = 0  # In characters.


def find_dialect(text: TextStream, column: str | None) -> Dialect:
    """The header is the row, and the separator the one, that best bring out `column`."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARS))
    separators = SEPARATORS[text.source.format or "csv"]
    if not text.top.strip(f"{separators}\r\n "):
        raise text.source.error("it is empty.")
    lines = io.StringIO(text.top, newline="").readlines()
    if hint := re.fullmatch(r'"?sep=([,;\t|])"?\s*', lines[0]):  # Excel's way to name it.
        separators, lines[0] = hint[1], " " * len(lines[0])

    def fit(dialect: Dialect) -> tuple[bool, int]:
        return any(names_column(name, column) for name in dialect.names), len(dialect.names)

    def stays_whole(dialect: Dialect) -> bool:
        rows = csv.reader(lines[dialect.header_row :], delimiter=dialect.separator)
        return not any(any(row[1:]) for row in rows)

    dialects = [_with_separator(lines, s, column, text.encoding) for s in separators]
    dialect = max(dialects, key=fit)
    if len(dialect.names) == 1:
        # Where Excel separates by semicolons, a lone column's commas have no quotes around them.
        equals = (other for other in dialects[:2] if fit(other) == fit(dialect))
        dialect = next(filter(stays_whole, equals), dialect)
    if not any(dialect.names):
        raise text.source.error("it is empty.")
    if any(line.strip(f"{separators}\r\n ") for line in lines[: dialect.header_row - 1]):
        logger.warning("Taking row %d of %r as its header.", dialect.header_row, str(text.source))
    return dialect


def _with_separator(lines: list[str], separator: str, column: str | None, encoding: str) -> Dialect:
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], [0]
    for cells in islice(reader, HEADER_SEARCH_ROWS):
        rows.append(cells)
        ends.append(reader.line_num)
    at = find_header(rows, column)
    written = "".join(lines[ends[at] : ends[at + 1]])
    header = written.rstrip("\r\n")
    later = [name for name in rows[at][1:] if name]
    padded = bool(later) and all(name.startswith(" ") for name in later)
    return Dialect(
        separator,
        newline=written[len(header) :] or "\n",
        encoding=encoding,
        padded=padded,
        names=tuple(next(csv.reader([header], delimiter=separator, skipinitialspace=padded), [])),
        header=header,
        header_row=at + 1,
        body_start=sum(map(len, lines[: ends[at + 1]])),
    )
