"""Handing rows to the writer of the format that a file's name asks for."""

import gzip
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

from numpy.typing import NDArray

from comity.atomic import replacing
from comity.errors import InputError
from comity.files.columns import listed
from comity.files.delimited import write_delimited
from comity.files.formats import ENDINGS, FORMATS, ending
from comity.files.records import write_records
from comity.files.table import Block, Source, Table, table_of


def check_output(path: str | Path, *inputs: str | Path | Source) -> str:
    """The format that `path` asks for. Call it before long work, to refuse a bad path early."""
    path = Path(path)
    format = (ENDINGS | {"txt": "tsv"}).get(ending(path.name))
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
    on_disk = None

    def watched() -> Iterator[Block]:
        nonlocal current
        for current in blocks:
            if current.rows:
                yield current
            # This starts the disk's work early, so that little is left to wait for at the end.
            if on_disk and hasattr(os, "posix_fadvise"):
                os.posix_fadvise(on_disk.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    with ExitStack() as stack:
        stream = None
        if isinstance(file, str | Path):
            path, format = Path(file), format or check_output(file)
            file = on_disk = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
            if path.suffix.lower() == ".gz":
                packed = gzip.GzipFile(path.stem, "wb", compresslevel=1, fileobj=file)
                file = cast(IO[bytes], stack.enter_context(packed))
        elif format == "parquet":  # Its writer ends a broken-off file as if it were whole.
            stream, file = file, stack.enter_context(tempfile.TemporaryFile())
        try:
            _write(file, table, watched(), added, format, escape_formulas)
        except UnicodeEncodeError as error:
            raise table.source.error(
                f"{error.object[error.start]!a} can't be written as {error.encoding}. "
                "JSON Lines can hold it.",
                _row_holding(error.object[error.start], table, current) if current else None,
            ) from None
        if stream:
            file.seek(0)
            shutil.copyfileobj(file, stream)
        (stream or file).flush()


def _write(
    stream: IO[bytes],
    table: Table,
    blocks: Iterable[Block],
    added: Mapping[str, NDArray[Any]],
    format: str | None,
    escape_formulas: bool | None,
) -> None:
    if format in ("json", "jsonl", "parquet") and table.columns.count("") > 1:
        names = [name or f"column_{at}" for at, name in enumerate(table.columns, 1)]
        table = replace(table, columns=names)
    repeated = [name for name, count in Counter(table.columns).items() if count > 1]
    if format in ("csv", "tsv"):
        write_delimited(
            stream, table, blocks, list(added), format=format, escape_formulas=escape_formulas
        )
    elif format == "xlsx":
        from comity.files.workbook import write_workbook

        write_workbook(stream, table, blocks, list(added))
    elif format not in ENDINGS.values():
        raise InputError(f"Can't write the format {format!r}.")
    elif repeated and format != table.source.format:
        raise table.source.error(f"{format} can't hold two columns called {listed(repeated)}.")
    elif format == "parquet":
        from comity.files.parquet import write_parquet

        write_parquet(stream, table, blocks, added)
    else:
        write_records(stream, table, blocks, list(added), format=str(format))


def _row_holding(character: str, table: Table, block: Block) -> int | None:
    for row, *cells in zip(block.rows, *map(block.column, range(len(table.columns))), strict=True):
        if any(character in str(cell) for cell in cells):
            return row
    return None
