"""Speed and memory of `comity score` from file to file. Run it on an idle Linux machine.

python -m benchmarks.archives --data CORPORA
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import comity
from benchmarks.common import THE_FIVE, parser, print_table, read_split
from comity.files import Block, Source, Table, write_rows
from comity.files.table import BLOCK_ROWS

# A child starts with its parent's peak memory on record, so a small process launches the command.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float  # Of the largest single process.


def write_archive(path: Path, comments: list[str], rows: int) -> None:
    """`rows` rows of id, author and text, going round `comments` as often as it takes."""

    def block(numbers: range, texts: list[str]) -> Block:
        columns = [list(numbers), [f"user{number % 9973}" for number in numbers], texts]
        return Block(numbers, columns.__getitem__)

    def blocks() -> Iterator[Block]:
        texts = cycle(comments)
        for start in range(0, rows, BLOCK_ROWS):
            numbers = range(rows)[start : start + BLOCK_ROWS]
            yield block(numbers, list(islice(texts, len(numbers))))

    table = Table(Source(path), ["id", "author", "text"], blocks)
    write_rows(path, table, blocks(), escape_formulas=False)


def score_file(path: Path, model: Path | None, cores: list[int]) -> Run:
    """The whole command, start-up included, held to `cores`."""
    output = path.with_name(f"scored{path.suffix}")
    command = [sys.executable, "-m", "comity", "score", "--input", path, "--output", output]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command, *(["--model", model] if model else [])],
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    output.unlink()
    return Run(seconds, int(done.stdout) / 1024)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--rows", type=int, default=1_000_000)
    options.add_argument("--memory-rows", type=int, help="ten times --rows by default; 0 skips it")
    options.add_argument("--formats", nargs="+", default=["csv", "jsonl", "parquet"])
    args = options.parse_args()
    many = 10 * args.rows if args.memory_rows is None else args.memory_rows
    cores = sorted(os.sched_getaffinity(0))[:2]
    comments = [t for name in THE_FIVE for t in read_split(args.data, name, args.split)["text"]]
    texts = list(islice(cycle(comments), args.rows))

    def measure(folder: Path, format: str) -> list[str]:
        # Timed beside each format, as a machine's speed drifts.
        model = comity.load(args.model)
        start = time.perf_counter()
        model.score_many(texts)
        in_memory = time.perf_counter() - start
        path = folder / f"comments.{format}"
        write_archive(path, comments, args.rows)
        one, two = score_file(path, args.model, cores[:1]), score_file(path, args.model, cores)
        row = [format, f"{args.rows / in_memory:,.0f}", f"{args.rows / one.seconds:,.0f}"]
        row += [f"{in_memory / one.seconds:.2f}×", f"{one.seconds / two.seconds:.2f}×"]
        row += [f"{two.peak_mb:.0f} MB"]
        if many:
            write_archive(path, comments, many)
            large = score_file(path, args.model, cores)
            row += [f"{large.peak_mb:.0f} MB", f"{large.peak_mb / two.peak_mb:.2f}×"]
        path.unlink()
        return row

    header = ["Format", "`score_many`, rows/s", "One core, rows/s", "Against `score_many`"]
    header += [f"{len(cores)} cores against one", f"Peak at {args.rows:,} rows"]
    header += [f"Peak at {many:,}", "Growth"] if many else []
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, (measure(Path(folder), format) for format in args.formats))


if __name__ == "__main__":
    main()
