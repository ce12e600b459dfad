"""The corpora, options, timing and table printing that the benchmarks share."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

THE_FIVE = ("waseem", "olid", "conda", "toxicr", "cad")


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, required=True, help="holds source, target and suites")
    options.add_argument("--model", type=Path, help="a model folder; the built-in one by default")
    options.add_argument("--split", choices=["dev", "test"], default="test")
    return options


def read_split(data: Path, corpus: str, split: str) -> dict[str, list[Any]]:
    """The columns of a source or target corpus."""
    kind = "target" if (data / "target" / corpus).exists() else "source"
    return pq.read_table(data / kind / corpus / f"{split}.parquet").to_pydict()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row at a time."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """Processor time, which other programs on the machine disturb less than the clock."""
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def clock(work: Callable[[], object]) -> float:
    """Time by the clock, for work that other processes share."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
