"""Comments as word numbers, and tables that hold something for every possible word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from comity.text.grams import Grams, hash_grams

Indices = NDArray[np.intp]
Floats = NDArray[np.float32]
_WORDS_AT_ONCE = 256  # Their n-grams' rows take hundreds of bytes for each letter.


@dataclass
class Tokens:
    """The words of several comments: comment `i` is `ids[bounds[i]:bounds[i + 1]]`.

    An id is a place in `vocabulary` or, counting on from its end, in `new_words`.
    """

    ids: Indices
    bounds: Indices
    vocabulary: Sequence[str]
    new_words: list[str]

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Indices:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def new_grams(self) -> Grams:
        return hash_grams(self.new_words)

    def spell(self, ids: Indices) -> list[str]:
        """The words that `ids` stand for."""
        known, new, size = self.vocabulary, self.new_words, len(self.vocabulary)
        return [known[at] if at < size else new[at - size] for at in ids.tolist()]

    def take(self, rows: Indices, *, max_words: int | Indices | None = None) -> "Tokens":
        """The given comments, each cut to its first `max_words` words."""
        return self.stretches(*self._extents(rows, max_words))

    def places(self, rows: Indices, *, max_words: int | Indices | None = None) -> Indices:
        """Where in `ids` the words of `take(rows, max_words=max_words)` stand."""
        return places_of(*self._extents(rows, max_words))

    def stretches(self, starts: Indices, lengths: Indices) -> "Tokens":
        """Each stretch of `ids` as a comment of its own."""
        bounds = np.concatenate([[0], lengths.cumsum()])
        return Tokens(self.ids[places_of(starts, lengths)], bounds, self.vocabulary, self.new_words)

    def _extents(self, rows: Indices, max_words: int | Indices | None) -> tuple[Indices, Indices]:
        starts = self.bounds[rows]
        lengths = self.bounds[rows + 1] - starts
        return starts, lengths if max_words is None else np.minimum(lengths, max_words)

    def sums(self, values: Floats) -> Floats:
        """For each comment, the sum of `values`, which has a row for each of `ids`."""
        if len(self.bounds) == 2:
            return np.add.reduce(values, keepdims=True)
        totals = np.zeros((len(self), *values.shape[1:]), np.float32)
        filled = self.lengths.nonzero()[0]
        totals[filled] = np.add.reduceat(values, self.bounds[filled])
        return totals


@dataclass(frozen=True)
class WordTable:
    """A row for any word: its own if it is known, else the mean of its n-grams' rows, or zero."""

    known: Floats
    grams: Floats | None

    def new_rows(self, tokens: Tokens) -> Floats:
        """The rows of `tokens.new_words`."""
        if self.grams is None or not tokens.new_words:
            return np.zeros((len(tokens.new_words), *self.known.shape[1:]), np.float32)
        return mean_rows(self.grams, tokens.new_grams)

    def rows(self, ids: Indices, new_rows: Floats) -> Floats:
        """The rows of `ids`, which may have any shape."""
        rows = self.known.take(ids, axis=0, mode="clip")
        if len(new_rows):
            new = ids >= len(self.known)
            rows[new] = new_rows.take(ids[new] - len(self.known), axis=0)
        return rows


def blocks(texts: Sequence[str], chars: int) -> Iterator[slice]:
    """Runs of comments with about so many characters. Even an empty comment counts for some."""
    start = size = 0
    for end, length in enumerate(map(len, texts), 1):
        size += length + 50
        if size >= chars:
            yield slice(start, end)
            start, size = end, 0
    if size:
        yield slice(start, len(texts))


def mean_rows(table: Floats, grams: Grams) -> Floats:
    """For each word, the mean of its n-grams' rows in `table`."""
    sums = np.empty((len(grams.starts), *table.shape[1:]), np.float32)
    for at in range(0, len(sums), _WORDS_AT_ONCE):
        own = slice(at, at + _WORDS_AT_ONCE)
        starts = grams.starts[own]
        buckets = grams.buckets[starts[0] : starts[-1] + grams.counts[own][-1]]
        np.add.reduceat(table.take(buckets, axis=0), starts - starts[0], out=sums[own])
    return np.divide(sums.T, grams.counts, dtype=np.float32).T


def places_of(starts: Indices, lengths: Indices) -> Indices:
    """Every place in these stretches, in order."""
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
