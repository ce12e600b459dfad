"""Hashed character 3- and 4-grams, which give meaning to words that were never seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_BITS = 15
GRAM_BUCKETS = 1 << _BITS
_MIX = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)
_SHIFT = np.uint32(32 - _BITS)
_MIX_FOUR = np.array([0x27D4EB2F, 0x165667B1, 0xD3A2646D, 0xFD7046C5], np.uint32)


class Grams(NamedTuple):
    """The n-grams of several words: word `i` has `buckets[starts[i]:starts[i] + counts[i]]`."""

    buckets: NDArray[np.uint32]
    starts: NDArray[np.intp]
    counts: NDArray[np.intp]


def hash_grams(words: Sequence[str]) -> Grams:
    """A 3-gram and a 4-gram for each letter of each word, with spaces marking the word's ends."""
    text = " " + "  ".join(words) + "    "
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    # A gram is kept when its second character belongs to a word.
    kept = (codes[1:-2] != 32).nonzero()[0]
    buckets = np.empty((len(kept), 2), np.uint32)
    buckets[:, 0] = np.correlate(codes, _MIX)[kept]
    buckets[:, 1] = np.correlate(codes, _MIX_FOUR)[kept]
    buckets >>= _SHIFT
    counts = np.array([2 * len(word) for word in words], np.intp)
    return Grams(buckets.ravel(), counts.cumsum() - counts, counts)
