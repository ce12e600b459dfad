"""Every feature through every interface, on each kind of text. Run it on an idle Linux machine.

Times are by the clock, on one core, from a start with no memo of words. A command's time includes
its start-up; a server's and Spark's don't. An HTTP client sends one request at a time.
"""

import json
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from pyspark.sql import SparkSession

import comity
from benchmarks.common import THE_FIVE, clock, parser, print_table, read_split
from benchmarks.server import harness
from comity.files import write_table
from comity.integrations.spark import with_verdicts
from comity.server.limits import BATCH_COMMENTS

Rows = list[tuple[str, int]]
Timer = Callable[[Rows], float]


def kinds_of_text(data: Path, many: int) -> dict[str, Rows]:
    rng = random.Random(0)

    def unseen() -> str:
        sizes = rng.choices(range(3, 11), k=20)
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=size)) for size in sizes)

    tests = [read_split(data, name, "test") for name in THE_FIVE]
    mixed = [row for test in tests for row in zip(test["text"], test["label"], strict=True)]
    rng.shuffle(mixed)
    return {
        "Short chat": harness.labelled(data, "conda"),
        "Long comments": harness.labelled(data, "wikipedia")[:5000],
        "Unseen words": [(unseen(), at % 2) for at in range(3000)],
        f"{many:,} mixed": list(islice(cycle(mixed), many)),
    }


def python(rows: Rows, *, spans: bool) -> float:
    model, texts = comity.load(), [text for text, _ in rows]
    model.network.tokenizer.forget()
    if len(texts) == 1:
        return clock(lambda: model.score(texts[0]).spans if spans else model.score(texts[0]))
    if spans:
        return clock(lambda: [verdict.spans for verdict in model.score_many(texts)])
    return clock(lambda: model.score_many(texts))


def write_rows(path: Path, rows: Rows) -> Path:
    write_table(path, {"text": [text for text, _ in rows], "label": [label for _, label in rows]})
    return path


def command(line: str, rows: Rows) -> float:
    """Time a command line that reads a file called in.csv, in.parquet or the like."""
    words = line.split()
    with tempfile.TemporaryDirectory() as folder:
        write_rows(Path(folder, next(word for word in words if word.startswith("in."))), rows)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        run = [sys.executable, "-m", "comity", *words]
        return clock(lambda: subprocess.run(run, cwd=folder, check=True, **quiet))


def native(texts: list[str], *, spans: bool) -> dict:
    body = {"comments": [{"text": text} for text in texts], "spans": spans}
    return {"url": "/v1/score/batch", "content": json.dumps(body)}


def perspective(texts: list[str]) -> dict:
    head = f"Content-Type: application/http\r\n\r\nPOST {harness.ANALYZE} HTTP/1.1\r\n\r\n"
    parts = (f"--part\r\n{head}{json.dumps(harness.question(text))}\r\n" for text in texts)
    headers = {"Content-Type": "multipart/mixed; boundary=part"}
    return {"url": "/batch", "content": "".join(parts) + "--part--", "headers": headers}


def http(encode: Callable[[list[str]], dict], rows: Rows) -> float:
    texts, starts = [text for text, _ in rows], range(0, len(rows), BATCH_COMMENTS)
    requests = [encode(texts[start : start + BATCH_COMMENTS]) for start in starts]
    with harness.new_database() as database, harness.serving(database) as server:
        _, key = harness.add_community(database, "forum", learning=False)
        with server.client(key) as client:
            client.post(**encode(["ready, you fool"])).raise_for_status()
            return clock(lambda: [client.post(**each).raise_for_status() for each in requests])


def spark(rows: Rows) -> float:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    session = SparkSession.builder.master("local-cluster[1,1,1024]").getOrCreate()
    with tempfile.TemporaryDirectory() as folder:

        def job(name: str, some: Rows) -> float:
            frame = session.read.parquet(str(write_rows(Path(folder, f"{name}.parquet"), some)))
            return clock(partial(with_verdicts(frame, "text").write.parquet, f"{folder}/{name}"))

        job("first", [(f"ready {n % 1000} " * (1 + n % 20), 0) for n in range(50_000)])
        return job("timed", rows)


# For each interface, its timer and whether it is of any use on one comment.
INTERFACES: dict[str, tuple[Timer, bool]] = {
    "Python, `score` and `score_many`": (partial(python, spans=False), True),
    "The same, reading `spans`": (partial(python, spans=True), True),
    **{
        f"`comity score`, {name} to {name}": (
            partial(command, f"score --input in.{name} --output out.{name}"),
            True,
        )
        for name in ("csv", "jsonl", "parquet", "xlsx")
    },
    "`comity score --json`, with spans": (partial(command, "score --input in.csv --json"), True),
    "`comity evaluate`": (partial(command, "evaluate in.csv"), False),
    "`comity adapt`": (partial(command, "adapt in.csv --out ours"), False),
    "`comity suggest`": (partial(command, "suggest in.csv --output out.csv"), False),
    "`comity inspect`": (partial(command, "inspect in.csv"), False),
    "HTTP, native batches": (partial(http, partial(native, spans=False)), True),
    "The same, with spans": (partial(http, partial(native, spans=True)), True),
    "HTTP, Perspective batches": (partial(http, perspective), True),
    "Spark, Parquet to Parquet": (spark, True),
}


def table(kinds: dict[str, Rows], only: str) -> Iterator[list[str]]:
    for name, (timer, takes_one) in INTERFACES.items():
        if only in name:
            one = "–"
            if takes_one:
                times = [timer([("nobody asked you, so stop it, idiot", 1)]) for _ in range(3)]
                one = f"{1000 * statistics.median(times):,.1f} ms"
            yield [name, one, *(f"{len(rows) / timer(rows):,.0f}" for rows in kinds.values())]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=1_000_000, help="of the mixed comments")
    arguments.add_argument("--only", default="", help="the interfaces with this in their name")
    options = arguments.parse_args()
    if options.model or options.split != "test":
        arguments.error("this benchmark times the built-in model, on fixed splits")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    found = kinds_of_text(options.data, options.rows)
    print_table(["Comments a second", "One comment", *found], table(found, options.only))
