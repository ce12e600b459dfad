"""An outcome as tables, and as a page."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from comity.adaptation.outcome import Outcome
from comity.evaluation import page
from comity.evaluation.charts import Line, line_chart
from comity.evaluation.metrics import Confusion, threshold_sweep

_EXCERPT_CHARS = 200


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


def summary(outcome: Outcome) -> list[str]:
    """What was given, what was done, and any warnings."""
    lines = [f"{len(outcome.labels):,} labelled comments, {outcome.labels.sum():,} abusive."]
    if outcome.classes:
        sides = {True: "abusive", False: "harmless"}
        named = (f"{name} ({sides[abusive]})" for name, abusive in outcome.classes.items())
        lines.append(f"Classes: {', '.join(named)}.")
    return [*lines, outcome.reason, *outcome.notes]


def tables(
    outcome: Outcome, *, most_rows: int, rows: Sequence[int | str] | None = None
) -> list[Table]:
    """The tables that have anything in them. `rows` numbers the comments as their file does."""
    before, after = outcome.before, outcome.after
    quality = [
        ["AUC", _figure(before.auc), _figure(after.auc)],
        ["Macro-F1", _figure(before.macro_f1), _figure(after.macro_f1)],
        ["Precision (90% interval)", str(before.precision), str(after.precision)],
        ["Recall (90% interval)", str(before.recall), str(after.recall)],
        ["Threshold", _figure(before.threshold), _figure(after.threshold)],
    ]
    thresholds = sorted({0.1, 0.3, 0.5, 0.7, 0.9, outcome.threshold})
    sweep = _sweep(outcome, outcome.left_out_scores, thresholds)
    trade = [
        [at, counts.flagged, counts.precision if counts.flagged else None, counts.recall]
        for at, counts in zip(thresholds, sweep, strict=True)
    ]
    more = [pair for pair in outcome.words if pair[1] > 0][:most_rows]
    less = [pair for pair in reversed(outcome.words) if pair[1] < 0][:most_rows]
    words = [[*up, *down] for up, down in zip_longest(more, less, fillvalue=("", None))]
    mistakes = [
        [
            rows[mistake.index] if rows else mistake.index + 1,
            "abusive" if mistake.abusive else "harmless",
            mistake.score,
            mistake.text[:_EXCERPT_CHARS] + "…" * (len(mistake.text) > _EXCERPT_CHARS),
        ]
        for mistake in outcome.mistakes(most_rows)
    ]
    found = [
        Table("On comments left out of the fit", ["", "Before", "After"], quality),
        Table("Precision against recall", ["Threshold", "Flagged", "Precision", "Recall"], trade),
        Table("Words that count differently here", ["More", "Shift", "Less", "Shift"], words),
        Table("Labels that may be mistakes", ["Row", "Label", "Score", "Comment"], mistakes),
    ]
    return [table for table in found if table.rows]


def write_report(path: Path, outcome: Outcome, *, rows: Sequence[int | str] | None = None) -> None:
    """Write one HTML file. It quotes the comments whose labels may be mistakes."""

    def parts() -> Iterator[page.Html]:
        yield from map(page.paragraph, summary(outcome))
        for table in tables(outcome, most_rows=50, rows=rows):
            yield page.heading(table.title)
            chart = [_chart(outcome)] if "Recall" in table.header else []
            yield page.side_by_side(*chart, page.table(table.header, table.rows))

    page.write_page(path, "Adapting to your labels", parts())


def _chart(outcome: Outcome) -> page.Html:
    lines = []
    for name, scores in (("Before", outcome.starting_scores), ("After", outcome.left_out_scores)):
        scored = scores[outcome.counted & ~np.isnan(scores)]
        cuts: Any = (
            np.quantile(scored, np.linspace(0, 1, 200), method="lower") if len(scored) else []
        )
        points = [counts for counts in _sweep(outcome, scores, list(cuts)) if counts.true_positives]
        lines.append(Line(name, [p.recall for p in points], [p.precision for p in points]))
    after = outcome.after
    lines.append(Line("At the threshold", [after.recall.value], [after.precision.value]))
    return line_chart(
        "Precision against recall",
        lines,
        x_label="Recall: the share of abuse that is caught",
        y_label="Precision: the share of flags that are right",
        x_range=(0, 1),
        y_range=(0, 1),
    )


def _sweep(outcome: Outcome, scores: np.ndarray, thresholds: Sequence[float]) -> list[Confusion]:
    return threshold_sweep(outcome.labels[outcome.counted], scores[outcome.counted], thresholds)


def _figure(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.3f}"
