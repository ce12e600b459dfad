"""Scoring a column of a Spark DataFrame through Arrow."""

from collections.abc import Iterator

import pyarrow as pa

from comity.errors import InputError, needs_extra
from comity.files.parquet import result_array
from comity.model import Model, load

with needs_extra("spark"):
    from pyspark.sql import Column, DataFrame, functions, types


def with_verdicts(
    frame: DataFrame, text: str | Column, *, model: Model | None = None, output: str = "verdict"
) -> DataFrame:
    """`frame` with a struct column of `score`, `flagged`, `supported` and `attributes`.

    A model with classes adds `classes`. A null comment has a null verdict. The model travels as a
    broadcast, so executors need Comity installed but no shared disk, and load it once per worker.
    """
    model = load() if model is None else model
    if output.lower() in (name.lower() for name in frame.columns):
        raise InputError(
            f"There is a column named '{output}' already. Choose another with output=."
        )
    kind = frame.select(text).schema[0].dataType
    if not isinstance(kind, types.StringType | types.NullType):
        raise InputError(f"Comments must be strings, and that column holds {kind.simpleString()}.")
    shared = frame.sparkSession.sparkContext.broadcast(model)

    def verdicts(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        for batch in batches:
            yield _verdicts(shared.value, batch)

    score = functions.arrow_udf(verdicts, _schema(model))  # type: ignore[attr-defined]
    column = frame[text] if isinstance(text, str) else text
    # Spark passes on any bytes as a string, and one bad byte would fail the whole job.
    return frame.withColumn(output, score(functions.make_valid_utf8(column.cast("string"))))


def _schema(model: Model) -> types.StructType:
    schema = types.StructType().add("score", "double")
    schema.add("flagged", "boolean").add("supported", "boolean")
    for group, names in (("attributes", model.attribute_names), ("classes", model.class_names)):
        if names:
            fields = [types.StructField(name, types.DoubleType()) for name in names]
            schema.add(group, types.StructType(fields))
    return schema


def _verdicts(model: Model, texts: pa.Array) -> pa.Array:
    found = model.score_many(texts.fill_null("").to_pylist())
    fields = {
        "score": result_array(found.scores),
        "flagged": result_array(found.flagged),
        "supported": result_array(found.supported),
    }
    for group, columns in (("attributes", found.attributes), ("classes", found.classes)):
        if columns:
            arrays = map(result_array, columns.values())
            fields[group] = pa.StructArray.from_arrays(arrays, [*columns])
    return pa.StructArray.from_arrays(fields.values(), [*fields], mask=texts.is_null())
