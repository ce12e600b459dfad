"""Real Spark, with executors in processes of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession

import comity
from comity.integrations.spark import with_verdicts

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java on PATH")
ENVIRONMENT = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
GERMAN = "Ich habe gestern mit meiner Schwester über das neue Buch gesprochen"
TEXTS = ["you are a stupid idiot", None, "thanks for the help", "", GERMAN, "zorblax 😀"] * 5


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
            .config("spark.sql.execution.arrow.maxRecordsPerBatch", 4)
            .getOrCreate()
        )
    yield session
    session.stop()


@pytest.fixture
def frame(spark):
    return spark.createDataFrame(enumerate(TEXTS), "id int, body string").repartition(3)


def assert_equals_plain_scoring(scored, model):
    rows = sorted(scored.collect())
    assert [row.body for row in rows] == TEXTS
    for row in rows:
        if row.body is None:
            assert row.verdict is None
            continue
        found, plain = row.verdict.asDict(recursive=True), model.score(row.body).to_dict()
        assert found.keys() == plain.keys() - {"spans"}
        for name, value in found.items():
            if isinstance(value, dict):
                value = {key: number for key, number in value.items() if number is not None}
            assert value == pytest.approx(plain[name], abs=1e-5)


def test_the_built_in_model(frame):
    assert_equals_plain_scoring(with_verdicts(frame, "body"), comity.load())


def test_an_adapted_model_that_is_on_no_disk(frame):
    kinds = {"none": "nice weather", "jargon": "such a zorblax", "rude": "you stupid idiot"}
    rows = [
        (f"{text} {'abcdefghij'[n % 10] * 2} {n}", kind)
        for kind, text in kinds.items()
        for n in range(40)
    ]
    model = comity.load().adapt(*zip(*rows, strict=True))
    assert model.class_names
    assert_equals_plain_scoring(with_verdicts(frame, frame.body, model=model), model)


def test_bytes_that_are_not_utf8_do_not_fail_the_job(spark):
    frame = spark.sql("select concat('you stupid idiot ', cast(x'e9' as string)) as text")
    assert with_verdicts(frame, "text").select("verdict.flagged").first().flagged


def test_bad_columns_are_refused_on_the_driver(frame):
    with pytest.raises(comity.InputError, match="holds int"):
        with_verdicts(frame, "id")
    with pytest.raises(comity.InputError, match="already"):
        with_verdicts(frame, "body", output="ID")


def test_the_spark_submit_example(tmp_path):
    pq.write_table(pa.table({"text": TEXTS[:3]}), tmp_path / "in.parquet")
    job = Path(__file__).parents[2] / "examples" / "spark_job.py"
    tools = Path(sys.executable).parent
    subprocess.run(
        [tools / "spark-submit", "--master", "local[1]", job, "in.parquet", "out"],
        cwd=tmp_path,
        env={**os.environ, **ENVIRONMENT, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )
    verdicts = pq.read_table(tmp_path / "out")["verdict"].to_pylist()
    assert [verdict and verdict["flagged"] for verdict in verdicts] == [True, None, False]
