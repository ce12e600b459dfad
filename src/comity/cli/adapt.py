"""`comity adapt`"""

from pathlib import Path
from typing import Annotated

import typer

from comity.cli import options
from comity.cli.display import inert, print_json, print_table, report_skipped


def adapt(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Labelled comments: CSV, TSV, JSON, Parquet or xlsx. Blank labels are skipped.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The model folder to write.")],
    model: options.ModelFolder = None,
    precision: Annotated[
        float | None, typer.Option(help="Set the threshold so that this share of flags is right.")
    ] = None,
    recall: Annotated[
        float | None, typer.Option(help="Set the threshold to catch this share of the abuse.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a report.")
    ] = None,
    deep: Annotated[
        bool,
        typer.Option(
            "--deep",
            help="Also fine-tune the network, and keep that if it wins. For thousands of labels; "
            "needs the 'train' extra.",
        ),
    ] = False,
    as_json: options.AsJson = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    positive: options.Positive = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Fit a model to your community's decisions."""
    from comity.adaptation import report as reporting
    from comity.adaptation.sheets import read_decisions
    from comity.evaluation.page import check_report
    from comity.model import Model, load
    from comity.scoring.folder import check_replaceable

    fit = Model.adapt_with_outcome
    if deep:
        from comity.training.deep import adapt_deeply

        fit = adapt_deeply  # type: ignore[assignment]
    check_replaceable(out)
    check_report(report, files, out)
    start = load(model)
    sources = [options.source(file, format, encoding, sheet) for file in files]
    given = read_decisions(sources, text_column, label_column, positive)
    adapted, outcome = fit(
        start, given.texts, given.labels, positive=positive, precision=precision, recall=recall
    )
    adapted.save(out)
    if report:
        reporting.write_report(report, outcome, rows=given.rows)
    if as_json:
        print_json(outcome.to_dict())
    else:
        print(*map(inert, reporting.summary(outcome)), "", sep="\n")
        for table in reporting.tables(outcome, most_rows=8, rows=given.rows):
            print_table(*table)
    report_skipped(given.skipped)
    typer.echo(inert(f"Saved the model in {out}. Use it with --model."), err=True)
