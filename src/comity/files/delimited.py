"""CSV and TSV, in the dialects that spreadsheets save."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import IO, Any

from comity.files.columns import HEADER_SEARCH_ROWS, find_header, names_column
from comity.files.decoding import TextStream
from comity.files.json_text import to_json
from comity.files.table import MAX_ROW_CHARS, Block, Table, cell_text

logger = logging.getLogger(__name__)

_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}
_NEEDS_QUOTES = re.compile('[",;\t|\r\n]')
# After + - or @, a formula can act only by calling a function or another program.
_FORMULA = re.compile(r"\s*(=|[-+@](.*\w\(|[^|]*\|.*!))", re.DOTALL)


@dataclass(frozen=True)
class Dialect:
    separator: str
    newline: str = "\n"
    encoding: str = "utf-8"
    header: str = ""  # As it was written.
    padded: bool = False  # A space follows each separator.


def read_delimited(text: TextStream, column: str | None) -> Table:
    """The header is the row, and the separator the one, that best bring out `column`."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_CHARS))
    top = next(text.lines(), [])
    separators = _SEPARATORS[text.source.format or "csv"]
    _, names, row, skip, dialect = max(
        (_try_separator(top, separator, column) for separator in separators), key=lambda t: t[0]
    )
    if not any(names):
        raise text.source.error("it is empty.")
    if row > 1 and any(line.strip(f"{separators}\r\n ") for line in top[: row - 1]):
        logger.warning("Taking row %d of %r as its header.", row, str(text.source))
    return Table(
        text.source,
        names,
        lambda: _blocks(text, dialect, names, skip, row + 1),
        style=replace(dialect, encoding=text.encoding),
    )


def _try_separator(
    top: list[str], separator: str, column: str | None
) -> tuple[tuple[bool, int], list[str], int, int, Dialect]:
    """How well it fits; then the header's cells, row number and last line, and the dialect."""
    reader = csv.reader(top, delimiter=separator)
    rows, ends = [], [0]
    for cells in islice(reader, HEADER_SEARCH_ROWS):
        rows.append(cells)
        ends.append(reader.line_num)
    if not rows:
        return (False, 0), [], 0, 0, Dialect(separator)
    at = find_header(rows, column)
    written = "".join(top[ends[at] : ends[at + 1]])
    header = written.rstrip("\r\n")
    padded = len(rows[at]) > 1 and all(name.startswith(" ") for name in rows[at][1:] if name)
    padded = padded and any(rows[at][1:])
    names = next(csv.reader([header], delimiter=separator, skipinitialspace=padded), [])
    named = any(names_column(name, column) for name in names)
    dialect = Dialect(separator, written[len(header) :] or "\n", header=header, padded=padded)
    return (named, len(names)), names, at + 1, ends[at + 1], dialect


def _blocks(
    text: TextStream, dialect: Dialect, names: list[str], skip: int, row: int
) -> Iterator[Block]:
    width, lines = len(names), list[str]()
    for batch in chain(text.lines(), [None]):
        lines += batch or []
        lines, skip = lines[skip:], 0
        numbers, flat, written = [], [], []
        used = 0
        try:
            for cells, end in _records(lines, dialect, width, final=batch is None):
                record = lines[used] if end == used + 1 else "".join(lines[used:end])
                # Rows of empty cells are padding, but a lone "" is an empty comment.
                if any(map(str.strip, cells)) or (width == 1 and record.startswith('"')):
                    if len(cells) != width:
                        cells = _fit(cells, names)
                        record = dialect.separator.join(_quoted(cells))
                    numbers.append(row)
                    flat += cells
                    written.append(record)
                used, row = end, row + 1
        except csv.Error as error:
            raise text.source.error(str(error), row) from None
        lines = lines[used:]
        if sum(map(len, lines)) > MAX_ROW_CHARS:
            raise text.source.error("a quotation mark is opened and never closed.", row)
        if numbers:
            yield _block(numbers, flat, width, written)


