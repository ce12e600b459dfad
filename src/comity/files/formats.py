"""Telling a file's format, and handing it to that format's reader or writer."""

import gzip
import os
import re
import shutil
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

from numpy.typing import NDArray

from comity.atomic import replacing
from comity.errors import InputError
from comity.files.columns import listed, names_column
from comity.files.decoding import TextStream, read_lines
from comity.files.delimited import read_delimited, write_delimited
from comity.files.records import read_records, write_records
from comity.files.table import Block, Source, Table, table_of

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "lines")
_WRITTEN = {name: name for name in FORMATS[:-1]} | {
    "ndjson": "jsonl",
    "tab": "tsv",
    "pq": "parquet",
}
_READ = _WRITTEN | dict.fromkeys(["xlsm", "xlsb", "xls", "ods"], "xlsx")
_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}


@contextmanager
def open_table(
    file: str | Path | Source, *, column: str | None = None, live: bool = False
) -> Iterator[Table]:
    """Open a file of any supported format, gzipped or not, to read in blocks.

    `column` is one that the header is known to name. With `live`, lines and JSON Lines in a pipe
    are given as they arrive; otherwise a pipe is first copied to a temporary file.
    """
    source = file if isinstance(file, Source) else Source(file)
    format = source.format.lower() if source.format else _READ.get(_ending(str(source)))
    if format not in (*FORMATS, None):
        raise InputError(f"'{source.format}' is not a format. Use one of {', '.join(FORMATS)}.")
    with ExitStack() as stack:
        raw = source.file
        if isinstance(raw, str | Path):
            raw = stack.enter_context(Path(raw).open("rb"))
        if not raw.seekable() or raw.tell():
            if live and hasattr(raw, "peek") and not (top := raw.peek()).startswith(b"\x1f\x8b"):
                found = format or _sniff(top, top.decode(errors="replace"), column)
                if found in ("lines", "jsonl"):
                    source = replace(source, format=found)
                    text = TextStream(raw, source, live=True)
                    yield read_lines(text) if found == "lines" else read_records(text)
                    return
            pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
        try:
            yield _read(raw, replace(source, format=format), column)
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise source.error("the gzip file is damaged or cut short.") from None


def _read(raw: IO[bytes], source: Source, column: str | None) -> Table:
    size = raw.seek(0, os.SEEK_END)
    stream = cast(IO[bytes], gzip.open(raw)) if _top(raw).startswith(b"\x1f\x8b") else raw  # noqa: SIM115
    top = _top(stream)
    format = next((f for mark, f in _SIGNATURES.items() if top.startswith(mark)), source.format)
    source = replace(source, format=format)
    if format == "parquet":
        from comity.files.parquet import read_parquet

        return read_parquet(stream, source)
    if format == "xlsx":
        from comity.files.workbook import read_workbook

        return read_workbook(stream, source, column)
    text = TextStream(stream, source)
    format = format or _sniff(top, next(text.pieces(), ""), column)
    text.source = replace(source, format=format)
    if format in ("csv", "tsv"):
        table = read_delimited(text, column)
    else:
        table = read_lines(text) if format == "lines" else read_records(text)
    table.share_read = lambda _: raw.tell() / size
    return table


