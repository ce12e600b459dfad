"""spark-submit spark_job.py INPUT OUTPUT [MODEL]: add verdicts to Parquet with a `text` column."""

import sys

from pyspark.sql import SparkSession

import comity
from comity.integrations.spark import with_verdicts

source, destination, *folder = sys.argv[1:]
spark = SparkSession.builder.appName("comity").getOrCreate()
with_verdicts(spark.read.parquet(source), "text", model=comity.load(*folder)).write.parquet(
    destination
)
