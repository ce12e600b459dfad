"""`comity suggest`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from comity.cli import options
from comity.cli.display import inert


def suggest(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Unlabelled comments.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            "--out",
            metavar="FILE",
            help="A new sheet to write, such as round1.xlsx.",
            show_default="CSV on standard output",
        ),
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="How many comments to pick.")] = 50,
    model: options.ModelFolder = None,
    skip: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An earlier sheet, not to repeat. May be repeated."),
    ] = None,
    text_column: options.TextColumn = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Pick the comments most worth labelling, as a sheet for `comity adapt`."""
    from comity.adaptation.sheets import check_new_sheet, write_sheet
    from comity.files import read_comments
    from comity.model import load

    check_new_sheet(output)
    scorer = load(model)
    source = options.source(file, format, encoding, sheet)
    texts = read_comments(source, text_column=text_column)
    done = [text for earlier in skip or () for text in read_comments(earlier)]
    picked = [texts[place] for place in scorer.suggest(texts, count=count, skip=done)]
    write_sheet(output or sys.stdout.buffer, picked, source)
    advice = (
        "Fill in the label column with 1 for abusive and 0 for harmless, then run comity adapt."
    )
    typer.echo(inert(f"Picked {len(picked):,} of {len(texts):,} comments. {advice}"), err=True)
