"""Training and measuring every method of the study."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from comity.atomic import replacing
from comity.errors import InputError
from comity.evaluation.corpora.corpus import TEST, Corpus
from comity.evaluation.corpora.glove import WordVectors, vectors_of
from comity.evaluation.corpora.inspection import Inspection, inspect
from comity.evaluation.page import write_page
from comity.files.json_text import to_json
from comity.training.study import report
from comity.training.study.baselines import baselines
from comity.training.study.results import TARGET_ALONE, TRANSFERS, Result, Results, fine_tuned
from comity.training.transfer import Options, Stage, Start, Transfer, plan

log = logging.getLogger(__name__)
REPORT, RESULTS = "report.html", "results.json"


def reproduce(
    start: Start, source: Corpus, target: Corpus, options: Options, *, seeds: int, out: Path
) -> tuple[Results, Inspection]:
    """Run the study, and write the report in the folder `out` anew after each seed.

    Every seed uses the same splits. Stages that have checkpoints in `out` are not trained again.
    """
    if seeds < 1:
        raise InputError(f"The study needs at least one seed, not {seeds}.")
    source, target = source.for_training(), target.for_training()
    transfer = Transfer(start, source, [target])
    out.mkdir(parents=True, exist_ok=True)
    own = WordVectors(list(start.tokenizer.vocabulary), start.table.numpy())
    inspection = inspect([source, target], vectors_of(start.model.network) if start.model else own)
    for results in run_study(transfer, target, options, seeds=seeds, work=out / "checkpoints"):
        write_page(out / REPORT, report.TITLE, report.page_parts(results, inspection, transfer))
        with replacing(out / RESULTS) as new:
            new.write_text(to_json(report.to_dict(results, inspection)) + "\n", "utf-8")
    return results, inspection


def run_study(
    transfer: Transfer, target: Corpus, options: Options, *, seeds: int, work: Path
) -> Iterator[Results]:
    """Yield the results so far after each seed. What has checkpoints in `work` is not retrained."""
    plans = {TARGET_ALONE: plan("target")}
    for operator in TRANSFERS:
        plans |= {operator: plan(operator), fine_tuned(operator): plan(operator, fine_tune=True)}
    fixed = baselines(target)
    finished = []
    for seed in range(seeds):
        results = dict(fixed)
        for method, stages in plans.items():
            results[method] = _measure(transfer, stages, replace(options, seed=seed), work)
            log.info("Seed %d, %s: weighted F1 %.3f", seed, method, results[method].weighted_f1)
        finished.append(results)
        yield Results([*finished])


def _measure(transfer: Transfer, stages: Sequence[Stage], options: Options, work: Path) -> Result:
    learner, runs = transfer.run(stages, options, work=work / f"seed-{options.seed}")
    test = transfer.targets[0].splits[TEST]
    histories = {
        " → ".join(stage.name for stage in stages[:count]): run.history
        for count, run in enumerate(runs, 1)
    }
    seconds = sum(record["cpu_seconds"] for run in runs for record in run.history)
    return Result.of(test.labels, learner.predict(test.tokens) >= 0, seconds, histories)
