"""Splitting letters that were run together into words."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import islice

LONGEST_WORD = 15
_UNKNOWN_LETTER_COST = 7.0
_CHEAPEST_WORD, _CHEAPEST_LETTER = 2.0, 0.8  # The rest of a run hardly ever costs less.
# Nearly any short string is some rare word, so a short part of a run must be a common one.
_RANK_LIMIT_BY_LENGTH = {1: 150, 2: 600, 3: 9_000}
_RANK_LIMIT = 60_000
_STEM = 4


def word_cost(rank: int) -> float:
    """Minus the log of a word's probability, by Zipf's law."""
    return math.log(rank + 1) + _CHEAPEST_WORD


class Separator:
    """Works from a vocabulary, given as each word's rank by frequency, commonest first."""

    def __init__(self, ranks: Mapping[str, int]) -> None:
        self._ranks = ranks

    def is_likely_word(self, letters: str) -> bool:
        """Whether `letters` is a word that is common enough for its length to be no accident."""
        limit = _RANK_LIMIT_BY_LENGTH.get(len(letters), _RANK_LIMIT)
        return self._ranks.get(letters, limit) < limit

    def split(self, run: str, cost_per_letter: float = math.inf) -> list[str]:
        """The likeliest words of `run`, or `run` itself if they cost more than allowed.

        Ordinary English costs about 1.8 a letter. Letters that belong to no word stay together.
        """
        if run in self._ranks:
            return [run]
        short, lengths = self._index
        size = len(run)
        budget = cost_per_letter * size
        costs = [0.0] + [math.inf] * size
        starts: list[int | None] = [None] * (size + 1)  # None: a letter outside any word
        for start in range(size):
            spent = costs[start]
            if spent + _CHEAPEST_WORD + _CHEAPEST_LETTER * (size - start) > budget:
                continue
            if spent + _UNKNOWN_LETTER_COST < costs[start + 1]:
                costs[start + 1], starts[start + 1] = spent + _UNKNOWN_LETTER_COST, None
            for length in lengths.get(run[start : start + _STEM], (1, 2, 3)):
                end = start + length
                if end > size:
                    break
                rank = (short if length < _STEM else self._ranks).get(run[start:end])
                if rank is not None and (total := spent + word_cost(rank)) < costs[end]:
                    costs[end], starts[end] = total, start
        if costs[size] > budget:
            return [run]
        words, end = [], size
        while end:
            begin = starts[end]
            if begin is None:
                begin = end - 1
                while begin and starts[begin] is None:
                    begin -= 1
            words.append(run[begin:end])
            end = begin
        return words[::-1]

    @cached_property
    def _index(self) -> tuple[dict[str, int], dict[str, tuple[int, ...]]]:
        """The likely short words, and for each first four letters the lengths worth trying."""
        short: dict[str, int] = {}
        lengths: dict[str, set[int]] = {}
        for word, rank in islice(self._ranks.items(), _RANK_LIMIT):
            if _STEM <= len(word) <= LONGEST_WORD:
                lengths.setdefault(word[:_STEM], set()).add(len(word))
            elif len(word) < _STEM and self.is_likely_word(word):
                short[word] = rank
        return short, {stem: (1, 2, 3, *sorted(found)) for stem, found in lengths.items()}
