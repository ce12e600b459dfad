"""Spark on one executor core against `score_many`, Parquet to Parquet, start-up aside."""

import os
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import comity
from benchmarks.common import THE_FIVE, parser, print_table, read_split
from comity.integrations.spark import with_verdicts


def report(model: comity.Model, data: Path, rows: int) -> None:
    comments = [text for name in THE_FIVE for text in read_split(data, name, "train")["text"]]
    texts = (comments * (rows // len(comments) + 1))[:rows]
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    spark = SparkSession.builder.master("local-cluster[1,1,1024]").getOrCreate()
    with tempfile.TemporaryDirectory() as scratch:
        pq.write_table(pa.table({"text": texts}), f"{scratch}/in")
        scored = with_verdicts(spark.read.parquet(f"{scratch}/in"), "text", model=model)
        jobs = {
            "`score_many`": lambda: model.score_many(texts),
            "Spark": lambda: scored.write.parquet(f"{scratch}/out", mode="overwrite"),
        }
        rates = {}
        for name, job in jobs.items():
            job()
            started = time.perf_counter()
            job()
            rates[name] = rows / (time.perf_counter() - started)
    plain = rates["`score_many`"]
    print_table(
        [f"{rows:,} rows, one core", "Comments a second", "Ratio"],
        ([name, f"{rate:,.0f}", f"{rate / plain:.2f}×"] for name, rate in rates.items()),
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=1_000_000)
    options = arguments.parse_args()
    report(comity.load(options.model), options.data, options.rows)
