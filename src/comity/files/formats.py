"""Telling a file's format, and handing it to that format's reader."""

import gzip
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, cast

from comity.errors import InputError
from comity.files.columns import HEADER_SEARCH_ROWS, LABEL_NAMES, ends_like_text, fold, names_column
from comity.files.decoding import TextStream, read_lines
from comity.files.delimited import read_delimited
from comity.files.json_text import from_json
from comity.files.records import read_records
from comity.files.table import Source, Table

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "lines")
ENDINGS = {name: name for name in FORMATS[:-1]} | {
    "ndjson": "jsonl",
    "tab": "tsv",
    "pq": "parquet",
}
_READ = ENDINGS | dict.fromkeys(["xlsm", "xlsb", "xls", "ods"], "xlsx")
_SNIFFED_CHARS = 4096
_IS_NAME = re.compile(r'"?\w+( \w+)?"?').fullmatch
_GZIP = b"\x1f\x8b"
_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}


@contextmanager
def open_table(
    file: str | Path | Source, *, column: str | None = None, live: bool = False
) -> Iterator[Table]:
    """Open a file of any supported format, gzipped or not, to read in blocks.

    `column` is one that the header is known to name. With `live`, text in a pipe is given as it
    arrives; otherwise a pipe is first copied to a temporary file.
    """
    source = file if isinstance(file, Source) else Source(file)
    format = source.format.lower() if source.format else _READ.get(ending(str(source)))
    if format not in (*FORMATS, None):
        raise InputError(f"'{source.format}' is not a format. Use one of {', '.join(FORMATS)}.")
    source = replace(source, format=format)
    with ExitStack() as stack:
        raw = source.file
        if isinstance(raw, str | Path):
            raw = stack.enter_context(Path(raw).open("rb"))
        if live and not raw.seekable() and _brings_text(raw, source):
            yield _read_text(raw, source, column)
            return
        if not raw.seekable() or raw.tell():
            pipe, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, raw)
        try:
            yield _read(raw, source, column)
        except (gzip.BadGzipFile, zlib.error, EOFError):
            raise source.error("the gzip file is damaged or cut short.") from None


def _brings_text(pipe: IO[bytes], source: Source) -> bool:
    if source.format in ("parquet", "xlsx") or not hasattr(pipe, "peek"):
        return False
    return not pipe.peek().startswith((_GZIP, *_SIGNATURES))


def _read(raw: IO[bytes], source: Source, column: str | None) -> Table:
    size = raw.seek(0, os.SEEK_END)
    stream = cast(IO[bytes], gzip.open(raw)) if _top(raw).startswith(_GZIP) else raw  # noqa: SIM115
    top = _top(stream)
    format = next((f for mark, f in _SIGNATURES.items() if top.startswith(mark)), source.format)
    source = replace(source, format=format)
    if format == "parquet":
        from comity.files.parquet import read_parquet

        return read_parquet(stream, source)
    if format == "xlsx":
        from comity.files.workbook import read_workbook

        return read_workbook(stream, source, column)
    table = _read_text(stream, source, column)
    table.share_read = lambda _: raw.tell() / size
    return table


def _read_text(stream: IO[bytes], source: Source, column: str | None) -> Table:
    text = TextStream(stream, source)
    format = source.format or _sniff(text.top, column)
    text.source = replace(source, format=format)
    if format in ("csv", "tsv"):
        return read_delimited(text, column)
    return read_lines(text) if format == "lines" else read_records(text)


def _top(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    top = stream.read(8)
    stream.seek(0)
    return top


def ending(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix[1:]


def _sniff(top: str, column: str | None) -> str:
    """The format of a file whose name doesn't tell: lines, unless its top names the comments."""
    with suppress(ValueError, RecursionError):
        first = from_json(top.lstrip().partition("\n")[0])
        if isinstance(first, dict) and any(
            names_column(key, column) and not isinstance(value, list | dict)
            for key, value in first.items()
        ):
            return "jsonl"
    top = top[:_SNIFFED_CHARS]
    keys = re.findall(r'"([^"]+)"\s*:', top) if re.match(r'\s*(\[\s*)?\{\s*"', top) else []
    if any(names_column(key, column) for key in keys):
        return "json"
    lines = top.splitlines()[:HEADER_SEARCH_ROWS] or [""]
    for at, line in enumerate(lines):
        # A comment can hold the word "text" between commas, so other lines need a second name.
        sure = at == 0 and not re.search(r"[,;|] ", line)
        cells = re.split(r"[,;\t|]", line)
        second = any(fold(cell) in rank for cell in cells for rank in ({"id"}, *LABEL_NAMES))
        named = any(names_column(cell, column) for cell in cells)
        if sure and (second or re.search("[\t_]", line)) and all(map(_IS_NAME, cells)):
            named = named or any(ends_like_text(cell.strip('"')) for cell in cells)
        if len(cells) > 1 and (sure or second) and named:
            return "tsv" if "\t" in line else "csv"
    if column or lines[0].startswith("sep="):
        return "tsv" if "\t" in lines[0] else "csv"
    return "lines"
