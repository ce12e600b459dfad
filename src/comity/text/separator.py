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
        ranks = self._ranks
        if run in ranks:
            return [run]
        short, lengths = self._short_words.get, self._lengths.get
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
            stem = run[start : start + _STEM]
            for length, cost in short(stem[:3]) or short(stem[:2]) or short(stem[0]) or ():
                if spent + cost < costs[start + length]:
                    costs[start + length], starts[start + length] = spent + cost, start
            for length in lengths(stem, ()):
                end = start + length
                if end > size:
                    break
                rank = ranks.get(run[start:end])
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
    def _short_words(self) -> dict[str, list[tuple[int, float]]]:
        """For each likely short word, the length and cost of those that it begins with."""
        commonest = islice(self._ranks.items(), max(_RANK_LIMIT_BY_LENGTH.values()))
        costs = {w: word_cost(r) for w, r in commonest if len(w) < _STEM and self.is_likely_word(w)}
        return {
            word: [
                (end, costs[word[:end]]) for end in (1, 2, 3)[: len(word)] if word[:end] in costs
            ]
            for word in costs
        }

    @cached_property
    def _lengths(self) -> dict[str, tuple[int, ...]]:
        """For each stem, the lengths of the words that begin with it, shortest first."""
        lengths: dict[str, tuple[int, ...]] = {}
        for word in sorted(islice(self._ranks, _RANK_LIMIT), key=len):
            if _STEM <= (length := len(word)) <= LONGEST_WORD:
                found = lengths.get(stem := word[:_STEM], ())
                if length not in found:
                    lengths[stem] = (*found, length)
        return lengths
