"""A community's own judgement: a linear head on the network's readings, and a lexicon."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity.scoring.folder import Contents, pack_arrays, unpack_arrays
from comity.scoring.network import Network, Readings
from comity.scoring.scorer import Probabilities, sigmoid
from comity.text import GRAM_BUCKETS, Grams, Tokens
from comity.text.tokens import Floats, Indices

HEAD = "head.npz"
NEW_WORD_BUCKETS = 1 << 15
PAIR_BUCKETS = 1 << 16
MAX_LOGIT = 20.0
_SHORT_COMMENT_WORDS = 4.0
_BELOW_FLOOR_SLOPE = 1.0
_STRETCH_MARGIN = 0.25


class Weights(NamedTuple):
    """Each array ends in a column for abuse, and then one for each of the community's classes.

    Words are known by their place in the vocabulary or by a hash, so no text is stored.
    """

    bias: Floats
    readings: Floats  # for the network's logits, then its features
    words: Floats  # by word code; a known word's row includes its n-grams and its vector
    grams: Floats  # for the n-grams of words outside the vocabulary
    pairs: Floats  # for neighbouring words

    @classmethod
    def neutral(cls, network: Network) -> "Weights":
        """The weights that repeat the network's own logit."""
        weights = cls(*(np.zeros((*shape, 1), np.float32) for shape in _shapes(network)))
        weights.readings[0] = 1
        return weights


class Terms:
    """What the lexicon sees of some comments. A word or pair counts once in a comment."""

    def __init__(self, tokens: Tokens) -> None:
        self.owners = np.repeat(np.arange(len(tokens)), tokens.lengths)
        self.codes = word_codes(tokens, tokens.ids)
        before = np.empty_like(self.codes)
        before[1:] = self.codes[:-1]
        before[tokens.bounds[:-1][tokens.lengths > 0]] = -1
        self.pairs = ((before * 0x2545F491 + self.codes) * 0x9E3779B1 >> 16) % PAIR_BUCKETS
        self.word_rows, self.words = _distinct(self.owners, tokens.ids)
        self.pair_rows, self.distinct_pairs = _distinct(self.owners, self.pairs)
        counts = np.bincount(self.word_rows, minlength=len(tokens))
        self.scales = (counts + _SHORT_COMMENT_WORDS) ** -0.5


def word_codes(tokens: Tokens, ids: Indices) -> Indices:
    """Numbers that are the same in any batch: a place in the vocabulary, or a hash beyond it."""
    known = len(tokens.vocabulary)
    if not tokens.new_words:
        return ids
    grams = tokens.new_grams
    hashes = np.add.reduceat(grams.buckets, grams.starts) % NEW_WORD_BUCKETS
    codes, new = ids.copy(), ids >= known
    codes[new] = known + hashes[ids[new] - known]
    return codes


def spelling_rows(table: Floats, grams: Grams) -> Floats:
    """For each word, its n-grams' rows summed and scaled so that long words weigh no more."""
    sums = np.add.reduceat(table.take(grams.buckets, axis=0), grams.starts, dtype=np.float32)
    return sums / np.sqrt(grams.counts, dtype=np.float32)[:, None]  # type: ignore[no-any-return]


def reading_columns(readings: Readings) -> Floats:
    return np.concatenate([np.maximum(readings.logits, -MAX_LOGIT), readings.features], axis=1)


def below_floor(network_logits: Floats, floor: float) -> Floats:
    """What a logit loses where the network finds a comment milder than any that was labelled.

    Moderators mostly label what was flagged, which says little about ordinary traffic.
    """
    return _BELOW_FLOOR_SLOPE * np.minimum(np.maximum(network_logits, -MAX_LOGIT) - floor, 0)


