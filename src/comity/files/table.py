"""What every format is read into: named columns, and blocks of rows."""

from base64 import b64encode
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from comity.errors import InputError
from comity.files.json_text import from_json, to_json
from comity.text import MAX_COMMENT_CHARS

BLOCK_ROWS = 8192
MAX_ROW_CHARS = 32_000_000


@dataclass(frozen=True)
class Source:
    """A path or a binary stream to read, and how to read it.

    `name` stands for it in messages. Unless `format` is given, the name's ending tells the format.
    `max_bytes` limits the size of the content once it is unpacked.
    """

    file: str | Path | IO[bytes]
    name: str = ""
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    max_bytes: int | None = None

    def __str__(self) -> str:
        return self.name or (str(self.file) if isinstance(self.file, str | Path) else "The input")

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(f"{self}: {cause}" if row is None else f"{self}, row {row}: {cause}")

    def check_size(self, unpacked_bytes: int) -> None:
        if self.max_bytes is not None and unpacked_bytes > self.max_bytes:
            raise self.error(f"it unpacks to more than the limit of {self.max_bytes:,} bytes.")


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table. A block of no rows means that a pipe has run dry for now."""

    rows: Sequence[int]  # As a spreadsheet numbers them; lines in JSON Lines, items in JSON.
    column: Callable[[int], Sequence[Any]]  # The cells of the column at an index.
    native: Any = None  # The rows as the format held them, for writing them back unchanged.
    added: Sequence[NDArray[Any]] = ()  # Booleans or probabilities, to write after the rows.


@dataclass
class Table:
    """An open file. Each call of `blocks` starts from the top, except on a live pipe."""

    source: Source
    columns: list[str]
    blocks: Callable[[], Iterator[Block]]
    share_read: Callable[[Block], float] = field(default=lambda _: 0.0)
    style: Any = None  # What the same format's writer needs to match the input.

    @property
    def is_json(self) -> bool:
        return self.source.format in ("json", "jsonl")

    def survey(self) -> None:
        """Make `columns` complete. Only JSON can bring new ones after its first rows."""
        if self.is_json:
            for _ in self.blocks():
                pass

    def comments(self, block: Block, index: int) -> list[str]:
        """A column of `block` as comments. An empty cell is an empty comment."""
        texts = list(block.column(index))
        if not set(map(type, texts)) <= {str}:
            texts = [self._comment(block, index, at, cell) for at, cell in enumerate(texts)]
        if (longest := max(map(len, texts), default=0)) > MAX_COMMENT_CHARS:
            raise self.source.error(
                f"the comment has {longest:,} characters; the limit is {MAX_COMMENT_CHARS:,}.",
                block.rows[list(map(len, texts)).index(longest)],
            )
        return texts

    def _comment(self, block: Block, index: int, at: int, cell: Any) -> str:
        name = self.columns[index]
        if isinstance(cell, list | dict | bytes):
            hint = "" if isinstance(cell, bytes) else " Flatten nested values first, as with jq."
            raise self.source.error(f"'{name}' does not hold text.{hint}", block.rows[at])
        if cell is None and self.is_json and name not in from_json(block.native[at]):
            raise self.source.error(f"it has no '{name}'.", block.rows[at])
        return cell_text(cell)


def keep_first(blocks: Iterator[Block]) -> Callable[[], Iterator[Block]]:
    """`Table.blocks` for a pipe, whose first rows may be looked at before all are read."""
    first = list(islice((block for block in blocks if block.rows), 1))
    return lambda: chain(first, blocks)


def table_of(source: Source, pairs: Collection[tuple[str, Any]], rows: Sequence[int] = ()) -> Table:
    """A table of columns that are already in memory, each with its name."""
    cells = [plain(values) if isinstance(values, np.ndarray) else values for _, values in pairs]
    if len(lengths := set(map(len, cells))) > 1:
        raise source.error("its columns differ in length.")
    rows = rows or range(1, max(lengths, default=0) + 1)

    def block(start: int) -> Block:
        part = slice(start, start + BLOCK_ROWS)
        return Block(rows[part], lambda index: cells[index][part])

    return Table(
        source,
        [name for name, _ in pairs],
        lambda: map(block, range(0, len(rows), BLOCK_ROWS)),
        lambda block: block.rows[-1] / rows[-1],
    )


def plain(values: NDArray[Any]) -> list[Any]:
    """An array as Python values, with None for NaN."""
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        values = values.astype(object)
        values[missing] = None
    return values.tolist()


def cell_text(value: Any) -> str:
    """A cell as a text file would hold it."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return to_json(value) if isinstance(value, bool | list | dict) else str(value)
