"""Adapting with a fine-tuned network under the head and the lexicon.

A network is sure of the comments that it was trained on, so a head fitted to those readings would
trust it too far. Each comment is therefore read by a network that was tuned on the other folds.
All of them start from the same weights and stay close, so the head also fits the last one, which
is tuned on every comment.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from comity.adaptation.adapt import adapt
from comity.adaptation.decisions import Decisions, deal_folds
from comity.adaptation.outcome import Outcome
from comity.adaptation.sample import Sample
from comity.adaptation.start import SEEN, Start
from comity.adaptation.thresholds import Aim
from comity.evaluation.corpora.corpus import DEV, TRAIN
from comity.model import Model
from comity.scoring.folder import Contents
from comity.text.tokens import Indices
from comity.training.export import to_model
from comity.training.loop import Schedule, choose_device, fit
from comity.training.transfer.encoded import Encoded, Rows
from comity.training.transfer.learner import Learner, StageTask
from comity.training.transfer.start import from_model, known_words

MIN_COMMENTS = 1000
WINNING_MARGIN = 0.001  # in AUC; a smaller lead is noise
SCHEDULE = Schedule(epochs=1, patience=None, learning_rate=7e-3, anneal=True, clip_norm=1.0)
_BATCH_SIZE, _FOLDS = 64, 3


def adapt_deeply(
    model: Model,
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    positive: Any = None,
    precision: float | None = None,
    recall: float | None = None,
) -> tuple[Model, Outcome]:
    """`Model.adapt_with_outcome`, on a fine-tuned network if that does better on left-out rows."""
    aim, decisions = Aim(precision, recall), Decisions.read(texts, labels, positive, None)
    sample = Sample.read(model.network, decisions.texts, decisions.abusive)
    contents, plain = adapt(model.contents, decisions, aim, sample)

    def without_tuning(why: str) -> tuple[Model, Outcome]:
        return Model(contents), replace(plain, notes=[*plain.notes, why])

    given = Start(model.contents)
    if len(given.seen) and not given.is_superseded_by(sample.keys):
        return without_tuning(
            "The network is not fine-tuned, as that would undo what the starting model learned "
            "from other labels. Start from the built-in model, with all of your labels."
        )
    if plain.counted.sum() < MIN_COMMENTS:
        return without_tuning(f"The network is not fine-tuned: that takes {MIN_COMMENTS:,} labels.")

    start = Model(given.without_head().contents)
    folds = deal_folds(sample.keys, sample.abusive, _FOLDS)
    for fold in range(_FOLDS):
        network = _tuned(start, sample, (plain.counted & (folds != fold)).nonzero()[0]).network
        rows = (folds == fold).nonzero()[0]
        left_out = network.read(sample.tokens.take(rows), features=True)
        sample.readings.logits[rows], sample.readings.features[rows] = left_out
    tuned = _tuned(start, sample, plain.counted.nonzero()[0])
    deep_contents, deep = adapt(tuned.contents, decisions, aim, sample)
    figures = f"AUC {deep.after.auc:.4f} against {plain.after.auc:.4f} without it"
    if not deep.after.auc > plain.after.auc + WINNING_MARGIN:
        return without_tuning(f"Fine-tuning the network didn't win ({figures}), and is left out.")
    settings = {**deep_contents.settings, "fine_tuned": True}
    files = {**deep_contents.files, SEEN: np.unique(sample.fingerprints).astype("<u4").tobytes()}
    return Model(Contents(settings, files)), replace(
        deep,
        change="adapted",
        reason=f"The model is adapted, on a fine-tuned network: {figures}.",
        starting_scores=plain.starting_scores,
        starting_threshold=plain.starting_threshold,
    )


def _tuned(model: Model, sample: Sample, rows: Indices) -> Model:
    """The fine-tuning operator for a fixed number of epochs, so that no label is held back."""
    start, device = from_model(model), choose_device()
    most_words = start.architecture.passage_words
    train = Rows(
        sample.tokens.take(rows, max_words=most_words), sample.abusive[rows].astype(np.float32)
    )
    corpus = Encoded("target", 0, {TRAIN: train, DEV: train.take(np.arange(1))}, most_words)
    shifted = known_words([train.tokens.ids], start)
    learner = Learner(start.network(0, shifted), 1).to(device)
    learner.choose_weights("all")
    anchor = start.network(0, shifted[:0]).to(device).eval()
    task = StageTask(learner, [corpus], [1.0], batch_size=_BATCH_SIZE, anchor=anchor)
    fit(learner, task, SCHEDULE, title="Fine-tuning")
    return to_model(learner.network, model.network.languages, languages=model.languages)
