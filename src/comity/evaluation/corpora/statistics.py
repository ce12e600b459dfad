"""Counts, lengths and commonest words of a corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from comity.evaluation.corpora.corpus import CLASS_NAMES, UNLABELLED, UNSPLIT, Corpus
from comity.text import Tokenizer
from comity.text.tokens import Indices

COMMONEST = 20
_CLASSES = {**dict(enumerate(CLASS_NAMES)), UNLABELLED: "unlabelled"}
_BLOCK_COMMENTS = 20_000
_EVEN_BINS, _LONGEST_IN_EVEN_BINS = 20, 100


@dataclass(frozen=True)
class Group:
    """The comments of one split and class. Either may be "all"."""

    split: str
    label: str
    comments: int
    mean_words: float
    median_words: float
    most_words: int


@dataclass(frozen=True)
class Histogram:
    bins: list[str]  # ranges of length in words, such as "8-15"
    comments: dict[str, list[int]]  # by class
    logarithmic: bool  # each bin is twice as wide as the one before


@dataclass(frozen=True)
class Description:
    name: str
    groups: list[Group]
    histogram: Histogram
    words: Counter[str]

    @property
    def commonest(self) -> list[tuple[str, int]]:
        """Links, mentions and numbers, which are each read as one word, are left out."""
        ranked = self.words.most_common(2 * COMMONEST)
        return [(word, count) for word, count in ranked if word[0] != "<"][:COMMONEST]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "comments": self.groups[-1].comments,
            "words": self.words.total(),
            "distinct_words": len(self.words),
            "groups": [asdict(group) for group in self.groups],
            "histogram": asdict(self.histogram),
            "commonest": [{"word": word, "count": count} for word, count in self.commonest],
        }


def describe(corpus: Corpus, tokenizer: Tokenizer) -> Description:
    """Words are those that the network reads, less punctuation and emoji."""
    counts: Counter[str] = Counter()
    by_split: dict[str, dict[str, Indices]] = {}
    for name, split in corpus.splits.items():
        lengths = _count_words(split.texts, tokenizer, counts)
        by_split[name] = {
            label: lengths[split.labels == value]
            for value, label in _CLASSES.items()
            if split.labels is not None and (value != UNLABELLED or UNLABELLED in split.labels)
        }
        by_split[name][UNSPLIT] = lengths
    whole = by_split[UNSPLIT] = {
        label: np.concatenate([split[label] for split in by_split.values() if label in split])
        for label in (*_CLASSES.values(), UNSPLIT)
        if any(label in split for split in by_split.values())
    }
    groups = [
        _group(name, label, lengths)
        for name, split in by_split.items()
        for label, lengths in split.items()
    ]
    shown = {label: whole[label] for label in _CLASSES.values() if label in whole} or whole
    return Description(corpus.name, groups, _histogram(shown), counts)


def _count_words(texts: Sequence[str], tokenizer: Tokenizer, counts: Counter[str]) -> Indices:
    """Add the words of `texts` to `counts`, and return how many each text has."""
    lengths = np.empty(len(texts), np.intp)
    for first in range(0, len(texts), _BLOCK_COMMENTS):
        block = slice(first, first + _BLOCK_COMMENTS)
        tokens = tokenizer.encode(texts[block])
        times = np.bincount(tokens.ids)
        ids, is_word = times.nonzero()[0], np.zeros(len(times), bool)
        is_word[ids] = [any(map(str.isalnum, token)) for token in tokens.spell(ids)]
        ids = is_word.nonzero()[0]
        counts.update(dict(zip(tokens.spell(ids), times[ids].tolist(), strict=True)))
        lengths[block] = tokens.sums(is_word[tokens.ids].astype(np.float32))
    return lengths


def _group(split: str, label: str, lengths: Indices) -> Group:
    if not len(lengths):
        return Group(split, label, 0, np.nan, np.nan, 0)
    mean, median = float(lengths.mean()), float(np.median(lengths))
    return Group(split, label, len(lengths), mean, median, int(lengths.max()))


def _histogram(classes: dict[str, Indices]) -> Histogram:
    longest = max(int(lengths.max(initial=0)) for lengths in classes.values())
    if logarithmic := longest > _LONGEST_IN_EVEN_BINS:
        edges = [0, *(2**power for power in range(1, longest.bit_length() + 1))]
    else:
        step = longest // _EVEN_BINS + 1
        edges = list(range(0, longest + step + 1, step))
    return Histogram(
        [f"{low}-{high - 1}" if high > low + 1 else str(low) for low, high in pairwise(edges)],
        {label: np.histogram(lengths, edges)[0].tolist() for label, lengths in classes.items()},
        logarithmic,
    )
