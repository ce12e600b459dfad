"""JSON and JSON Lines. Each record's own text is kept, and written back as it was."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import IO, Any

from comity.files.columns import names_column
from comity.files.decoding import TextStream
from comity.files.json_text import from_json_lines, to_json, to_objects
from comity.files.results import with_results
from comity.files.table import BLOCK_ROWS, MAX_ROW_CHARS, Block, Table, keep_first

Batch = tuple[Sequence[int], list[Any], list[str]]  # Row numbers, values and their text.

_decode_at = json.JSONDecoder().raw_decode
_SPACE = re.compile(r"\s*")
_AFTER_ITEM = re.compile(r"\s*([,\]])")
_LINE_BREAK = re.compile(r"[\r\n]\s*")


def read_records(text: TextStream) -> Table:
    """Objects or strings: one a line, in an array, or in the one array that an object holds."""
    columns: list[str] = []

    def block(rows: Sequence[int], values: list[Any], written: list[str]) -> Block:
        if not set(map(type, values)) <= {dict}:
            for i, value in enumerate(values):
                if isinstance(value, str):
                    values[i], written[i] = {"text": value}, f'{{"text":{written[i]}}}'
                elif not isinstance(value, dict):
                    raise text.source.error("it is neither a JSON object nor a string.", rows[i])
        if set().union(*values).difference(columns):
            columns[:] = dict.fromkeys(chain(columns, *values))
        return Block(rows, lambda index: _column(values, columns[index]), written)

    def blocks() -> Iterator[Block]:
        return (block(*batch) for batch in _layout(text)(text))

    started = keep_first(blocks())  # The first rows name the columns.
    columns[:] = columns or ["text"]
    return Table(text.source, columns, started if text.live else blocks)


def _column(records: list[dict[str, Any]], name: str) -> list[Any]:
    return [record.get(name) for record in records]


def _layout(text: TextStream) -> Callable[[TextStream], Iterator[Batch]]:
    """The reader for the file's content, which its name doesn't always tell."""
    top = text.top.lstrip()
    if top.startswith("["):
        return _array_batches
    if re.match(r"\{\s*[\r\n]", top):
        return _document_batches
    if text.source.format == "jsonl" or not top or re.match(r'[^\r\n]*[}"]\s*\n[{"]', top):
        return _line_batches
    return _document_batches


def _line_batches(text: TextStream) -> Iterator[Batch]:
    for numbers, lines in text.lines():
        stripped = list(map(str.strip, lines))
        rows, written = list(compress(numbers, stripped)), list(filter(None, stripped))
        values: list[Any] = []
        try:
            values.extend(from_json_lines(written))
        except (ValueError, RecursionError) as error:
            raise text.source.error(_cause(error), rows[len(values)]) from None
        yield rows, values, written


def _array_batches(text: TextStream) -> Iterator[Batch]:
    pieces = filter(None, text.pieces())
    rest, count, closed = next(pieces).lstrip()[1:], 0, False
    if empty := re.match(r"\s*\]", rest):
        rest, closed = rest[empty.end() :], True
    while not closed:
        values, written, done = [], [], 0
        cause = "the array is cut short, or a comma is missing."
        while not closed:
            start = _skip_space(rest, done)
            try:
                value, end = _decode_at(rest, start)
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
    """One object that holds the records, or indented records in a row, as `jq` prints them."""
    whole, values, end = "".join(text.pieces()), [], 0
    while (start := _skip_space(whole, end)) < len(whole):
        try:
            value, end = _decode_at(whole, start)
        except (ValueError, RecursionError) as error:
            raise text.source.error(_cause(error), getattr(error, "lineno", None)) from None
        values.append(value)
    if len(values) == 1 and isinstance(values[0], dict):
        values = _records_in(values[0])
    for start in range(0, len(values), BLOCK_ROWS):
        part = values[start : start + BLOCK_ROWS]
        yield range(start + 1, start + 1 + len(part)), part, list(map(to_json, part))


def _records_in(document: dict[str, Any]) -> list[Any]:
    parts, named = list(document.values()), _arrays_of_comments(document)
    own = {k for k, v in document.items() if isinstance(v, str) and names_column(k, None)}
    # A comment's replies share its keys. An API's "message" beside the records is no comment.
    if own and not (len(named) == 1 and own == {"message"} and "message" not in named[0][0]):
        return [document]
    if parts and all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        keys = (key for key, value in parts[0].items() if not isinstance(value, list))
        if any(names_column(key, None) for key in keys):  # Records by their ids.
            return [{"key": key, **record} for key, record in document.items()]
        if len(parts) > 1 or not named:  # Columns, as pandas writes them.
            return [{name: document[name][key] for name in document} for key in parts[0]]
    match document:  # pandas' "split" layout.
        case {"columns": [*names], "data": [*rows]} if all(
            isinstance(row, list) and len(row) == len(names) for row in rows
        ):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if len(named) == 1:
        return named[0]
    arrays = [part for part in parts if isinstance(part, list) and part]
    if len(arrays) == len(parts) > 1 and len(set(map(len, arrays))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*arrays, strict=True)]
    return arrays[0] if len(arrays) == 1 else [document]


def _arrays_of_comments(value: Any, depth: int = 4) -> list[list[Any]]:
    """The arrays within nested objects whose records have a usual name for comments."""
    if isinstance(value, dict) and depth:
        return [array for part in value.values() for array in _arrays_of_comments(part, depth - 1)]
    first = value[0] if isinstance(value, list) and value else None
    return [value] if isinstance(first, dict) and any(names_column(k, None) for k in first) else []


def _skip_space(text: str, start: int) -> int:
    return _SPACE.match(text, start).end()  # type: ignore[union-attr]


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply."
    return f"this is not valid JSON ({getattr(error, 'msg', error)})."


def write_records(
    stream: IO[bytes], table: Table, blocks: Iterable[Block], added: Sequence[str], *, format: str
) -> None:
    """One object a line, inside an array if the format is `json`."""
    # Every record is followed by `between`, which is held back until another record comes.
    between = b",\n" if format == "json" else b"\n"
    leads = [f",{to_json(name, ascii_only=True)}:" for name in added]
    lead = b"[\n" if format == "json" else b""
    for block in blocks:
        records = block.native
        if not table.is_json:
            records = to_objects(table.columns, [*map(block.column, range(len(table.columns)))])
        unclosed, end = [record[:-1] for record in records], "}" + between.decode()
        data = with_results(unclosed, block.added, leads=leads, missing="null", end=end)
        stream.writelines([lead, memoryview(data)[: -len(between)]])
        lead = between
    if format == "json":
        stream.write(b"\n]\n" if lead == between else b"[]\n")
    else:
        stream.write(lead)
