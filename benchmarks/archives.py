"""Speed and memory of `comity score` from file to file. Run it on an idle Linux machine.

Speed is by the clock, for the whole command with its start-up. Memory is the sum of the peaks of
the command's processes, on two cores. To be quick, the memory runs score only the first two words
of each row and carry the whole comment in another column, so they read and write as much as the
speed runs do. Parquet files have a single row group, which is the hardest case.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import comity
from benchmarks.common import THE_FIVE, clock, parser, print_table, read_split
from comity.files import write_table

UNIT_ROWS = 50_000  # A file is these rows again and again. Comity keeps no memo of comments.


def write_archive(path: Path, columns: dict[str, Any], units: int) -> Path:
    if path.suffix == ".parquet":
        table = pa.concat_tables([pa.table(columns)] * units)
        pq.write_table(table, path, row_group_size=len(table))
        return path
    write_table(path, columns)
    body = path.read_bytes()
    body = body if path.suffix == ".jsonl" else body.partition(b"\n")[2]
    with path.open("ab") as file:
        file.writelines([body] * (units - 1))
        os.fsync(file.fileno())  # The disk must be at rest when the clock starts.
    return path


def start(path: Path, model: Path | None, cores: list[int]) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "comity", "score", "--input", path]
    command += ["--output", path.with_stem("scored"), *(["--model", model] if model else [])]
    return subprocess.Popen(
        command,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process: subprocess.Popen[str]) -> None:
    said = process.communicate()[1]
    if process.returncode:
        sys.exit(said)


def clock_seconds(path: Path, model: Path | None, cores: list[int]) -> float:
    seconds = clock(lambda: finish(start(path, model, cores)))
    path.with_stem("scored").unlink()
    return seconds


def peak_mb(path: Path, model: Path | None, cores: list[int]) -> float:
    process, peaks = start(path, model, cores), {}
    while process.poll() is None:
        with suppress(OSError, psutil.Error):  # A process has just ended.
            for pid in [process.pid, *(c.pid for c in psutil.Process(process.pid).children())]:
                if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                    peaks[pid] = int(found[1]) / 1024
        time.sleep(0.1)
    finish(process)
    path.with_stem("scored").unlink()
    return sum(peaks.values())


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--rows", type=int, default=1_000_000, help="memory also takes ten times")
    options.add_argument("--formats", nargs="+", default=["csv", "jsonl", "parquet"])
    options.add_argument("--only", choices=["speed", "memory"])
    args = options.parse_args()
    units = max(1, args.rows // UNIT_ROWS)
    rows, cores = units * UNIT_ROWS, sorted(os.sched_getaffinity(0))[:2]
    comments = [t for name in THE_FIVE for t in read_split(args.data, name, args.split)["text"]]
    texts = list(islice(cycle(comments), UNIT_ROWS))
    columns = {"id": range(UNIT_ROWS), "author": [f"user{n % 9973}" for n in range(UNIT_ROWS)]}

    def speed(path: Path, in_memory: float) -> list[str]:
        write_archive(path, columns | {"text": texts}, units)
        one, two = (clock_seconds(path, args.model, used) for used in (cores[:1], cores))
        path.unlink()
        rates = [f"{rows / seconds:,.0f}" for seconds in (in_memory, one, two)]
        return [path.suffix[1:], *rates, f"{in_memory / one:.2f}×", f"{one / two:.2f}×"]

    def memory(path: Path) -> list[str]:
        starts = [" ".join(text.split()[:2]) for text in texts]
        wide = columns | {"text": starts, "quoted": texts}
        few, many = (
            peak_mb(write_archive(path, wide, n), args.model, cores) for n in (units, 10 * units)
        )
        path.unlink()
        return [path.suffix[1:], f"{few:.0f} MB", f"{many:.0f} MB", f"{many / few:.2f}×"]

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"comments.{format}") for format in args.formats]
        if args.only != "memory":
            model = comity.load(args.model)
            in_memory = clock(lambda: model.score_many(texts * units))
            header = [f"{rows:,} rows", "`score_many`, rows/s", "One core", f"{len(cores)} cores"]
            header += ["One core against `score_many`", f"{len(cores)} cores against one"]
            print_table(header, (speed(path, in_memory) for path in paths))
        if args.only != "speed":
            header = ["Peak memory", f"{rows:,} rows", f"{10 * rows:,} rows", "Growth"]
            print_table(header, map(memory, paths))


if __name__ == "__main__":
    main()
