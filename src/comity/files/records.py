"""JSON and JSON Lines. Each record's own text is kept, and written back as it was."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import IO, Any

from comity.files.columns import names_column
from comity.files.decoding import TextStream
from comity.files.json_text import from_json, to_json, to_objects
from comity.files.table import BLOCK_ROWS, MAX_ROW_CHARS, Block, Table, all_columns

Batch = tuple[Sequence[int], list[Any], list[str]]  # Row numbers, values and their text.

_SPACE = re.compile(r"\s*")
_AFTER_ITEM = re.compile(r"\s*([,\]])")
_LINE_BREAK = re.compile(r"[\r\n]\s*")


def read_records(text: TextStream) -> Table:
    """Objects or strings: one a line, in an array, or in the one array that an object holds."""
    columns: list[str] = []

    def block(rows: Sequence[int], values: list[Any], written: list[str]) -> Block:
        if set(map(type, values)) != {dict}:
            for i, value in enumerate(values):
                if isinstance(value, str):
                    values[i], written[i] = {"text": value}, f'{{"text":{written[i]}}}'
                elif not isinstance(value, dict):
                    raise text.source.error("it is neither a JSON object nor a string.", rows[i])
        if set().union(*values).difference(columns):
            columns[:] = dict.fromkeys(chain(columns, *values))
        return Block(rows, lambda index: _column(values, columns[index]), written)

    read = _line_batches if text.live else _layout(text)

    def blocks() -> Iterator[Block]:
        return (block(*batch) for batch in read(text))

    stream = blocks()
    first = next((block for block in stream if block.rows), None)
    if first is None:
        columns.append("text")
    if text.live:
        return Table(text.source, columns, lambda: chain([first] if first else [], stream))
    return Table(text.source, columns, blocks)


def _column(records: list[dict[str, Any]], name: str) -> list[Any]:
    return [record.get(name) for record in records]


def _layout(text: TextStream) -> Callable[[TextStream], Iterator[Batch]]:
    """The reader for the file's content, which its name doesn't always tell."""
    top = next(text.pieces(), "").lstrip()
    if top.startswith("["):
        return _array_batches
    if text.source.format == "jsonl" or not top or re.match(r'[^\r\n]*[}"]\s*\n[{"]', top):
        return _line_batches
    return _document_batches


def _line_batches(text: TextStream) -> Iterator[Batch]:
    count = 0
    for lines in text.lines():
        stripped = list(map(str.strip, lines))
        rows = list(compress(range(count + 1, count + 1 + len(lines)), stripped))
        written = list(filter(None, stripped))
        values: list[Any] = []
        try:
            values.extend(map(from_json, written))
        except (ValueError, RecursionError) as error:
            raise text.source.error(_cause(error), rows[len(values)]) from None
        count += len(lines)
        if rows or not lines:
            yield rows, values, written


def _array_batches(text: TextStream) -> Iterator[Batch]:
    decode = json.JSONDecoder().raw_decode
    pieces = text.pieces()
    rest, count, closed = next(pieces).lstrip()[1:], 0, False
    if empty := re.match(r"\s*\]", rest):
        rest, closed = rest[empty.end() :], True
    while not closed:
        values, written, done = [], [], 0
        cause = "the array is cut short, or a comma is missing."
        while not closed:
            start = _SPACE.match(rest, done).end()  # type: ignore[union-attr]
            try:
                value, end = decode(rest, start)
            except (ValueError, RecursionError) as error:
                cause = _cause(error)
                break
            if not (after := _AFTER_ITEM.match(rest, end)):
                break
            values.append(value)
            item = rest[start:end]
            written.append(_LINE_BREAK.sub("", item) if "\n" in item else item)
            done, closed = after.end(), after[1] == "]"
        if values:
            yield range(count + 1, count + 1 + len(values)), values, written
        count += len(values)
        # An item that doesn't parse may only be waiting for its other half.
        piece = next(pieces, None)
        rest = rest[done:] + (piece or "")
        if not closed and (piece is None or len(rest) > MAX_ROW_CHARS):
            raise text.source.error(cause, count + 1)
    if any(piece.strip() for piece in chain([rest], pieces)):
        raise text.source.error("more text follows the end of the JSON array.")


def _document_batches(text: TextStream) -> Iterator[Batch]:
    try:
        document = from_json("".join(text.pieces()))
    except (ValueError, RecursionError) as error:
        raise text.source.error(_cause(error), getattr(error, "lineno", None)) from None
    values = _records_in(document) if isinstance(document, dict) else [document]
    for start in range(0, len(values), BLOCK_ROWS):
        part = values[start : start + BLOCK_ROWS]
        yield range(start + 1, start + 1 + len(part)), part, list(map(to_json, part))


def _records_in(document: dict[str, Any]) -> list[Any]:
    parts = list(document.values())
    if any(isinstance(v, str) and names_column(k, None) for k, v in document.items()):
        return [document]
    if parts and all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        if any(names_column(key, None) for key in parts[0]):  # Records by their ids.
            return [{"key": key, **record} for key, record in document.items()]
        return [{name: document[name][key] for name in document} for key in parts[0]]  # pandas.
    arrays = [part for part in parts if isinstance(part, list) and part]
    if len(arrays) == len(parts) > 1 and len(set(map(len, arrays))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*arrays, strict=True)]
    return arrays[0] if len(arrays) == 1 else [document]


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply."
    return f"this is not valid JSON ({getattr(error, 'msg', error)})."


def write_records(
    stream: IO[bytes], table: Table, blocks: Iterable[Block], added: Sequence[str], *, format: str
) -> None:
    """One object a line, inside an array if the format is `json`."""
    opening, between, closing = ("[\n", ",\n", "\n]\n") if format == "json" else ("", "\n", "\n")
    names = [*table.columns, *added]
    lead = opening
    for block in blocks:
        if added and table.is_json:
            results = to_objects(added, [values.tolist() for values in block.added])
            lines = [f"{a[:-1]},{b[1:]}" for a, b in zip(block.native, results, strict=True)]
        else:
            lines = to_objects(names, all_columns(table, block))
        stream.write((lead + between.join(lines)).encode())
        lead = between
    if format == "json" or lead == between:
        stream.write((closing if lead == between else "[]\n").encode())
