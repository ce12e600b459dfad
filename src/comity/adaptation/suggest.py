"""Choosing the comments whose labels would teach the most.

Under the prior that adapting uses, a label narrows the doubt about every comment that resembles
its own. Each pick is the one that removes the most doubt from a sample of the pool, given the
picks before it, so a batch is uncertain, typical and varied at once.
"""

from collections.abc import Sequence

import numpy as np

from comity.adaptation.features import Features
from comity.adaptation.sample import Sample
from comity.adaptation.start import Start
from comity.errors import InputError
from comity.scoring.folder import Contents
from comity.scoring.scorer import sigmoid
from comity.text.tokens import Floats, Indices

MAX_COUNT = 2000
_POOL = 100_000
_CANDIDATES = 1000
_SOFTENING = 0.6  # of the logits: abuse that the model has never met hides among low scores
_READINGS_WEIGHT = 0.4  # beside the lexicon, which has more left to learn from each label
_REMEMBERED = 500  # of the labelled comments, so many count as earlier picks


def suggest(contents: Contents, texts: Sequence[str], count: int, skip: Sequence[str]) -> list[int]:
    """The places in `texts` of up to `count` comments, the most useful first."""
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"A batch has 1 to {MAX_COUNT:,} comments, not {count:,}.")
    start, rng = Start(contents), np.random.default_rng(0)
    places = np.sort(rng.permutation(len(texts))[:_POOL])
    sample = Sample.read(start.network, [*skip, *(texts[place] for place in places.tolist())])
    labelled = np.isin(sample.keys, np.concatenate([sample.keys[: len(skip)], start.seen >> 1]))
    usable = sample.firsts & (sample.tokens.lengths > 0)
    doubts = _doubts(start, sample)
    luck = rng.gumbel(size=len(sample))
    candidates = _highest(2 * np.log(doubts) + luck, usable & ~labelled, _CANDIDATES + 2 * count)
    if not candidates.any():
        return []
    chosen = candidates | _highest(luck, usable & labelled, _REMEMBERED)
    sample = sample.where(chosen)
    features = Features(
        start.network, sample.tokens, sample.readings, np.zeros(len(sample), np.float32)
    )
    picks = _pick(features.kernel(_READINGS_WEIGHT), doubts[chosen], candidates[chosen], count)
    return places[sample.places[picks] - len(skip)].tolist()


def _doubts(start: Start, sample: Sample) -> Floats:
    """The variance of each comment's label. A foreign language matters as far as it is common."""
    chances = sigmoid(_SOFTENING * start.logits(sample))
    unread = ~np.isin(sample.languages, start.languages)
    doubts = np.where(unread, 0.25 * unread.sum() / max(len(sample), 1), chances * (1 - chances))
    return (doubts + 1e-6).astype(np.float32)


def _highest(values: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    rows = among.nonzero()[0]
    mask = np.zeros(len(values), bool)
    mask[rows[np.argsort(-values[rows])[:count]]] = True
    return mask


def _pick(kernel: Floats, doubts: Floats, free: np.ndarray, count: int) -> Indices:
    """Greedy picks among the `free` rows. The other rows have their labels already."""
    known = kernel[np.ix_(~free, ~free)] + np.diag(1 / np.maximum(doubts[~free], 0.1))
    across = kernel[np.ix_(~free, free)]
    covariance = kernel[np.ix_(free, free)] - across.T @ np.linalg.solve(known, across)
    doubts = doubts[free]
    picks: list[int] = []
    # reach[i] is the sum over j of covariance[i, j] squared; a pick changes it by two products.
    reach = np.einsum("ij,ij->i", covariance, covariance)
    variances = covariance.diagonal().copy()
    explained = np.zeros((min(count, len(doubts)), len(doubts)), np.float32)
    for turn in range(len(explained)):
        gains = reach / (variances + 1 / doubts)
        gains[picks] = -np.inf
        picks.append(best := int(gains.argmax()))
        column = covariance[best] - explained[:turn, best] @ explained[:turn]
        column /= np.sqrt(variances[best] + 1 / doubts[best])
        product = covariance @ column - (explained[:turn] @ column) @ explained[:turn]
        reach += column * (column * (column @ column) - 2 * product)
        variances -= column**2
        explained[turn] = column
    return free.nonzero()[0][picks]
