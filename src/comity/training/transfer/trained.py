"""From corpora to a trained model, with an account of how it went."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comity.errors import InputError
from comity.evaluation.corpora.corpus import TEST, UNSPLIT, Corpus, Split
from comity.evaluation.metrics import auc, confusion
from comity.evaluation.page import Html, Table, heading, paragraph, section, side_by_side
from comity.files import parse_labels
from comity.model import Model
from comity.text import check_comments
from comity.training.loop import best_epoch
from comity.training.transfer.curves import CURVES_NOTE, curves
from comity.training.transfer.operators import Stage, plan
from comity.training.transfer.run import Options, StageRun, Transfer
from comity.training.transfer.start import Start, from_model

_MEASURES = {
    "comments": "Comments",
    "weighted_f1": "Weighted F1",
    "macro_f1": "Macro F1",
    "f1": "Abusive-class F1",
    "auc": "ROC AUC",
}


@dataclass(frozen=True)
class Trained:
    model: Model
    runs: list[StageRun]
    test: dict[str, float]  # the model on the first target's test split, reading whole comments

    def to_dict(self) -> dict[str, Any]:
        stages = [{"name": run.stage.name, "epochs": run.history} for run in self.runs]
        return {"stages": stages, "test": self.test}

    def tables(self) -> list[Table]:
        """Epochs are numbered through the whole run, as resuming counts them."""
        stages: list[Sequence[Any]] = []
        before = 0
        for run in self.runs:
            best, count = best_epoch(run.history), len(run.history)
            loss = run.history[best - 1]["dev_loss"]
            seconds = round(sum(record["cpu_seconds"] for record in run.history))
            epochs = f"{before + 1} to {before + count}"
            stages.append((run.stage.name, epochs, before + best, loss, seconds))
            before += count
        return [
            Table("Stages", ["Stage", "Epochs", "Epoch kept", "Dev loss", "CPU seconds"], stages),
            Table(
                "The target's test split",
                [*_MEASURES.values()],
                [[self.test[m] for m in _MEASURES]],
            ),
        ]

    def page_parts(self) -> list[Html]:
        parts = [*map(section, self.tables()), heading("Curves"), paragraph(CURVES_NOTE)]
        before = 0
        for run in self.runs:
            parts.append(side_by_side(*curves(run.stage.name, [run.history], before=before)))
            before += len(run.history)
        return parts


def train(
    start: Start,
    source: Corpus | None,
    targets: Sequence[Corpus],
    stages: Sequence[Stage],
    options: Options | None = None,
    *,
    work: Path | None = None,
    resume_epoch: int | None = None,
) -> Trained:
    """Split the corpora where needed, run the stages from `plan`, and test the model."""
    options = options or Options()
    uses_source = any(stage.source for stage in stages)
    source = source.for_training(options.seed) if source and uses_source else None
    targets = [target.for_training(options.seed) for target in targets]
    transfer = Transfer(start, source, targets)
    learner, runs = transfer.run(stages, options, work=work, resume_epoch=resume_epoch)
    model = transfer.model(learner, stages)
    test = targets[0].splits[TEST]
    assert test.labels is not None
    verdicts = model.score_many(test.texts)
    counts = confusion(test.labels, verdicts.flagged)
    figures = {
        "comments": counts.total,
        "weighted_f1": counts.weighted_f1,
        "macro_f1": counts.macro_f1,
        "f1": counts.f1,
        "auc": auc(test.labels, verdicts.scores),
    }
    return Trained(model, runs, figures)


def fine_tune(
    model: Model,
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    operator: str = "target",
    source: Corpus | None = None,
    weights: str | None = None,
    options: Options | None = None,
) -> Model:
    """Train the network of `model` on a community's comments, and return it as a new model.

    A fifth of the comments are held out to stop on, so each class needs five distinct ones. Any
    operator but "target" needs a `source`, and is followed by fine-tuning on the comments. The
    result has a threshold of 0.5, and no head that was adapted on top of `model`.
    """
    options = options or Options()
    stages = plan(operator, fine_tune=operator != "target", weights=weights)
    comments, classes = list(texts), parse_labels(labels)
    check_comments(comments)
    if len(comments) != len(classes):
        raise InputError(f"There are {len(comments):,} comments and {len(classes):,} labels.")
    target = Corpus("The labelled set", {UNSPLIT: Split(comments, classes)})
    transfer = Transfer(
        from_model(model),
        source and source.for_training(options.seed, test=False),
        [target.for_training(options.seed, test=False)],
    )
    return transfer.model(transfer.run(stages, options)[0], stages)
