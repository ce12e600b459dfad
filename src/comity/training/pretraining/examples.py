"""What the network is asked to say of each training text."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from comity.scoring.network import ATTRIBUTES
from comity.text.tokens import Floats, Indices
from comity.training.pretraining import bias
from comity.training.pretraining.corpora import Corpus
from comity.training.pretraining.templates import Contrast

# The network's own head learns these columns: six from its peaks, one from the whole text.
SCORE, SEVERE, OBSCENE, THREAT, INSULT, IDENTITY, OVERALL = range(7)
# These only shape its pooled features.
TEACHER, GENERAL, HATE, OWN_LABEL = range(7, 11)
TEMPERATURE = 3.0  # TEACHER learns the logit over this, so the order of calm texts counts too.
FRIENDLY_SWEARING = 0.04  # far below the threshold, yet above clean text: some communities object
# dynahate was written to defeat classifiers that go by single words. wikipedia is the one large
# corpus of ordinary discussion, and the one where the teacher is at its best.
_REPEATS = {"dynahate": 1.5, "wikipedia": 1.8}
_HEATED = "wikipedia"  # Swearing on its talk pages is nearly always part of a quarrel.


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    targets: Floats  # [texts, 11] probabilities, NaN where unknown
    corpora: Indices  # whose rules OWN_LABEL follows
    meanings: Indices  # the row of the text's meaning, or -1
    shares: Floats  # how often an epoch includes the text, on average
    written: bias.Mask  # whether it is a contrast sentence

    @classmethod
    def of(
        cls, texts: list[str], targets: Floats, share: float, *, written: bool = False
    ) -> "Examples":
        """Examples that belong to no corpus and have no meaning to learn."""
        count = len(texts)
        shares = np.full(count, share, np.float32)
        return cls(
            texts,
            targets,
            np.zeros(count, np.intp),
            np.full(count, -1),
            shares,
            np.full(count, written),
        )

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        arrays = [np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)[1:]]
        return cls([text for part in parts for text in part.texts], *arrays)

    def rewritten(self, rows: Sequence[int], texts: list[str], share: float) -> "Examples":
        """Other wordings of the given rows, with the same targets."""
        shares = np.full(len(texts), share, np.float32)
        return Examples(
            texts,
            self.targets[rows],
            self.corpora[rows],
            np.full(len(texts), -1),
            shares,
            self.written[rows],
        )


def of_comments(corpus: Corpus, number: int, first_meaning: int) -> Examples:
    """A corpus's training comments, judged by their labels and the teacher together."""
    texts, labels, teacher = corpus.train.texts, corpus.train.labels, corpus.teacher
    targets = _from_teacher(teacher)
    targets[:, OWN_LABEL] = labels
    if corpus.hate_only:
        targets[:, SCORE] = np.where(labels, 0.85 + 0.15 * teacher[:, 0], 0.7 * _aimed(teacher))
    else:
        targets[:, GENERAL] = labels
        targets[:, SCORE] = (labels + teacher[:, 0]) / 2
    for column, name in enumerate(ATTRIBUTES, 1):
        rated = corpus.train.numbers(name)
        targets[:, column] = np.where(
            np.isnan(rated), teacher[:, column], (rated + teacher[:, column]) / 2
        )
    hate = targets[:, HATE] = _hate_labels(corpus)
    known = ~np.isnan(hate)
    targets[known, IDENTITY] = 0.85 * hate[known] + 0.15 * teacher[known, IDENTITY]
    targets[:, OVERALL] = 0.6 * targets[:, SCORE] + 0.4 * teacher[:, 0]
    targets[_only_names_group(texts, teacher) & (labels == 0), SCORE] *= 0.4
    _excuse_swearing(corpus, texts, targets)
    count = len(labels)
    meanings = first_meaning + np.arange(count)
    shares = np.full(count, _REPEATS.get(corpus.name, 1), np.float32)
    return Examples(texts, targets, np.full(count, number), meanings, shares, np.zeros(count, bool))


