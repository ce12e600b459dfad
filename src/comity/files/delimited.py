"""The rows of CSV and TSV. Each row's own text is kept, and written back as it was."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Any

from comity.files.decoding import TextStream
from comity.files.dialect import SEPARATORS, Dialect, find_dialect
from comity.files.results import with_results
from comity.files.table import MAX_ROW_CHARS, Block, Table, cell_text, keep_first

_NEEDS_QUOTES = re.compile('[",;\t|\r\n]')
# After + - or @, a formula can act only by calling a function or another program.
_FORMULA = re.compile(r"\s*(=|[-+@](.*\w\(|[^|]*\|.*!))", re.DOTALL)
_STRAY_QUOTE_LINES = 100  # In TSV, this many whole rows show that a quotation mark opens nothing.
_MAX_PLAIN_COLUMNS = 200  # A longer pattern takes more time to compile than it saves.


def read_delimited(text: TextStream, column: str | None) -> Table:
    dialect = find_dialect(text, column)

    def blocks() -> Iterator[Block]:
        rows = _Rows(dialect)
        try:
            for piece in chain(text.pieces(), [None]):
                yield from rows.feed(piece)
        except csv.Error as error:
            raise text.source.error(str(error), rows.number) from None

    again = keep_first(blocks()) if text.live else blocks
    return Table(text.source, list(dialect.names), again, style=dialect)


class _Rows:
    """Cuts text into rows as it arrives.

    `csv.reader` decides what a row means. But it doesn't give a row's own text, so a pattern first
    takes the run of rows that need no decision, which is four times as fast as tracking that text.
    """

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.width = dialect, len(dialect.names)
        self.number = dialect.header_row + 1  # Of the next row.
        self._skip, self._rest = dialect.body_start, ""
        self._plain = _plain_row(dialect) if self.width <= _MAX_PLAIN_COLUMNS else None

    def feed(self, piece: str | None) -> Iterator[Block]:
        """The rows that `piece` completes. None ends the text, and "" is a dry pipe."""
        if piece == "":
            yield Block((), lambda _: ())
            return
        if piece:
            self._rest += piece[self._skip :]
            self._skip = max(0, self._skip - len(piece))
        yield from self._plain_rows()
        yield from self._other_rows(final=piece is None)
        if len(self._rest) > MAX_ROW_CHARS:
            raise csv.Error(
                f"it has over {MAX_ROW_CHARS:,} characters, or a quotation mark is never closed."
            )

    def _plain_rows(self) -> Iterator[Block]:
        if not self._plain:
            return
        # For each match: the empty gap before it, the row, its cells, and the text after the run.
        parts, step = self._plain.split(self._rest), self.width + 3
        self._rest = parts[-2] or "" if len(parts) > 1 else ""
        del parts[-1 - step * bool(self._rest) :]

        def column(index: int) -> list[str]:
            cells = parts[2 + index :: step]
            return [c[1:-1].replace('""', '"') if c and c[0] == '"' else c for c in cells]

        if written := parts[1::step]:
            self.number += len(written)
            yield Block(range(self.number - len(written), self.number), column, written)

    def _other_rows(self, *, final: bool) -> Iterator[Block]:
        lines = io.StringIO(self._rest, newline="").readlines()
        unfinished = lines.pop() if lines and not (final or lines[-1].endswith("\n")) else ""
        numbers, written, used, width = [], [], 0, self.width
        flat: list[str] = []  # A list for each row would keep the garbage collector busy.
        for cells, end in _records(lines, self.dialect, final=final):
            record = "".join(lines[used:end]).rstrip("\r\n")
            if self._is_row(cells, record):
                if len(cells) != width:
                    cells = _fit(cells, self.dialect.names)
                    record = self.dialect.separator.join(_quoted(cells))
                numbers.append(self.number)
                flat += cells
                written.append(record)
            used, self.number = end, self.number + 1
        self._rest = "".join(lines[used:]) + unfinished
        if numbers:
            yield Block(numbers, lambda index: flat[index::width], written)

    def _is_row(self, cells: list[str], record: str) -> bool:
        """Empty cells are padding, and files that were joined together repeat their header."""
        if self.width == 1:  # Here a lone "" is an empty comment.
            return any(map(str.strip, cells)) or record.startswith('"')
        return any(map(str.strip, cells)) and record.lstrip("\ufeff") != self.dialect.header


def _plain_row(dialect: Dialect) -> re.Pattern[str]:
    """Matches a well-quoted row of the header's width that isn't padding, or else all the rest."""
    separator = re.escape(dialect.separator)
    inner = '[^"\t]*+' if dialect.separator == "\t" else '[^"]*+'
    cell = " *+" * dialect.padded + f'("{inner}(?:""{inner})*+"|(?!")[^{separator}\r\n]*+)'
    blank = rf'(?: *+"\s*+"|[^\S\r\n{separator}]*+)'
    padding = f"{blank}(?:{separator}{blank})*+"
    skipped = rf"(?:{padding}|\ufeff*{re.escape(dialect.header)})[\r\n]"
    cells = separator.join([cell] * len(dialect.names))
    return re.compile(rf"(?!{skipped})({cells})(?:\r?\n|\r(?=.))|(.+)", re.DOTALL)


def _records(lines: list[str], dialect: Dialect, *, final: bool) -> Iterator[tuple[list[str], int]]:
    """Each complete record, and the index of the line after it."""
    width = len(dialect.names)

    def whole_row(line: str) -> bool:
        return dialect.separator == "\t" and line.count("\t") == width - 1

    def separate_rows(part: list[str]) -> bool:
        """Whether these lines are rows with stray quotation marks, not one cell that holds tabs."""
        if width == 1 or not all(map(whole_row, part)):
            return False
        first, last = (
            [cell.isdigit() for cell in line.rstrip("\r\n").split("\t")]
            for line in (part[0], part[-1])
        )
        return first == last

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
                if end > done + 1 and separate_rows(lines[done:end]):
                    break
                yield cells, end
                done = end
            else:
                return
        except csv.Error as error:
            unclosed = "end of data" in str(error)
            ahead = lines[done : done + _STRAY_QUOTE_LINES]
            stray = len(ahead) == _STRAY_QUOTE_LINES and separate_rows(ahead)
            if unclosed and not (final or stray):
                return
            if not whole_row(lines[done]):
                cause = "is opened and never closed" if unclosed else "in a cell is not doubled"
                if any('\\"' in line for line in lines[done : start + reader.line_num]):
                    cause += '. A backslash is no escape in CSV: export \\" as ""'
                raise csv.Error(f"a quotation mark {cause}.") from None
        # Many programs write TSV without quoting, so these quotation marks are part of the text.
        yield lines[done].rstrip("\r\n").split("\t"), done + 1
        done += 1


def _fit(cells: list[str], names: Sequence[str]) -> list[str]:
    """A row that differs from the header only by trailing separators, at the header's width."""
    if any(cells[len(names) :]) or any(names[len(cells) :]):
        raise csv.Error(
            f"it has {len(cells)} cell{'s' * (len(cells) > 1)}, but the header has {len(names)}. "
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
    dialect: Dialect = table.style if same else Dialect(SEPARATORS[format][0])
    copy = same and not escape
    between = dialect.separator + " " * (copy and dialect.padded)
    encode = codecs.getincrementalencoder(dialect.encoding)().encode
    is_utf8 = codecs.lookup(dialect.encoding).name.startswith("utf-8")
    header = [dialect.header] if copy else _quoted(table.columns, escape=escape)
    stream.write(encode(between.join(header + _quoted(added, escape=True)) + dialect.newline))
    leads = [between] * len(added)
    for block in blocks:
        rows = block.native
        if not copy:
            cells = [_quoted(block.column(i), escape=escape) for i in range(len(table.columns))]
            rows = [between.join(row) or '""' for row in zip(*cells, strict=True)]
        data = with_results(rows, block.added, leads=leads, missing="", end=dialect.newline)
        stream.write(data if is_utf8 else encode(data.decode()))


def _quoted(cells: Sequence[Any], *, escape: bool = False) -> list[str]:
    """Cells ready to join. A column at a time is several times as fast as `csv.writer`."""
    if escape:
        cells = [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells]
    return [
        '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
        for text in map(cell_text, cells)
    ]
