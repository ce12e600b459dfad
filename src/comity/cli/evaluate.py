"""`comity evaluate`"""

from dataclasses import astuple
from typing import TYPE_CHECKING, Annotated

from typer import Option

from comity.cli import options
from comity.cli.display import print_json, print_table, report_skipped

if TYPE_CHECKING:
    from comity.evaluation.result import Evaluation


def evaluate(
    file: options.LabelledFile,
    model: options.ModelFolder = None,
    threshold: options.Threshold = None,
    mistakes: Annotated[int, Option(min=0, help="How many of each kind of mistake to list.")] = 5,
    as_json: options.AsJson = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    positive: options.Positive = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Measure a model on labelled comments."""
    import numpy as np

    from comity.evaluation import result
    from comity.files import read_labelled
    from comity.files.table import BLOCK_ROWS
    from comity.progress import progress_bar

    loaded = options.load_model(model, threshold)
    data = read_labelled(
        options.source(file, format, encoding, sheet),
        text_column=text_column,
        label_column=label_column,
        positive=positive,
        skip_blank=True,
    )
    labels = data.labels
    with progress_bar() as bar:
        starts = bar.track(range(0, len(labels), BLOCK_ROWS), description="Scoring")
        parts = [loaded.score_many(data.texts[at : at + BLOCK_ROWS]).scores for at in starts]
    evaluation = result.evaluate(
        data.texts,
        labels,
        np.concatenate(parts),
        threshold=loaded.threshold,
        rows=data.rows,
        mistakes=mistakes,
    )
    if as_json:
        print_json(evaluation.to_dict())
    else:
        _print(evaluation)
    report_skipped(data.skipped)


def _print(result: "Evaluation") -> None:
    from comity.evaluation.page import excerpt

    print_table(
        f"{result.comments:,} comments: {result.abusive:,} abusive, "
        f"{result.unsupported:,} unsupported",
        ["", ""],
        [
            ("AUC", result.auc),
            ("Average precision", result.average_precision),
            ("Threshold", result.threshold),
            ("Precision", result.precision),
            ("Recall", result.recall),
            ("Macro F1", result.macro_f1),
            ("Weighted F1", result.weighted_f1),
            ("Calibration error", result.calibration_error),
        ],
    )
    if result.unsupported:
        print("Unsupported comments count as not flagged, and rank as the median comment.\n")
    if result.auc is None:
        print("AUC needs both abusive and harmless comments.\n")
    print_table(
        "Thresholds",
        ["threshold", "flagged", "precision", "recall", "macro F1"],
        map(astuple, result.thresholds),
    )
    print_table(
        "Calibration",
        ["scores", "comments", "mean score", "abusive share"],
        [(f"{row.low:.1f} to {row.high:.1f}", *astuple(row)[2:]) for row in result.calibration],
    )
    for title, worst in [
        ("Flagged, but labelled harmless", result.wrongly_flagged),
        ("Missed, but labelled abusive", result.missed),
    ]:
        if worst:
            rows = [(m.row, m.score, excerpt(m.text)) for m in worst]
            print_table(title, ["row", "score", "comment"], rows)
