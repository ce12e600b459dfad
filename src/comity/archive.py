"""Scoring files of any size: in order, in flat memory, on all cores."""

import logging
import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from comity.files import Block, Source, Table, check_output, open_table, write_rows
from comity.files.columns import find_text_column, unused_names
from comity.files.results import DECIMALS
from comity.model import Model

logger = logging.getLogger(__name__)

T = TypeVar("T")
Job = Callable[[Model, list[str]], T]
OnProgress = Callable[[int, float], None]  # Given the rows done, and the share of the file.

# Less text than this is scored before other processes could have started.
_ALONE_CHARS = 4_000_000
# One process reads and writes, and it can't keep more than this many busy.
_MAX_DEFAULT_WORKERS = 16


@dataclass
class Tally:
    """How many comments were read, how many flagged, and how many left unscored."""

    comments: int = 0
    flagged: int = 0
    unsupported: int = 0


def score_file(
    model: Model,
    file: str | Path | Source,
    output: str | Path | IO[bytes],
    *,
    text_column: str | None = None,
    workers: int | None = None,
    escape_formulas: bool | None = None,
    on_progress: OnProgress | None = None,
) -> Tally:
    """Write the rows of `file` to `output`, unchanged and in order, with the results added.

    A path appears complete or not at all; a stream gets the input's format. A large file is shared
    among `workers` processes (one a core, by default), so a script that calls this needs the
    `if __name__ == "__main__":` guard.
    """
    format = check_output(output, file) if isinstance(output, str | Path) else None
    with open_table(file, column=text_column) as table:
        # From JSON to JSON, a key that appears late matters only if a result has taken its name.
        if not (table.is_json and format in ("json", "jsonl")):
            table.survey()
        index = find_text_column(table, text_column)
        format = format or ("tsv" if table.source.format == "lines" else table.source.format)

        def write() -> Tally:
            tally, names = Tally(), unused_names(_result_names(model), table.columns)
            if names[0] != "score":
                logger.warning("To keep the file's own columns, the score is called %r.", names[0])
            added = dict(zip(names, _results(model, []), strict=True))
            scored = map_comments(_results, model, table, index, workers, on_progress)
            with closing(scored):
                blocks = _with_results(scored, table, names, tally)
                write_rows(
                    output, table, blocks, added, format=format, escape_formulas=escape_formulas
                )
            return tally

        try:
            return write()
        except _NameTakenError:
            table.survey()
            return write()


class _NameTakenError(Exception):
    """The file has turned out to have a column with the name of a result."""


def _with_results(
    scored: Iterator[tuple[Block, list[NDArray[Any]]]], table: Table, names: list[str], tally: Tally
) -> Iterator[Block]:
    for block, results in scored:
        if unused_names(names, table.columns) != names:
            raise _NameTakenError
        _, flagged, supported, *_ = results
        tally.comments += len(flagged)
        tally.flagged += int(flagged.sum())
        tally.unsupported += int((~supported).sum())
        yield replace(block, added=results)


def _result_names(model: Model) -> list[str]:
    classes = [f"class_{name}" for name in model.class_names]
    return ["score", "flagged", "supported", *model.attribute_names, *classes]


def _results(model: Model, texts: list[str]) -> list[NDArray[Any]]:
    verdicts = model.score_many(texts)
    details = [*verdicts.attributes.values(), *verdicts.classes.values()]
    score, *details = (np.round(column, DECIMALS) for column in (verdicts.scores, *details))
    return [score, verdicts.flagged, verdicts.supported, *details]


def map_comments(
    job: Job[T],
    model: Model,
    table: Table,
    index: int,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
) -> Generator[tuple[Block, T], None, None]:
    """Each block of `table`, in order, with what `job` makes of the comments in column `index`.

    `job` must be picklable. Only a few blocks are read ahead, and none is held back while a pipe
    waits for more. Close the generator to stop the workers.
    """
    workers = workers or min(usable_cores(), _MAX_DEFAULT_WORKERS)
    pending: deque[tuple[Block, float, Callable[[], T]]] = deque()
    submit = None
    chars = done = 0

    def finished(keep: int) -> Iterator[tuple[Block, T]]:
        nonlocal done
        while len(pending) > keep:
            block, share, result = pending.popleft()
            yield block, result()
            done += len(block.rows)
            if on_progress:
                on_progress(done, share)

    with ExitStack() as stack:
        for block in table.blocks():
            if block.rows:
                texts, share = table.comments(block, index), table.share_read(block)
                chars += sum(map(len, texts))
                # A pipe's length is unknown, so expect as much again as it has brought.
                to_come = chars / share - chars if share else chars
                if not submit and workers > 1 and to_come > _ALONE_CHARS:
                    from comity.workers import model_pool

                    submit = stack.enter_context(model_pool(model, workers))
                result = submit(job, texts) if submit else partial(job, model, texts)
                pending.append((block, share, result))
            yield from finished(2 * workers if submit and block.rows else 0)
        yield from finished(0)


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