def _top(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    top = stream.read(8)
    stream.seek(0)
    return top


def _ending(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix[1:]


def _sniff(top: bytes, text: str, column: str | None) -> str:
    """The format of a file whose name doesn't tell: lines, unless its top names the comments."""
    if signed := [format for mark, format in _SIGNATURES.items() if top.startswith(mark)]:
        return signed[0]
    text = text[:4096].lstrip("\ufeff")
    keys = re.findall(r'"([^"]+)"\s*:', text) if re.match(r'\s*(\[\s*)?\{\s*"', text) else []
    if any(names_column(key, column) for key in keys):
        return "jsonl" if re.match(r"\{[^\n]*\}\s*(\n|$)", text) else "json"
    first = text.partition("\n")[0]
    cells = re.split(r"[,;\t](?! )", first)
    if (
        column
        or first.startswith("sep=")
        or (len(cells) > 1 and any(names_column(cell, None) for cell in cells))
    ):
        return "tsv" if "\t" in first else "csv"
    return "lines"


def check_output(path: str | Path, *inputs: str | Path | Source) -> str:
    """The format that `path` asks for. Call it before long work, to refuse a bad path early."""
    path = Path(path)
    format = (_WRITTEN | {"txt": "tsv"}).get(_ending(path.name))
    if format is None:
        endings = ", ".join(f".{name}" for name in FORMATS[:-1])
        raise InputError(f"{path}: can't tell which format to write. End the name in {endings}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is not a regular file, so it can't be replaced.")
    for given in inputs:
        file = given.file if isinstance(given, Source) else given
        try:
            same = os.path.samestat(
                path.stat(),
                Path(file).stat() if isinstance(file, str | Path) else os.fstat(file.fileno()),
            )
        except OSError:
            continue
        if same:
            raise InputError(f"{path}: this is also the input. Give the output another name.")
    return format


def write_table(
    file: str | Path | IO[bytes], columns: Mapping[str, Any], *, format: str | None = None
) -> None:
    """Write columns (lists or arrays) to a path, completely or not at all, or to a stream.

    A stream needs `format`. Text that looks like a formula stays text in a spreadsheet.
    """
    name = file if isinstance(file, str | Path) else "The output"
    table = table_of(Source(name), columns.items())
    write_rows(file, table, table.blocks(), format=format)


def write_rows(
    file: str | Path | IO[bytes],
    table: Table,
    blocks: Iterable[Block],
    added: Mapping[str, NDArray[Any]] | None = None,
    *,
    format: str | None = None,
    escape_formulas: bool | None = None,
) -> None:
    """Write blocks of `table`. `added` has an array of the name and type of each added column."""
    added = added or {}
    current: Block | None = None

    def watched() -> Iterator[Block]:
        nonlocal current
        for current in blocks:
            if current.rows:
                yield current

    with ExitStack() as stack:
        if isinstance(file, str | Path):
            path, format = Path(file), format or check_output(file)
            file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
            if path.suffix.lower() == ".gz":
                packed = gzip.GzipFile(path.stem, "wb", compresslevel=1, fileobj=file)
                file = cast(IO[bytes], stack.enter_context(packed))
        try:
            _write(file, table, watched(), added, format, escape_formulas)
        except UnicodeEncodeError as error:
            raise table.source.error(
                f"{error.object[error.start]!a} can't be written as {error.encoding}. "
                "JSON Lines can hold it.",
                _row_holding(error.object[error.start], table, current),
            ) from None


def _write(
    stream: IO[bytes],
    table: Table,
    blocks: Iterable[Block],
    added: Mapping[str, NDArray[Any]],
    format: str | None,
    escape_formulas: bool | None,
) -> None:
    repeated = [name for name, count in Counter(table.columns).items() if count > 1]
    if format in ("csv", "tsv"):
        write_delimited(
            stream, table, blocks, list(added), format=format, escape_formulas=escape_formulas
        )
    elif format == "xlsx":
        from comity.files.workbook import write_workbook

        write_workbook(stream, table, blocks, list(added))
    elif format not in _WRITTEN.values():
        raise InputError(f"Can't write the format {format!r}.")
    elif repeated and format != table.source.format:
        raise table.source.error(f"{format} can't hold two columns called {listed(repeated)}.")
    elif format == "parquet":
        from comity.files.parquet import write_parquet

        write_parquet(stream, table, blocks, added)
    else:
        write_records(stream, table, blocks, list(added), format=str(format))


def _row_holding(character: str, table: Table, block: Block | None) -> int | None:
    for index in range(len(table.columns)) if block else ():
        for row, cell in zip(block.rows, block.column(index), strict=True):  # type: ignore[union-attr]
            if character in str(cell):
                return row
    return None
