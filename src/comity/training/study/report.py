"""The study as tables and as one page."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from comity.evaluation.charts import ranking_chart
from comity.evaluation.corpora.inspection import Inspection
from comity.evaluation.page import Html, Table, heading, paragraph, section, side_by_side
from comity.training.loop import best_epoch
from comity.training.study.results import (
    CHARACTER_GRAMS,
    PAPER_COSTS,
    PAPER_F1,
    PAPER_SIMILARITY,
    TARGET_ALONE,
    TRANSFERS,
    WORD_GRAMS,
    Results,
    fine_tuned,
)
from comity.training.transfer import Transfer
from comity.training.transfer.curves import CURVES_NOTE, corpora_of, curves

TITLE = "Transfer learning for abuse detection: the study of Bleiweiss (2019)"
_MEASURES = ("weighted_f1", "macro_f1", "abusive_f1")


def page_parts(results: Results, inspection: Inspection, transfer: Transfer) -> list[Html]:
    ranking = sorted(((m, round(results.mean(m), 3)) for m in PAPER_F1), key=lambda row: -row[1])
    stages = [results.stages(seed) for seed in range(len(results.seeds))]
    minutes = [sum(r["cpu_seconds"] for h in own.values() for r in h) / 60 for own in stages]
    return [
        section(
            results_table(results),
            "On the target's test split: the mean over seeds, ± the sample standard deviation. "
            "The paper doesn't say how it averages F1; its figures sit near weighted F1. Cost is "
            "the CPU time of all of a method's stages, and the multiple of adaptation's.",
        ),
        paragraph(
            "With shared stages trained once, the seeds took "
            f"{', '.join(f'{m:.1f}' for m in minutes)} CPU minutes."
        ),
        ranking_chart("Weighted F1", ranking, name_chars=32),
        section(
            Table(
                "The paper's conclusions",
                ["The paper says", "Measured here, in weighted F1"],
                _conclusions(results),
            )
        ),
        section(
            Table("Settings", ["Setting", "Here", "In the paper"], _settings(inspection, transfer))
        ),
        *inspection.page_parts(),
        paragraph(f"The paper gets {PAPER_SIMILARITY} from Wikipedia to the tweets."),
        heading("Curves"),
        paragraph(f"A line for each seed. {CURVES_NOTE}"),
        *(side_by_side(*curves(name, [own[name] for own in stages])) for name in stages[0]),
    ]


def results_table(results: Results) -> Table:
    unit = results.mean(TRANSFERS[0], "cpu_seconds")
    rows: list[Sequence[Any]] = []
    for method, paper in PAPER_F1.items():
        seconds = results.mean(method, "cpu_seconds")
        figures = [_figure(results, method, measure) for measure in _MEASURES]
        cost = f"{seconds:,.0f} s, {seconds / max(unit, 1e-9):.2f}×"
        paper_cost = f"{PAPER_COSTS[method]}×" if method in PAPER_COSTS else None
        rows.append([method, f"{paper:.2f}", *figures, cost, paper_cost])
    header = ["Method", "Paper", "Weighted F1", "Macro F1", "Abusive F1", "Cost", "Paper's cost"]
    count = len(results.seeds)
    return Table(f"Results of {count} seed{'s' * (count > 1)}", header, rows)


def summary_table(results: Results) -> Table:
    """The columns that fit a terminal."""
    title, header, rows = results_table(results)
    columns = [header.index(name) for name in ("Method", "Paper", "Weighted F1", "Cost")]
    return Table(
        title, [header[at] for at in columns], [[row[at] for at in columns] for row in rows]
    )


def to_dict(results: Results, inspection: Inspection) -> dict[str, Any]:
    methods = [
        {
            "method": method,
            "paper_f1": paper,
            **{measure: results.mean(method, measure) for measure in (*_MEASURES, "cpu_seconds")},
            "seeds": [asdict(seed[method]) for seed in results.seeds],
        }
        for method, paper in PAPER_F1.items()
    ]
    return {"methods": methods, **inspection.to_dict()}


def _figure(results: Results, method: str, measure: str) -> str:
    mean = f"{results.mean(method, measure):.3f}"
    varies = len(results.seeds) > 1 and method not in (WORD_GRAMS, CHARACTER_GRAMS)
    return f"{mean} ± {results.spread(method, measure):.3f}" if varies else mean


def _conclusions(results: Results) -> list[tuple[str, str]]:
    f1 = results.mean
    best = max(TRANSFERS, key=f1)
    tuned = [f1(fine_tuned(operator)) for operator in TRANSFERS]
    gains = ", ".join(f"{o} {f1(fine_tuned(o)) - f1(o):+.3f}" for o in TRANSFERS)
    kept = [
        history[best_epoch(history) - 1]
        for seed in range(len(results.seeds))
        for history in results.stages(seed).values()
    ]
    gaps = [abs(r[f"{c}_train_f1"] - r[f"{c}_dev_f1"]) for r in kept for c in corpora_of(r)]
    return [
        (
            "Matching is the best operator: near the target alone, and 0.09 above adaptation.",
            f"The best before fine-tuning is {best}, at {f1(best):.3f}. Matching differs from the "
            f"target alone by {f1('matching') - f1(TARGET_ALONE):+.3f}, and from adaptation by "
            f"{f1('matching') - f1('adaptation'):+.3f}.",
        ),
        (
            "Joining two operators gains nothing: the last stage decides.",
            "Adaptation-matching differs from matching by "
            f"{f1('adaptation-matching') - f1('matching'):+.3f}, and matching-adaptation from "
            f"adaptation by {f1('matching-adaptation') - f1('adaptation'):+.3f}.",
        ),
        (
            "Fine-tuning helps adaptation most and matching hardly, and levels the four.",
            f"It changes {gains}. The four end within {max(tuned) - min(tuned):.3f}.",
        ),
        (
            "Train and dev F1 stay within 0.05.",
            f"At the epochs kept, the median gap is {np.median(gaps):.3f} and the widest "
            f"{max(gaps):.3f}.",
        ),
    ]


def _settings(inspection: Inspection, transfer: Transfer) -> list[tuple[str, str, str]]:
    start, (source, target) = transfer.start, inspection.corpora
    architecture = start.architecture
    assert transfer.source is not None
    kind = "from the built-in model" if start.model else "frozen"
    return [
        ("Source", source.name, "Wikipedia Detox personal attacks"),
        ("Target", target.name, "Waseem and Hovy's tweets"),
        ("Word vectors", f"{architecture.width} wide, {kind}", "200 wide, frozen GloVe 6B"),
        ("Cells per direction", str(architecture.cells), "100, going by its count of weights"),
        ("Source clipped at", f"{transfer.source.clip_words} tokens", "70 words"),
        ("Target clipped at", f"{transfer.targets[0].clip_words} tokens", "34 words"),
    ]
