"""The steps from a folder of corpora to a calibrated model."""

import logging
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from comity.model import Model
from comity.scoring.network import ATTRIBUTES
from comity.text import Tokenizer, Tokens
from comity.text.tokens import Floats
from comity.training.export import to_model
from comity.training.loop import Schedule, choose_device, fit
from comity.training.network import AbuseNetwork, Architecture
from comity.training.pretraining import rewriting, teachers
from comity.training.pretraining.calibration import calibrate
from comity.training.pretraining.corpora import HATE_ONLY, Corpus, read_corpora
from comity.training.pretraining.examples import (
    Examples,
    of_comments,
    of_contrasts,
    of_crops,
)
from comity.training.pretraining.languages import build_guide
from comity.training.pretraining.task import GuidedWords, Pretraining, Weights
from comity.training.pretraining.templates import contrasts, word_lists
from comity.training.pretraining.vocabulary import choose_vocabulary, describe

log = logging.getLogger(__name__)
_COMPONENTS = 128


@dataclass(frozen=True)
class Recipe:
    """The built-in model's settings. The model card says how its own run differed."""

    epochs: int = 13
    seed: int = 0
    vocabulary_size: int = 45_000
    architecture: Architecture = field(
        default_factory=lambda: Architecture(attributes=ATTRIBUTES, hidden=32, dropout=0.15)
    )
    weights: Weights = field(default_factory=Weights)
    learning_rate: float = 8e-3
    weight_decay: float = 0.12
    crop_share: float = 0.3  # of the crops, in each epoch
    contrast_fillings: int = 40  # of each model-written sentence
    contrast_share: float = 0.3


def pretrain(
    folder: Path,
    work: Path,
    recipe: Recipe | None = None,
    *,
    hate_only: Collection[str] = HATE_ONLY,
    device: str = "auto",
) -> Model:
    """Train on the corpora in `folder`. `work` keeps checkpoints and the teachers' answers."""
    recipe = recipe or Recipe()
    where, cache = choose_device(device), work / "cache"
    corpora = read_corpora(folder, hate_only, cache)
    task, sample = prepare(corpora, recipe, cache)
    schedule = Schedule(
        epochs=recipe.epochs,
        patience=None,
        learning_rate=recipe.learning_rate,
        weight_decay=recipe.weight_decay,
        anneal=True,
        clip_norm=1.0,
        seed=recipe.seed,
    )
    fit(task.to(where), task, schedule, checkpoints=work / "checkpoints", title="Pretraining")
    calibrate(task, *_dev(corpora, Tokenizer(sample.vocabulary), natural=True))
    return to_model(task.network, build_guide(sample))


def prepare(corpora: Sequence[Corpus], recipe: Recipe, cache: Path) -> tuple[Pretraining, Tokens]:
    """The untrained network in its task, and the corpora's own comments as tokens."""
    torch.manual_seed(recipe.seed)
    comments = [text for corpus in corpora for text in corpus.train.texts]
    listed = [word for entries in word_lists().values() for e in entries for word in e.split()]
    vocabulary = choose_vocabulary(comments, recipe.vocabulary_size, listed)
    tokenizer = Tokenizer(vocabulary)
    examples = _examples(corpora, recipe)
    tokens = tokenizer.encode(examples.texts)
    log.info(
        "%d texts, %d words, %d in the vocabulary", len(tokens), len(tokens.ids), len(vocabulary)
    )

    network = AbuseNetwork(recipe.architecture, vocabulary)
    words = teachers.cached(teachers.meanings, [describe(word) for word in vocabulary], cache)
    network.words = GuidedWords(_components(words, 256), recipe.architecture.width)
    meanings = [teachers.cached(teachers.meanings, corpus.train.texts, cache) for corpus in corpora]
    task = Pretraining(
        network,
        examples,
        tokens,
        meanings=_components(np.concatenate(meanings), _COMPONENTS),
        offends=_offending_words(corpora, tokenizer, tokens),
        dev=_dev(corpora, tokenizer),
        weights=recipe.weights,
    )
    return task, tokens.take(np.arange(len(comments)))


def _examples(corpora: Sequence[Corpus], recipe: Recipe) -> Examples:
    """The corpora's comments come first, in order."""
    rng = random.Random(recipe.seed)
    own: list[Examples] = []
    for number, corpus in enumerate(corpora):
        own.append(of_comments(corpus, number, sum(len(part.texts) for part in own)))
    comments = Examples.join(own)
    crops = [of_crops(c, part, recipe.crop_share) for c, part in zip(corpora, own, strict=True)]
    written = of_contrasts(contrasts(rng, each=recipe.contrast_fillings), recipe.contrast_share)
    natural = Examples.join([comments, *crops])
    return Examples.join(
        [
            natural,
            rewriting.with_group_added(natural, rng, share=0.3),
            rewriting.with_swearing(natural, rng, len(comments.texts) // 3, share=0.04),
            written,
            rewriting.with_decoys(comments, written, rng, share=0.5),
            rewriting.with_other_groups(comments, rng, share=0.4),
            rewriting.roughened(comments, rng, len(comments.texts) // 3, share=0.2),
            rewriting.roughened(written, rng, len(written.texts) // 3, share=0.15),
        ]
    )


def _components(embeddings: np.ndarray, count: int) -> torch.Tensor:
    """The leading principal components, scaled to a mean variance of one."""
    centred = torch.from_numpy(embeddings).float()
    centred -= centred.mean(dim=0)
    directions = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)[:, :count]
    components = centred @ directions
    return components / components.std()


def _offending_words(corpora: Sequence[Corpus], tokenizer: Tokenizer, tokens: Tokens) -> Floats:
    """For each word, whether it lies in a span that raters marked; NaN where nobody marked any."""
    offends = np.full(len(tokens.ids), np.nan, np.float32)
    first = 0
    for split in (corpus.train for corpus in corpora):
        if "spans" in split.table.column_names:
            marked = zip(split.texts, split.table["spans"].to_pylist(), strict=True)
            for row, (text, spans) in enumerate(marked, first):
                if spans:
                    offends[tokens.bounds[row] : tokens.bounds[row + 1]] = [
                        any(start < b and a < end for start, end in spans)
                        for a, b in tokenizer.offsets(text)
                    ]
        first += len(split.texts)
    return offends


def _dev(
    corpora: Sequence[Corpus], tokenizer: Tokenizer, *, natural: bool = False
) -> tuple[Tokens, Floats]:
    """The dev comments of general-abuse corpora; with `natural`, those drawn at random, if any."""
    splits = [corpus.dev for corpus in corpora if corpus.dev and not corpus.hate_only]
    tokens = tokenizer.encode([text for split in splits for text in split.texts])
    kept = tokens.lengths > 0
    drawn = np.concatenate([split.numbers("natural_sample") == 1 for split in splits])
    rows = (kept & drawn if natural and drawn.any() else kept).nonzero()[0]
    labels = np.concatenate([split.labels for split in splits])
    return tokens.take(rows, max_words=1024), labels[rows]
