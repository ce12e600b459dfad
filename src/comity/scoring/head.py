"""A community's own judgement: a linear head on the network's readings, and a lexicon."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from comity.scoring.folder import Contents, pack_arrays, unpack_arrays
from comity.scoring.lexicon import PAIR_BUCKETS, table_size, term_rows, term_weights, terms_of
from comity.scoring.network import Network, Readings
from comity.scoring.scorer import Probabilities, sigmoid
from comity.text import Tokens
from comity.text.tokens import Floats, Indices

HEAD = "head.npz"
MAX_LOGIT = 20.0
_ALONE = np.float32(0.6)
# Chosen on the dev splits of the five English targets.
_SHORT_WORDS, _SUSPECTS, _FADING = 6, 2, 8
_MARGIN_WORDS, _MARGINS = (500, 5000), (0.5, 1.0)


class Weights(NamedTuple):
    """Each array ends in a column for abuse, and then one for each of the community's classes."""

    bias: Floats
    readings: Floats  # for the network's logits, then its features
    lexicon: Floats

    @classmethod
    def neutral(cls, network: Network) -> "Weights":
        """The weights that repeat the network's own logit."""
        weights = cls(*(np.zeros((*shape, 1), np.float32) for shape in _shapes(network)))
        weights.readings[0] = 1
        return weights


def reading_columns(readings: Readings) -> Floats:
    return np.concatenate([np.maximum(readings.logits, -MAX_LOGIT), readings.features], axis=1)


@dataclass(frozen=True)
class LinearHead:
    network: Network
    weights: Weights
    class_names: tuple[str, ...]
    abusive_classes: tuple[str, ...]
    floor: float  # the network's logit for the mildest of the labelled comments
    usual_words: int  # the length of a typical abusive comment, and so of a stretch's context
    most_words: int  # a longer comment is unlike those labelled, and is judged by its worst stretch
    ceiling: float = MAX_LOGIT  # the most that a logit can be just below the floor
    approved: tuple[float, ...] = ()  # the network's logits that no approved comment went beyond
    bar: float = -MAX_LOGIT  # the least logit for a comment that does, if the network flags it

    @classmethod
    def unpack(cls, network: Network, contents: Contents) -> "LinearHead":
        settings = contents.settings["head"]
        weights = Weights(**unpack_arrays(contents.files[HEAD]))
        columns = 1 + len(settings["class_names"])
        for array, shape in zip(weights, _shapes(network), strict=True):
            if array.shape != (*shape, columns) or not np.isfinite(array).all():
                raise ValueError(f"{HEAD} doesn't fit the network")
        approved = tuple(map(float, settings.get("approved", ())))
        if len(approved) not in (0, 1 + len(network.attribute_names)):
            raise ValueError("the head's settings don't fit the network")
        return cls(
            network,
            weights,
            tuple(settings["class_names"]),
            tuple(settings["abusive_classes"]),
            float(settings["floor"]),
            int(settings["usual_words"]),
            int(settings["most_words"]),
            float(settings["ceiling"]),
            approved,
            float(settings.get("bar", -MAX_LOGIT)),
        )

    def pack(self) -> Contents:
        arrays = {**self.weights._asdict(), "lexicon": self.weights.lexicon.astype(np.float16)}
        settings = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        return Contents({"head": settings}, {HEAD: pack_arrays(arrays)})

    def judge(self, tokens: Tokens, readings: Readings) -> Probabilities:
        """For each comment, the probability of abuse and then of each class."""
        logits = self._floored_logits(tokens, readings)
        if len(tokens.ids) > self.most_words:
            long = (tokens.lengths > self.most_words).nonzero()[0]
            if len(long):
                # The reading of the whole fades out, so that one more word makes no jump.
                kept = (self.most_words / tokens.lengths[long, None]) ** _FADING
                worst = self._worst_stretches(tokens.take(long))
                logits[long] = kept * logits[long] + (1 - kept) * worst
        if self.approved:
            # Labels say nothing of abuse that is worse than all they allow.
            excess = (readings.logits - self.approved).max(axis=1)
            beyond = np.minimum(excess, readings.logits[:, 0]) > 0
            np.maximum(logits[:, 0], self.bar + excess, out=logits[:, 0], where=beyond)
        rows = sigmoid(logits)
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
        bias, by_reading, lexicon = self.weights
        terms = terms_of(tokens)
        logits = terms.sums(term_rows(lexicon, tokens, terms.ids))
        logits *= term_weights(terms.lengths)[:, None]
        logits += reading_columns(readings) @ by_reading + bias
        return logits

    def word_shifts(self, tokens: Tokens) -> Floats:
        """For each of `tokens.ids`, about what it adds to the logit of a comment of one word."""
        return term_rows(self.weights.lexicon, tokens, tokens.ids + PAIR_BUCKETS)[:, 0] * _ALONE

    def _floored_logits(self, tokens: Tokens, readings: Readings) -> Floats:
        """Below the floor, a logit also falls with the network's, to -inf for an empty comment.

        Moderators mostly label what was flagged, which says little about milder comments.
        """
        logits = self.logits(tokens, readings)
        depths = readings.logits[:, 0] - self.floor
        abuse = logits[:, 0]
        logits[:, 0] = np.where(depths < 0, np.minimum(abuse, self.ceiling) + depths, abuse)
        return logits

    def _worst_stretches(self, tokens: Tokens) -> Floats:
        """Judge each comment at its worst place.

        A few words alone lack their context, and a whole sentence dilutes them. So the worst short
        stretches are read again among their neighbours, and the two readings are averaged.
        """
        owners = np.arange(len(tokens)).repeat(-(-tokens.lengths // _SHORT_WORDS))
        middles = tokens.bounds[owners] + _SHORT_WORDS * _turns(owners) + _SHORT_WORDS // 2
        alone = self._around(tokens, owners, middles, _SHORT_WORDS)
        suspects = _highest(alone[:, 0], owners, _SUSPECTS)
        owners, middles = owners[suspects], middles[suspects]
        logits = (alone[suspects] + self._around(tokens, owners, middles, self.usual_words)) / 2
        worst: Floats = logits[_highest(logits[:, 0], owners, 1)]
        # The more places there are, the likelier that one looks bad by chance.
        worst[:, 0] -= np.interp(np.log(tokens.lengths), np.log(_MARGIN_WORDS), _MARGINS)
        return worst

    def _around(self, tokens: Tokens, owners: Indices, middles: Indices, words: int) -> Floats:
        """The logits of stretches of so many words, each kept within the comment that owns it."""
        lengths = np.minimum(words, tokens.lengths[owners])
        starts = (middles - words // 2).clip(
            tokens.bounds[owners], tokens.bounds[owners + 1] - lengths
        )
        stretches = tokens.stretches(starts, lengths)
        return self._floored_logits(stretches, self.network.read(stretches, features=True))


def _turns(owners: Indices) -> Indices:
    """For each of the sorted `owners`, how often it came before."""
    return np.arange(len(owners)) - owners.searchsorted(owners)


def _highest(values: Floats, owners: Indices, count: int) -> Indices:
    """The places of each owner's `count` highest values."""
    return np.lexsort((-values, owners))[_turns(owners) < count]


def _shapes(network: Network) -> list[tuple[int, ...]]:
    readings = 1 + len(network.attribute_names) + network.feature_count
    return [(), (readings,), (table_size(len(network.tokenizer.vocabulary)),)]