def of_crops(corpus: Corpus, comments: Examples, share: float) -> Examples:
    """A corpus's crops, judged by the teacher and, the larger they are, by their comment."""
    crops = corpus.crops
    targets = _from_teacher(crops.teacher)
    whole = comments.targets[crops.parents]
    sizes = np.array([len(text) for text in comments.texts])[crops.parents]
    part = np.array([len(text) for text in crops.texts]) / np.maximum(sizes, 1)
    doubted = _only_names_group(crops.texts, crops.teacher)
    for column in (SCORE, IDENTITY):
        own, parent = targets[:, column], whole[:, column]
        # A piece of a harmless comment is seldom abusive, and the teacher misses much hate.
        pull = np.where(own > parent, np.where(doubted, 0.9, 0.5), part**2)
        undecided = (parent - own > 0.4) & (part > 0.3) & (part < 0.8)
        undecided |= doubted & (np.minimum(own, parent) > 0.3) & (part < 0.8)
        targets[:, column] = np.where(undecided, np.nan, own + pull * (parent - own))
    targets[:, OVERALL] = 0.6 * targets[:, SCORE] + 0.4 * crops.teacher[:, 0]
    _excuse_swearing(corpus, crops.texts, targets)
    return Examples.of(crops.texts, targets, share * _REPEATS.get(corpus.name, 1))


def of_contrasts(contrasts: Sequence[Contrast], share: float) -> Examples:
    targets = np.full((len(contrasts), OWN_LABEL + 1), np.nan, np.float32)
    for row, contrast in zip(targets, contrasts, strict=True):
        harmless = FRIENDLY_SWEARING if "obscene" in contrast.attributes else 0.01
        row[SCORE] = 0.97 if contrast.abusive else harmless
        row[OVERALL] = np.nan if "obscene" in contrast.attributes else row[SCORE]
        for column in range(OBSCENE, IDENTITY + 1):
            row[column] = 0.95 if ATTRIBUTES[column - 1] in contrast.attributes else 0.01
    return Examples.of([contrast.text for contrast in contrasts], targets, share, written=True)


def _from_teacher(teacher: Floats) -> Floats:
    targets = np.full((len(teacher), OWN_LABEL + 1), np.nan, np.float32)
    targets[:, : IDENTITY + 1] = teacher
    abusive, harmless = np.power([teacher[:, 0], 1 - teacher[:, 0]], 1 / TEMPERATURE)
    targets[:, TEACHER] = abusive / (abusive + harmless)
    return targets


def _rudeness(teacher: Floats) -> Floats:
    return teacher[:, [OBSCENE, THREAT, INSULT]].max(axis=1)


def _aimed(teacher: Floats) -> Floats:
    """The teacher's toxicity, less what a mere mention of a group may have added to it."""
    return np.minimum(teacher[:, 0], 0.3 + 2 * _rudeness(teacher))


def _only_names_group(texts: Sequence[str], teacher: Floats) -> bias.Mask:
    """Where the teacher may have no other reason for its score."""
    return bias.names_group(texts) & (_rudeness(teacher) < 0.3)


def _excuse_swearing(corpus: Corpus, texts: Sequence[str], targets: Floats) -> None:
    """Public corpora count any swearing as abuse. Lower the score where it is aimed at nobody."""
    if corpus.name == _HEATED:
        return
    rows = np.flatnonzero(bias.swears_at_nobody(texts) & (targets[:, OBSCENE] > 0.2))
    # The teacher finds some insult in any strong swearing, so only a great deal of it counts.
    hostility = np.nanmax(targets[rows][:, [THREAT, INSULT, IDENTITY]] * [2, 1, 2], axis=1)
    hostility += 0.3 * bias.addresses_reader([texts[row] for row in rows.tolist()])
    scores = targets[rows, SCORE]
    targets[rows, SCORE] = np.select(
        [hostility < 0.55, hostility < 0.75],
        [np.minimum(scores, 0.25 + 0.4 * hostility), np.nan],
        scores,
    )


def _hate_labels(corpus: Corpus) -> Floats:
    """1 for an attack on a group, 0 for none, NaN where the corpus doesn't say."""
    split = corpus.train
    if "hate" in split.table.column_names:
        return split.numbers("hate")
    if corpus.hate_only:
        return split.labels
    if "category" in split.table.column_names:
        hateful = np.array([category == "hate" for category in split.table["category"].to_pylist()])
        if hateful.any():
            return np.where(hateful, 1, np.where(split.labels, np.nan, 0)).astype(np.float32)
    return split.numbers("hate")
