"""Reading many comments at once with NumPy, which spares making a string of every chunk.

Nine chunks in ten are a known word, perhaps in capitals or before a full stop or the like. This is
a shortcut for those alone: it gives what `WordReader` would, and hands every other chunk back.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import filterfalse, islice

import numpy as np
from numpy.typing import NDArray

from comity.text.chunks import SPACED_WORDS, TAGS
from comity.text.tokens import Indices, blocks
from comity.text.words import PLAIN_WORD

Codes = NDArray[np.uint8]  # one for each character: ASCII in lower case, _SPACE or _OTHER
Keys = NDArray[np.uint64]  # [words, 2]: each word's codes, filled up with zeros
ChunkReader = Callable[[list[str]], tuple[Indices, Indices]]  # word numbers; how many to a chunk

_STOPS = (".", ",", "!", "?")
_is_plain = re.compile(PLAIN_WORD).fullmatch
_SPACE, _OTHER = 0, 127
_LAST_SPACE = 0x3000  # in Unicode
_COMMONEST = 60_000
_KEY_BYTES, _SLOT_BITS = 16, 18
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_BLOCK_CHARS = 1_000_000  # Bounds the memory that the arrays take.


class BulkReader:
    """A hash table of a vocabulary's plain words. Of two that collide, it holds the commoner."""

    def __init__(self, ranks: Mapping[str, int]) -> None:
        self._codes = _every_code()
        self._masks = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.uint64)
        self._stop_ranks = np.full(_OTHER + 1, -1, np.intp)
        self._stop_ranks[[*map(ord, _STOPS)]] = [ranks.get(stop, -1) for stop in _STOPS]
        words = _plain_words(ranks)
        letters = np.array(words, f"S{_KEY_BYTES}").view(np.uint8).reshape(len(words), -1)
        self._keys = letters.view(np.uint64)
        kept = ((letters[:, 0] != 0) & (letters[:, -1] == 0)).nonzero()[0][::-1]  # The last wins.
        self._ranks = np.full(1 << _SLOT_BITS, -1, np.int32)
        self._ranks[_slots(self._keys[kept])] = kept

    def read(self, texts: Sequence[str], read_chunks: ChunkReader) -> tuple[Indices, Indices]:
        """The word numbers of one or more comments, and how many each comment has."""
        parts = [self._block(texts[block], read_chunks) for block in blocks(texts, _BLOCK_CHARS)]
        numbers, lengths = map(np.concatenate, zip(*parts, strict=True))
        return numbers, lengths

    def _block(self, texts: Sequence[str], read_chunks: ChunkReader) -> tuple[Indices, Indices]:
        text = "\n".join(["", *texts, " " * _KEY_BYTES])
        bounds = np.cumsum([0, *map(len, texts)]) + np.arange(1, len(texts) + 2)
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        codes = self._codes.take(points, mode="clip")
        filled = codes != _SPACE
        for stretch in _unbroken(text, codes, bounds):
            filled[stretch] = True
        edges = (filled[1:] != filled[:-1]).nonzero()[0] + 1
        starts, ends = edges[::2], edges[1::2]

        stops = self._stop_ranks.take(codes.take(ends - 1))
        ranks = self._look_up(codes, starts, ends - starts - (stops >= 0))
        stopped = (ranks >= 0) & (stops >= 0)
        counts = stopped + 1
        others = (ranks < 0).nonzero()[0]
        extents = zip(starts[others].tolist(), ends[others].tolist(), strict=True)
        their_numbers, counts[others] = read_chunks([text[start:end] for start, end in extents])

        numbers = ranks.repeat(counts)
        numbers[numbers < 0] = their_numbers
        firsts = np.concatenate([[0], counts.cumsum()])
        numbers[firsts[:-1][stopped] + 1] = stops[stopped]
        return numbers, np.diff(firsts[starts.searchsorted(bounds)])

    def _look_up(self, codes: Codes, starts: Indices, lengths: Indices) -> Indices:
        """The rank of the word that each stretch of `codes` spells, or -1."""
        windows = np.ndarray(len(codes) - _KEY_BYTES, f"V{_KEY_BYTES}", codes, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, 2)
        keys &= self._masks.take(lengths, axis=0, mode="clip")
        ranks = self._ranks.take(_slots(keys)).astype(np.intp)
        keys ^= self._keys.take(ranks, axis=0)
        ranks[(keys[:, 0] | keys[:, 1]) != 0] = -1
        return ranks


def _plain_words(ranks: Mapping[str, int]) -> list[str]:
    """The commonest words by rank, and one more. Any that needs careful reading is left empty."""
    words = [*islice(ranks, _COMMONEST), ""]
    odd = [*filterfalse(str.isalpha, ranks), *filterfalse(str.isascii, ranks)]
    odd = [*filterfalse(_is_plain, odd)]
    odd += [word[:-1] for word in odd if word.endswith(_STOPS)]  # "mr." is not "mr" and a stop.
    for word in odd:
        if (rank := ranks.get(word, _COMMONEST)) < _COMMONEST:
            words[rank] = ""
    return words


def _every_code() -> Codes:
    """The code of each character, up to one past the last space."""
    codes = np.full(_LAST_SPACE + 2, _OTHER, np.uint8)
    codes[33:_OTHER] = [*bytes(range(33, _OTHER)).lower()]
    codes[np.strings.isspace(np.arange(len(codes), dtype=np.uint32).view("U1"))] = _SPACE
    return codes


def _slots(keys: Keys) -> Indices:
    mixed = keys[:, 0] * _MIX[0] + keys[:, 1] * _MIX[1]
    return (mixed >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)


def _unbroken(text: str, codes: Codes, bounds: Indices) -> Iterator[slice]:
    """The stretches whose spaces part nothing. Only comments that may have one are searched."""
    spaces = codes == _SPACE
    lone_pairs = spaces[:-4] & spaces[2:-2] & ~spaces[3:-1] & (codes[4:] - ord("a") >= 26)
    brackets = (codes[1:] == ord("<")) | (codes[1:] == ord("["))
    for pattern, signs in (SPACED_WORDS, lone_pairs), (TAGS, brackets):
        rows = bounds[:-1].searchsorted(signs.nonzero()[0] + 1, "right") - 1
        for row in set(rows.tolist()):
            for found in pattern.finditer(text, bounds[row], bounds[row + 1] - 1):
                yield slice(*found.span())
