"""Parquet. Columns pass from Parquet to Parquet as Arrow arrays, so every type is kept."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from comity.files.table import BLOCK_ROWS, Block, Source, Table, cell_text

_BLOCK_BYTES = 8 << 20
_ROW_GROUP_BYTES = 16 << 20


def read_parquet(stream: IO[bytes], source: Source) -> Table:
    damaged = "this is not a Parquet file, or it is damaged."
    try:
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError):
        raise source.error(damaged) from None
    total = file.metadata.num_rows
    size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    source.check_size(size)
    block_rows = max(1, min(BLOCK_ROWS, _BLOCK_BYTES * total // max(size, 1)))

    def block(batch: pa.RecordBatch, first: int) -> Block:
        def column(index: int) -> list[Any]:
            try:
                return _values(batch.column(index))
            except (ValueError, OverflowError) as error:
                raise source.error(
                    f"'{batch.schema.names[index]}' has a value that can't be read ({error}).",
                    first + _count_readable(batch.column(index)),
                ) from None

        return Block(range(first, first + len(batch)), column, batch)

    def blocks() -> Iterator[Block]:
        first, unpacked = 1, 0
        try:
            for batch in file.iter_batches(block_rows, use_threads=False):
                source.check_size(unpacked := unpacked + batch.nbytes)
                yield block(batch, first)
                first += len(batch)
        except (pa.ArrowException, OSError):
            raise source.error(damaged, first) from None

    schema = file.schema_arrow
    return Table(source, schema.names, blocks, lambda block: block.rows[-1] / total, schema)


def _values(column: pa.Array) -> list[Any]:
    if getattr(column.type, "unit", None) == "ns":  # Python's times stop at microseconds.
        column = column.cast(pa.string())
    elif column.type in (pa.binary(), pa.large_binary()):  # Hive and Impala store text so.
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.large_string())
    return column.to_pylist()


def _count_readable(column: pa.Array) -> int:
    """How many values come before the first that Python can't hold."""
    count = 0
    with suppress(ValueError, OverflowError):
        for value in column:
            value.as_py()
            count += 1
    return count


def write_parquet(
    stream: IO[bytes], table: Table, blocks: Iterable[Block], added: Mapping[str, NDArray[Any]]
) -> None:
    native = isinstance(table.style, pa.Schema)
    schema = table.style if native else _infer_schema(table)
    own = list(schema.types)
    for name, values in added.items():
        schema = schema.append(pa.field(name, pa.from_numpy_dtype(values.dtype)))
    # Scores rarely repeat, so a dictionary of them would only cost time.
    with pq.ParquetWriter(stream, schema, use_dictionary=table.columns) as writer:
        group, size = [], 0
        for block in blocks:
            if native:
                arrays = block.native.columns
            else:
                arrays = [_array(table, block, index, kind) for index, kind in enumerate(own)]
            arrays += map(result_array, block.added)
            group.append(pa.record_batch(arrays, schema=schema))
            if (size := size + group[-1].nbytes) >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def result_array(values: NDArray[Any]) -> pa.Array:
    """Booleans, or floats with NaN as null. `pa.array` would spend time importing pandas."""
    known = np.packbits(values == values, bitorder="little")
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values.copy()
    buffers = [pa.py_buffer(known), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _infer_schema(table: Table) -> pa.Schema:
    """The type that fits all of each column, or text where the cells are of mixed kinds."""
    if table.source.format in ("csv", "tsv", "lines"):
        return pa.schema([(name, pa.string()) for name in table.columns])
    kinds = [pa.null()] * len(table.columns)
    for block in table.blocks():
        kinds = [_widen(kind, block.column(index)) for index, kind in enumerate(kinds)]
    # Parquet can't hold an object without fields.
    kinds = [
        pa.string() if kind == pa.null() or "struct<>" in str(kind) else kind for kind in kinds
    ]
    return pa.schema(zip(table.columns, kinds, strict=True))


def _widen(kind: pa.DataType, cells: Sequence[Any]) -> pa.DataType:
    # Arrow would turn true into 1.0 beside numbers, and cut the time off a date beside dates.
    types = set(map(type, cells)) - {type(None)}
    if kind == pa.string() or (len(types) > 1 and types != {int, float}):
        return pa.string()
    try:
        schemas = [pa.schema([("", kind)]), pa.schema([("", pa.array(cells).type)])]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.string()


def _array(table: Table, block: Block, index: int, kind: pa.DataType) -> pa.Array:
    cells = block.column(index)
    if kind == pa.string() and not set(map(type, cells)) <= {str, type(None)}:
        cells = [None if cell is None else cell_text(cell) for cell in cells]
    try:
        return pa.array(cells, kind)
    except pa.ArrowException as error:
        cause = f"no one Parquet type holds all of '{table.columns[index]}' ({error})."
        raise table.source.error(cause) from None
