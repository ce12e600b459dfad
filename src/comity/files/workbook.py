"""Excel workbooks. Cells keep their values and types; formatting and other sheets aren't copied."""

import datetime as dt
import logging
import math
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import xlsxwriter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from comity.errors import InputError
from comity.files.columns import HEADER_SEARCH_ROWS, find_header, listed, names_column
from comity.files.table import Block, Source, Table, cell_text, plain, table_of

logger = logging.getLogger(__name__)

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
MAX_CELL_CHARS = 32_767
_EXACT_BELOW = 10**15  # Excel keeps 15 digits of a number.
_TIME_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


def read_workbook(stream: IO[bytes], source: Source, column: str | None) -> Table:
    """The sheet that `source` names, or else the only one that has the column."""
    try:
        if zipfile.is_zipfile(stream):
            source.check_size(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheet = _sheet(book, _choose_sheet(book, source, column))
        first = sheet.start[0] + 1 if sheet.start else 1
        grid = sheet.to_python()
    except (CalamineError, zipfile.BadZipFile) as error:
        raise source.error(
            f"this is not a workbook that can be read ({error}). If it is a ZIP archive, unzip it."
        ) from None
    if not grid:
        raise source.error("it is empty.")
    at = find_header(grid[:HEADER_SEARCH_ROWS], column)
    if at:
        logger.warning("Taking row %d of %r as its header.", first + at, str(source))
    kept = [i for i in range(at + 1, len(grid)) if any(cell != "" for cell in grid[i])]
    columns = [
        (cell_text(_value(name)), _column([grid[i][index] for i in kept]))
        for index, name in enumerate(grid[at])
    ]
    return table_of(source, columns, [first + i for i in kept])


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(book: CalamineWorkbook, source: Source, column: str | None) -> str:
    names = book.sheet_names
    if source.sheet is not None:
        found = [name for name in names if name.casefold() == source.sheet.casefold()]
    elif len(found := names) > 1:
        tops = {n: _sheet(book, n).to_python(nrows=HEADER_SEARCH_ROWS) for n in names}
        filled = [name for name in names if tops[name]]
        headers = {name: tops[name][find_header(tops[name], column)] for name in filled}
        found = [n for n in filled if any(names_column(cell_text(c), column) for c in headers[n])]
        found = found or filled or names[:1]
    if len(found) != 1:
        raise source.error(f"choose one of its sheets with --sheet: {listed(found or names)}.")
    return found[0]


def _column(cells: list[Any]) -> list[Any]:
    if dt.datetime in map(type, cells):  # Calamine gives a time of midnight as a bare date.
        cells = [dt.datetime.combine(c, dt.time()) if type(c) is dt.date else c for c in cells]
    return list(map(_value, cells))


def _value(cell: Any) -> Any:
    """Workbooks store whole numbers as floats, and calamine gives an empty cell as ''."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def write_workbook(
    stream: IO[bytes], table: Table, blocks: Iterable[Block], added: Sequence[str]
) -> None:
    """Text is always written as text, never as a formula, link or number."""
    names = [*table.columns, *added]
    if len(names) > MAX_COLUMNS:
        raise table.source.error(
            f"it makes {len(names):,} columns; a sheet holds {MAX_COLUMNS:,}. Write another format."
        )
    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        # A ZIP archive that is cut off in `stream` would complain when it is collected.
        book = xlsxwriter.Workbook(path := Path(scratch, "book.xlsx"), options)
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": f}) for kind, f in _TIME_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        for index, name in enumerate(names):
            sheet.set_column(index, index, 80 if names_column(name, None) else 18)
        try:
            _write_row(sheet, 0, names, styles)
            at = 1
            for block in blocks:
                columns = [*map(block.column, range(len(table.columns))), *map(plain, block.added)]
                for row, *cells in zip(block.rows, *columns, strict=True):
                    try:
                        _write_row(sheet, at, cells, styles)
                    except InputError as error:
                        raise table.source.error(f"{error} Write another format.", row) from None
                    at += 1
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # The OSError behind it.
        finally:
            sheet.row_data_fh.close()
        with path.open("rb") as packed:
            shutil.copyfileobj(packed, stream)


def _write_row(sheet: Any, row: int, cells: Sequence[Any], styles: dict[Any, Any]) -> None:
    if row >= MAX_ROWS:
        raise InputError(f"a sheet holds at most {MAX_ROWS:,} rows.")
    for index, cell in enumerate(cells):
        kind = type(cell)
        if (kind is float and math.isfinite(cell)) or (kind in (int, Decimal) and _exact(cell)):
            sheet.write_number(row, index, cell)
        elif kind is bool:
            sheet.write_boolean(row, index, cell)
        elif kind in styles and _fits_calendar(cell):
            sheet.write_datetime(row, index, cell, styles[kind])
        elif text := cell_text(cell):
            _write_text(sheet, row, index, text)


def _write_text(sheet: Any, row: int, index: int, text: str) -> None:
    # Excel counts in UTF-16. Encoding also finds a lone surrogate now, rather than on closing.
    if (length := len(text.encode("utf-16-le")) // 2) > MAX_CELL_CHARS:
        raise InputError(f"a cell has {length:,} characters; xlsx holds {MAX_CELL_CHARS:,}.")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes this as its own XML.
        sheet.write_rich_string(row, index, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, index, text)


def _exact(number: int | Decimal) -> bool:
    small = -_EXACT_BELOW < number < _EXACT_BELOW
    return small and (type(number) is int or Decimal(f"{float(number):.15g}") == number)


def _fits_calendar(time: Any) -> bool:
    """Excel knows no time zones, no dates before 1900, and a 29 February in that year."""
    return not getattr(time, "tzinfo", None) and getattr(time, "year", 1901) > 1900