def _block(numbers: list[int], cells: list[str], width: int, written: list[str]) -> Block:
    """`cells` is one flat list: a list for each row would keep the garbage collector busy."""
    return Block(numbers, lambda index: cells[index::width], written)


def _records(
    lines: list[str], dialect: Dialect, width: int, *, final: bool
) -> Iterator[tuple[list[str], int]]:
    """Each complete record, and the index of the line after it."""
    tabs = dialect.separator == "\t"

    def whole_row(line: str) -> bool:
        return tabs and line.count("\t") == width - 1

    def separate_rows(part: list[str]) -> bool:
        """Whether these lines are rows with stray quotation marks, not one cell that holds tabs."""
        first, last = (
            [cell.isdigit() for cell in line.rstrip("\r\n").split("\t")]
            for line in (part[0], part[-1])
        )
        return first == last and all(map(whole_row, part))

    done = 0
    while done < len(lines):
        start = done
        reader = csv.reader(
            map(lines.__getitem__, range(start, len(lines))),
            delimiter=dialect.separator,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        try:
            for cells in reader:
                end = start + reader.line_num
                if end > done + 1 and width > 1 and separate_rows(lines[done:end]):
                    break
                yield cells, end
                done = end
            else:
                return
        except csv.Error as error:
            unclosed = "end of data" in str(error)
            if unclosed and not final:
                return
            if not whole_row(lines[done]):
                cause = "is opened and never closed" if unclosed else "in a cell is not doubled"
                raise csv.Error(f"a quotation mark {cause}.") from None
        # Many programs write TSV without quoting, so these quotation marks are part of the text.
        yield lines[done].rstrip("\r\n").split("\t"), done + 1
        done += 1


def _fit(cells: list[str], names: list[str]) -> list[str]:
    """A row that differs from the header only by trailing separators, at the header's width."""
    if any(cells[len(names) :]) or any(names[len(cells) :]):
        raise csv.Error(
            f"it has {len(cells)} cells, but the header has {len(names)}. "
            "A comment that holds the separator or a line break must be in double quotes."
        )
    return (cells + [""] * len(names))[: len(names)]


def write_delimited(
    stream: IO[bytes],
    table: Table,
    blocks: Iterable[Block],
    added: Sequence[str],
    *,
    format: str,
    escape_formulas: bool | None,
) -> None:
    """Rows that came from CSV or TSV are copied as they were written, unless asked otherwise.

    Any other text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    delimited = isinstance(table.style, Dialect)
    escape = not delimited if escape_formulas is None else escape_formulas
    same = delimited and table.source.format == format
    dialect: Dialect = table.style if same else Dialect(_SEPARATORS[format][0])
    copy = same and not escape
    join = dialect.separator.join
    out = io.TextIOWrapper(stream, dialect.encoding, newline="")
    header = [dialect.header] if copy else _quoted(table.columns, escape=escape)
    out.write(join(header + _quoted(added, escape=True)) + dialect.newline)
    for block in blocks:
        if copy:
            columns = [[record.rstrip("\r\n") for record in block.native]]
        else:
            columns = [_quoted(block.column(i), escape=escape) for i in range(len(table.columns))]
        if block.added:  # Numbers and booleans, which JSON spells fastest.
            results = to_json(list(zip(*(values.tolist() for values in block.added), strict=True)))
            results = results[2:-2].replace("null", "").replace(",", dialect.separator)
            columns.append(results.split(f"]{dialect.separator}["))
        if len(columns) == 1:
            columns = [[cell or '""' for cell in columns[0]]]
        out.write(dialect.newline.join(map(join, zip(*columns, strict=True))) + dialect.newline)
    out.detach()


def _quoted(cells: Sequence[Any], *, escape: bool = False) -> list[str]:
    """Cells ready to join. A column at a time is several times as fast as `csv.writer`."""
    if escape:
        cells = [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells]
    return [
        '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
        for text in map(cell_text, cells)
    ]