@dataclass(frozen=True)
class LinearHead:
    network: Network
    weights: Weights
    class_names: tuple[str, ...]
    abusive_classes: tuple[str, ...]
    floor: float  # the network's logit for the mildest of the labelled comments
    usual_words: int  # the length of a typical abusive comment
    most_words: int  # a longer comment is unlike those labelled, and is judged by its worst stretch

    @classmethod
    def unpack(cls, network: Network, contents: Contents) -> "LinearHead":
        settings = contents.settings["head"]
        weights = Weights(**unpack_arrays(contents.files[HEAD]))
        columns = 1 + len(settings["class_names"])
        for array, shape in zip(weights, _shapes(network), strict=True):
            if array.shape != (*shape, columns) or not np.isfinite(array).all():
                raise ValueError(f"{HEAD} doesn't fit the network")
        names = (tuple(settings[key]) for key in ("class_names", "abusive_classes"))
        lengths = int(settings["usual_words"]), int(settings["most_words"])
        return cls(network, weights, next(names), next(names), float(settings["floor"]), *lengths)

    def pack(self) -> Contents:
        arrays: dict[str, NDArray[Any]] = self.weights._asdict()
        arrays |= {name: arrays[name].astype(np.float16) for name in ("words", "grams", "pairs")}
        settings = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        return Contents({"head": settings}, {HEAD: pack_arrays(arrays)})

    def judge(self, tokens: Tokens, readings: Readings) -> Probabilities:
        """For each comment, the probability of abuse and then of each class."""
        logits = self._floored_logits(tokens, readings)
        long = (tokens.lengths > self.most_words).nonzero()[0]
        if len(long):
            logits[long] = self._worst_stretches(tokens.take(long))
        rows = sigmoid(logits)
        rows[tokens.lengths == 0, 0] = 0
        if self.class_names:
            # A class's column says how likely it is among the classes on its own side.
            abusive = np.isin(self.class_names, self.abusive_classes)
            shares = rows[:, 1:] + 1e-9
            for side, total in ((abusive, rows[:, :1]), (~abusive, 1 - rows[:, :1])):
                shares[:, side] *= total / shares[:, side].sum(axis=1, keepdims=True)
            rows[:, 1:] = shares
        return rows

    def logits(self, tokens: Tokens, readings: Readings) -> Floats:
        """[comments, columns]: the part of the judgement that is linear in the weights."""
        weights, terms = self.weights, Terms(tokens)
        logits = reading_columns(readings) @ weights.readings + weights.bias
        words = self._word_rows(tokens, terms.words)
        pairs = weights.pairs.take(terms.distinct_pairs, axis=0)
        for column in range(logits.shape[1]):
            logits[:, column] += terms.scales * (
                np.bincount(terms.word_rows, words[:, column], len(tokens))
                + np.bincount(terms.pair_rows, pairs[:, column], len(tokens))
            )
        return logits

    def word_shifts(self, tokens: Tokens) -> Floats:
        """For each of `tokens.ids`, what it adds to the logit of a short comment."""
        return self._word_rows(tokens, tokens.ids)[:, 0] / np.float32(_SHORT_COMMENT_WORDS**0.5)

    def _word_rows(self, tokens: Tokens, ids: Indices) -> Floats:
        rows = self.weights.words.take(word_codes(tokens, ids), axis=0).astype(np.float32)
        if tokens.new_words:
            places = ids - len(tokens.vocabulary)
            new = places >= 0
            rows[new] += spelling_rows(self.weights.grams, tokens.new_grams)[places[new]]
        return rows

    def _floored_logits(self, tokens: Tokens, readings: Readings) -> Floats:
        logits = self.logits(tokens, readings)
        logits[:, 0] += below_floor(readings.logits[:, 0], self.floor)
        return logits

    def _worst_stretches(self, tokens: Tokens) -> Floats:
        """Judge the words around the network's peak and the lexicon's as comments of their own."""
        size = self.usual_words
        shifts = np.convolve(self.word_shifts(tokens), np.hanning(9))[4:-4]
        peaks = [
            _peaks(tokens, values) for values in (self.network.word_logits(tokens)[:, 0], shifts)
        ]
        starts = np.clip(np.stack(peaks) - size // 2, tokens.bounds[:-1], tokens.bounds[1:] - size)
        stretches = tokens.stretches(starts.ravel(), np.full(starts.size, size))
        logits = self._floored_logits(stretches, self.network.read(stretches, features=True))
        logits = logits.reshape(len(starts), len(tokens), -1)
        worst = logits[logits[..., 0].argmax(axis=0), np.arange(len(tokens))]
        worst[:, 0] -= _STRETCH_MARGIN
        return worst


def _shapes(network: Network) -> list[tuple[int, ...]]:
    readings = 1 + len(network.attribute_names) + network.feature_count
    words = len(network.tokenizer.vocabulary) + NEW_WORD_BUCKETS
    return [(), (readings,), (words,), (GRAM_BUCKETS,), (PAIR_BUCKETS,)]


def _distinct(rows: Indices, values: Indices) -> tuple[Indices, Indices]:
    keys = np.sort(rows << 32 | values)
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    keys = keys[first]
    return keys >> 32, keys & 0xFFFFFFFF


def _peaks(tokens: Tokens, values: NDArray[Any]) -> Indices:
    """For each comment, the place in `tokens.ids` of its highest value."""
    highest = np.repeat(np.maximum.reduceat(values, tokens.bounds[:-1]), tokens.lengths)
    places = (values == highest).nonzero()[0]
    return places[np.searchsorted(places, tokens.bounds[:-1])]
