"""`comity score`"""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from comity.cli import options, verdict_lines
from comity.errors import InputError
from comity.model import Model


def score(
    texts: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]...", help="Comments. Without any, standard input is read."),
    ] = None,
    input: Annotated[
        Path | None,
        Option(
            "--input",
            "-i",
            metavar="FILE",
            help="CSV, TSV, JSON, JSON Lines, Parquet, xlsx or plain lines; gzipped too.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the rows here with the results added, in the format that its name gives.",
        ),
    ] = None,
    model: options.ModelFolder = None,
    threshold: options.Threshold = None,
    as_json: options.AsJson = False,
    workers: Annotated[
        int | None,
        Option(min=1, help="Processes that share a large file.", show_default="one a core"),
    ] = None,
    escape_formulas: Annotated[
        bool | None,
        Option(
            help="In CSV and TSV output, put ' before text that a spreadsheet would run.",
            show_default="unless the input is CSV or TSV too",
        ),
    ] = None,
    text_column: options.TextColumn = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Score comments given as arguments, on standard input or in a file."""
    if texts and input:
        raise InputError("Give comments as arguments or with --input, not both.")
    if not texts and not input and sys.stdin.isatty():
        print("Type comments, one a line. Ctrl-D ends.", file=sys.stderr)
    if as_json and str(output) == "-":
        output = None
    if as_json and output and not re.search(r"(?i)\.(jsonl?|ndjson)(\.gz)?$", output.name):
        raise InputError("With --json, the name given to --output must end in .json or .jsonl.")
    if texts and len(texts) == 1 and "." in texts[0] and os.path.isfile(texts[0]):  # noqa: PTH113
        print("Scoring the name itself. To score that file, use --input.", file=sys.stderr)
    loaded = options.load_model(model, threshold)
    render, header = _layout(as_json)
    if texts and not output:
        _show(header + render(loaded, texts))
        return

    from comity.archive import map_comments, score_file
    from comity.files import Source, open_table
    from comity.files.columns import find_text_column
    from comity.files.json_text import to_json

    source = options.source(input, format, encoding, sheet)
    if texts:
        source = Source(io.BytesIO(to_json(texts).encode()), "The arguments", "json", "utf-8")
    elif not isinstance(source.file, Path) and not sys.stdout.isatty():
        header = ""  # In a pipe, each line in gives one line out.
    if output:
        with _progress(show=bool(input) or not sys.stdin.isatty()) as on_progress:
            tally = score_file(
                loaded,
                source,
                sys.stdout.buffer if str(output) == "-" else output,
                text_column=text_column,
                workers=workers,
                escape_formulas=escape_formulas,
                on_progress=on_progress,
            )
        counts = f"{tally.flagged:,} flagged, {tally.unsupported:,} unsupported"
        print(f"Wrote {tally.comments:,} rows: {counts}.", file=sys.stderr)
        return
    with (
        open_table(source, column=text_column, live=True) as table,
        _progress(show=bool(input) and not sys.stdout.isatty()) as on_progress,
    ):
        index = find_text_column(table, text_column)
        with closing(map_comments(render, loaded, table, index, workers, on_progress)) as blocks:
            for _, lines in blocks:
                _show(header + lines)
                header = ""


def _layout(as_json: bool) -> tuple[Callable[[Model, list[str]], str], str]:
    if as_json:
        return verdict_lines.json_lines, ""
    if sys.stdout.isatty() or os.environ.get("FORCE_COLOR"):
        return verdict_lines.terminal_lines, verdict_lines.HEADER
    return verdict_lines.plain_lines, verdict_lines.HEADER


def _show(lines: str) -> None:
    sys.stdout.write(lines)
    sys.stdout.flush()


@contextmanager
def _progress(*, show: bool) -> Iterator[Callable[[int, float], None] | None]:
    if not (show and sys.stderr.isatty()):
        yield None
        return
    from comity.progress import progress_bar

    with progress_bar() as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda rows, share: bar.update(
            task, description=f"{rows:,} scored", completed=share, total=1 if share else None
        )
