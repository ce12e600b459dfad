"""An outcome as tables, and as a page."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from comity.adaptation.outcome import Outcome
from comity.evaluation import page
from comity.evaluation.charts import Line, line_chart
from comity.evaluation.metrics import Confusion, threshold_sweep
from comity.evaluation.page import Table, excerpt, shown

_CURVE_POINTS = 200
_QUALITY, _TRADE = "On comments left out of the fit", "Precision against recall"
_WORDS, _MISTAKES = "Words that count differently here", "Labels that may be mistakes"
_NOTES = {
    _QUALITY: "AUC is the chance that an abusive comment scores above a harmless one. Precision is "
    "the share of flags that are right, and recall the share of abuse that is caught.",
    _TRADE: "A higher threshold makes fewer wrong flags, and misses more abuse.",
    _WORDS: "A shift of +1 means that the word alone nearly triples the odds of abuse.",
    _MISTAKES: "The other labels speak against these. Correct any that are wrong, and adapt again.",
}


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
        ["AUC", shown(before.auc), shown(after.auc)],
        ["Macro-F1", shown(before.macro_f1), shown(after.macro_f1)],
        ["Precision (90% interval)", str(before.precision), str(after.precision)],
        ["Recall (90% interval)", str(before.recall), str(after.recall)],
        ["Threshold", shown(before.threshold), shown(after.threshold)],
    ]
    thresholds = sorted({0.1, 0.3, 0.5, 0.7, 0.9, outcome.threshold})
    sweep = _sweep(outcome, outcome.left_out_scores, thresholds)
    trade = [
        [
            at,
            counts.flagged,
            counts.precision if counts.flagged else None,
            counts.recall,
            "chosen" if at == outcome.threshold else "",
        ]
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
            excerpt(mistake.text),
        ]
        for mistake in outcome.mistakes(most_rows)
    ]
    found = [
        Table(_QUALITY, ["", "Before", "After"], quality),
        Table(_TRADE, ["Threshold", "Flagged", "Precision", "Recall", ""], trade),
        Table(_WORDS, ["More", "Shift", "Less", "Shift"], words),
        Table(_MISTAKES, ["Row", "Label", "Score", "Comment"], mistakes),
    ]
    return [table for table in found if table.rows]


def write_report(path: Path, outcome: Outcome, *, rows: Sequence[int | str] | None = None) -> None:
    """Write one HTML file. It quotes the comments whose labels may be mistakes."""
    parts = [page.paragraph(line) for line in summary(outcome)]
    for table in tables(outcome, most_rows=50, rows=rows):
        charts = [_chart(outcome)] if table.title == _TRADE else []
        parts.append(page.section(table, _NOTES[table.title], *charts))
    page.write_page(path, "Adapting to your labels", parts)


def _chart(outcome: Outcome) -> page.Html:
    lines = []
    for name, scores in (("Before", outcome.starting_scores), ("After", outcome.left_out_scores)):
        scored = scores[outcome.counted & ~np.isnan(scores)]
        cuts = np.unique(np.sort(scored)[:: 1 + len(scored) // _CURVE_POINTS]).tolist()
        points = [counts for counts in _sweep(outcome, scores, cuts) if counts.true_positives]
        lines.append(Line(name, [p.recall for p in points], [p.precision for p in points]))
    after = outcome.after
    lines.append(Line("At the threshold", [after.recall.value], [after.precision.value]))
    return line_chart(
        "Before and after adapting",
        lines,
        x_label="Recall",
        y_label="Precision",
        x_range=(0, 1),
        y_range=(0, 1),
    )


def _sweep(outcome: Outcome, scores: np.ndarray, thresholds: Sequence[float]) -> list[Confusion]:
    return threshold_sweep(outcome.labels[outcome.counted], scores[outcome.counted], thresholds)
