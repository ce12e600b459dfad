"""`comity reproduce`"""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from comity.cli import corpus_options, options
from comity.cli.display import inert, log_progress, print_json, print_table


def reproduce(
    source: Annotated[Path, Option(metavar="FILE", help="The large corpus, such as Detox.")],
    target: Annotated[Path, Option(metavar="FILE", help="The small corpus, such as the tweets.")],
    out: Annotated[
        Path, Option(metavar="FOLDER", help="Gets report.html, results.json and the checkpoints.")
    ],
    vectors: corpus_options.Vectors = None,
    width: corpus_options.Width = None,
    cells: corpus_options.Cells = None,
    seeds: Annotated[int, Option(min=1, help="How many times to train each method.")] = 3,
    epochs: corpus_options.Epochs = 30,
    batch_size: corpus_options.BatchSize = None,
    learning_rate: corpus_options.LearningRate = None,
    device: corpus_options.Device = "auto",
    as_json: options.AsJson = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    positive: options.Positive = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Run the paper's study of every baseline and operator. Run it again to resume."""
    from comity.evaluation.corpora.readers import Reading, read_corpora
    from comity.training import transfer
    from comity.training.study import report, run

    log_progress()
    settings = transfer.Options(epochs, batch_size, learning_rate, device=device)
    reading = Reading(text_column, label_column, positive, format, encoding, sheet)
    large, small = read_corpora([source, target], reading)
    start = transfer.choose_start(vectors, width=width, cells=cells)
    results, inspection = run.reproduce(start, large, small, settings, seeds=seeds, out=out)
    if as_json:
        print_json(report.to_dict(results, inspection))
    else:
        print_table(*report.summary_table(results))
    echo(inert(f"Wrote {out / run.REPORT}."), err=True)
