"""Running an operator's stages, and making a model of the result."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from comity.errors import InputError
from comity.evaluation.corpora.corpus import TRAIN, Corpus
from comity.model import Model, load
from comity.scoring.language import ENGLISH
from comity.training.export import to_model
from comity.training.loop import Record, Schedule, choose_device, finished, fit, saved_history
from comity.training.transfer.encoded import Encoded, encode
from comity.training.transfer.languages import guide_for, languages_of
from comity.training.transfer.learner import Learner, StageTask
from comity.training.transfer.operators import Stage
from comity.training.transfer.start import Start, known_words

_MOST_WORDS = 1000  # of a comment in training, which bounds a batch's memory


@dataclass(frozen=True)
class Options:
    """What is left as None is the paper's setting for the paper's model, and ours for the other."""

    epochs: int = 30  # at most, in each stage
    batch_size: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        choose_device(self.device)
        if self.epochs < 1 or (self.batch_size is not None and self.batch_size < 1):
            raise InputError("The number of epochs and the batch size are at least 1.")
        if self.learning_rate is not None and not 0 < self.learning_rate <= 1:
            raise InputError(f"A learning rate is above 0 and at most 1, not {self.learning_rate}.")


@dataclass(frozen=True)
class StageRun:
    stage: Stage
    history: list[Record]


class Transfer:
    """A start and its corpora, ready for any number of runs.

    The corpora come from `Corpus.for_training`. The first target is the one that the model scores.
    """

    def __init__(self, start: Start, source: Corpus | None, targets: Sequence[Corpus]) -> None:
        if not targets:
            raise InputError("Training needs a target corpus.")
        corpora = [*targets, source] if source else targets
        self.start = start.with_words_of(text for c in corpora for text in c.splits[TRAIN].texts)
        tokenizer = self.start.tokenizer
        most = min(_MOST_WORDS, start.architecture.passage_words)
        self.source = encode(source, tokenizer, target=None, most_words=most) if source else None
        self.targets = [
            encode(corpus, tokenizer, target=number, most_words=most)
            for number, corpus in enumerate(targets)
        ]

    def run(
        self,
        stages: Sequence[Stage],
        options: Options,
        *,
        work: Path | None = None,
        resume_epoch: int | None = None,
    ) -> tuple[Learner, list[StageRun]]:
        """Train a new network through `stages`.

        Each stage keeps checkpoints in `work`, named for all that it depends on. So a stopped run
        goes on where it was, and operators that begin alike train their common stages once.
        `resume_epoch` goes back to the end of that epoch, counted through all the stages.
        """
        device = choose_device(options.device)
        paper = self.start.is_paper
        weights = [stage.weights or ("lstm" if paper else "all") for stage in stages]
        if self.source is None and any(stage.source for stage in stages):
            raise InputError("This operator needs a source corpus. Name one with --source.")
        # Frozen vectors get shifts only for the stages that train them.
        taught = self._corpora([s for s, own in zip(stages, weights, strict=True) if own == "all"])
        shifted = known_words([corpus.splits[TRAIN].tokens.ids for corpus in taught], self.start)
        learner = Learner(self.start.network(options.seed, shifted), len(self.targets)).to(device)
        anchor = None if paper else self.start.network(0, shifted[:0]).to(device).eval()
        schedule = Schedule(
            epochs=options.epochs, learning_rate=options.learning_rate or (1e-3 if paper else 2e-3)
        )
        runs: list[StageRun] = []
        for number, stage in enumerate(stages):
            learner.choose_weights(weights[number])
            if not any(earlier.target_p for earlier in stages[:number]):
                learner.copy_head()
            corpora = self._corpora([stage])
            task = StageTask(
                learner,
                corpora,
                [1.0 if corpus is self.source else stage.target_p for corpus in corpora],
                batch_size=options.batch_size or (128 if paper else 64),
                anchor=anchor,
            )
            schedule = replace(schedule, seed=options.seed * 1000 + number)
            key = repr((task.fingerprint, schedule.seed, schedule.learning_rate)).encode()
            folder = work and work / f"{stage.name}-{hashlib.sha256(key).hexdigest()[:12]}"
            resume_at = _resume_at(resume_epoch, runs, folder, schedule, number == len(stages) - 1)
            history = fit(
                learner,
                task,
                schedule,
                checkpoints=folder,
                resume_epoch=resume_at,
                title=stage.name,
            )
            runs.append(StageRun(stage, history))
        return learner, runs

    def model(self, learner: Learner, stages: Sequence[Stage]) -> Model:
        """The model that scores as the first target's head does."""
        guide = guide_for(self.start.tokenizer.vocabulary, self.start.model or load())
        seen = [corpus.splits[TRAIN].tokens for corpus in self._corpora(stages)]
        languages = languages_of(seen, guide) | self.start.languages
        return to_model(learner.network, guide, languages=sorted(languages or {ENGLISH}))

    def _corpora(self, stages: Sequence[Stage]) -> list[Encoded]:
        targets = self.targets if any(stage.target_p for stage in stages) else []
        uses_source = any(stage.source for stage in stages)
        return [self.source, *targets] if self.source and uses_source else targets


def work_folder(out: Path, work: Path | None = None) -> Path:
    """Where the checkpoints of a model saved in `out` go: `work`, or else beside the model."""
    whole = out.resolve()
    if work is not None and work.resolve().is_relative_to(whole):
        raise InputError(
            f"{work}: a model folder holds only the model. Keep checkpoints elsewhere."
        )
    return work or whole.with_name(f"{whole.name}.work")


def _resume_at(
    epoch: int | None, done: Sequence[StageRun], folder: Path | None, schedule: Schedule, last: bool
) -> int | None:
    """Where the next stage resumes, given an epoch that is counted through the whole run."""
    if epoch is None:
        return None
    before = sum(len(run.history) for run in done)
    saved = saved_history(folder, schedule)
    if epoch > before + len(saved) and (last or not finished(saved, schedule)):
        raise InputError(
            f"Can't resume at epoch {epoch}: there are checkpoints of {before + len(saved)} "
            "epochs for these files and options."
        )
    return min(max(epoch - before, 0), len(saved))
