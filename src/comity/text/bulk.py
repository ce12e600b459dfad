"""Reading many comments at once with NumPy, which spares making a string of every chunk.

Nine chunks in ten are a known word, perhaps in capitals or before a full stop or the like. This is
a shortcut for those alone: it gives what `WordReader` would, and hands every other chunk back.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from comity.text.chunks import UNBROKEN
from comity.text.tokens import Indices, blocks
from comity.text.words import PLAIN_WORD

Codes = NDArray[np.uint8]  # one for each character: ASCII in lower case, _SPACE or _OTHER
Keys = NDArray[np.uint64]  # [words, 2]: each word's codes, filled up with zeros
ChunkReader = Callable[[list[str]], tuple[Indices, Indices]]  # word numbers; how many to a chunk

_STOPS = (".", ",", "!", "?")
_SPACE, _OTHER = 0, 127
_LAST_SPACE = 0x3000  # in Unicode
_COMMONEST = 60_000
_KEY_BYTES, _SLOT_BITS = 16, 18
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_BLOCK_CHARS = 250_000  # Keeps the arrays in the processor's cache.


class BulkReader:
    """A hash table of a vocabulary's plain words. Of two that collide, it holds the commoner."""

    def __init__(self, ranks: Mapping[str, int]) -> None:
        self._codes = np.array([_code(chr(point)) for point in range(_LAST_SPACE + 2)], np.uint8)
        self._masks = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.uint64)
        self._stop_ranks = np.full(_OTHER + 1, -1, np.intp)
        self._stop_ranks[[*map(ord, _STOPS)]] = [ranks.get(stop, -1) for stop in _STOPS]
        abbreviated = {word[:-1] for word in ranks if word[-1:] in _STOPS}
        plain = filter(re.compile(PLAIN_WORD).fullmatch, islice(ranks, _COMMONEST))
        words = [word for word in plain if len(word) < _KEY_BYTES and word not in abbreviated]
        # Row 0 stands for no word.
        self._ranks = np.array([-1, *map(ranks.__getitem__, words)], np.intp)
        self._keys = np.array(["", *words], f"S{_KEY_BYTES}").view(np.uint64).reshape(-1, 2)
        slots, commonest = np.unique(_slots(self._keys), return_index=True)
        self._rows = np.zeros(1 << _SLOT_BITS, np.uint16)
        self._rows[slots] = commonest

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
        rows = self._rows.take(_slots(keys))
        keys ^= self._keys.take(rows, axis=0)
        return self._ranks.take(rows * ((keys[:, 0] | keys[:, 1]) == 0))


def _code(sign: str) -> int:
    return _SPACE if sign.isspace() else ord(sign.lower()) if " " < sign <= "~" else _OTHER


def _slots(keys: Keys) -> Indices:
    mixed = keys[:, 0] * _MIX[0] + keys[:, 1] * _MIX[1]
    return (mixed >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)


def _unbroken(text: str, codes: Codes, bounds: Indices) -> Iterator[slice]:
    """Search only the comments that have a bracket, or two lone characters in a row."""
    spaces = codes == _SPACE
    suspect = (codes == ord("<")) | (codes == ord("["))
    suspect[2:-2] |= spaces[:-4] & spaces[2:-2] & ~spaces[3:-1] & (codes[4:] - ord("a") >= 26)
    for row in np.unique(bounds[:-1].searchsorted(suspect.nonzero()[0], "right") - 1).tolist():
        for found in UNBROKEN.finditer(text, bounds[row], bounds[row + 1] - 1):
            yield slice(*found.span())
