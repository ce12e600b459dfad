"""How near one corpus's words lie to another's, as Bleiweiss (2019) measures it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from comity.errors import InputError
from comity.evaluation.corpora.glove import WordVectors
from comity.text.tokens import Floats, Indices

METRICS = ("cosine", "euclidean")
_BLOCK_WORDS = 1024


@dataclass(frozen=True)
class Similarity:
    """The mean, over the source's words, of the highest cosine or the least Euclidean distance."""

    metric: str
    distinct_words: float  # a repeated word counts once
    all_words: float  # a repeated word counts each time
    source_known: float  # the share of its running words that have a vector
    target_known: float


def check_metric(metric: str) -> None:
    if metric not in METRICS:
        raise InputError(f"There is no metric '{metric}'. Use {' or '.join(METRICS)}.")


def similarity(
    source: Counter[str], target: Counter[str], vectors: WordVectors, *, metric: str = "cosine"
) -> Similarity:
    """Compare two corpora's word counts. Unknown words are left out; with none left it is NaN."""
    check_metric(metric)
    ids, counts = _known(source, vectors)
    target_ids, target_counts = _known(target, vectors)
    known = [
        int(own.sum()) / max(words.total(), 1)
        for own, words in [(counts, source), (target_counts, target)]
    ]
    if not (len(ids) and len(target_ids)):
        return Similarity(metric, np.nan, np.nan, *known)
    ours, theirs = vectors.table[ids], vectors.table[target_ids]
    if metric == "cosine":  # Among unit vectors, the nearest has the highest cosine.
        ours, theirs = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in (ours, theirs))
    distances = np.zeros(len(ids))
    missing = ~np.isin(ids, target_ids)
    distances[missing] = _least_distances(ours[missing], theirs)
    values = 1 - distances**2 / 2 if metric == "cosine" else distances
    return Similarity(
        metric, float(values.mean()), float(np.average(values, weights=counts)), *known
    )


def _known(words: Counter[str], vectors: WordVectors) -> tuple[Indices, Indices]:
    """The rows of the words that have a vector other than zero, and their counts."""
    counts = np.array([words.get(word, 0) for word in vectors.words], np.intp)
    ids = counts.nonzero()[0]
    ids = ids[vectors.table[ids].any(axis=1)]
    return ids, counts[ids]


def _least_distances(ours: Floats, theirs: Floats) -> NDArray[np.float64]:
    """For each of `ours`, the distance to the nearest of `theirs`, found block against block."""
    least = np.full(len(ours), np.inf)
    for first in range(0, len(theirs), _BLOCK_WORDS):
        others = theirs[first : first + _BLOCK_WORDS]
        halves = np.square(others).sum(axis=1) / 2
        for start in range(0, len(ours), _BLOCK_WORDS):
            block = slice(start, start + _BLOCK_WORDS)
            nearest = others[(ours[block] @ others.T - halves).argmax(axis=1)]
            least[block] = np.minimum(least[block], np.linalg.norm(ours[block] - nearest, axis=1))
    return least
