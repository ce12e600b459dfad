"""Telling English from other languages, and naming the others."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity.scoring.folder import pack_arrays, unpack_arrays
from comity.text import Tokens, WordTable, hash_grams
from comity.text.tokens import Floats, places_of

ENGLISH, UNDETERMINED = "en", "und"
_LEAST_EVIDENCE = 1.5  # below which no language is looked for
# Code and keyboard mashing fit no language's n-grams or words. Nor does a language that the guide
# lacks, so with a poor fit it takes far more evidence.
_POOR_FIT_COST, _POOR_FIT_SUPPORT, _POOR_FIT_EVIDENCE = 9.2, 16, 18.0
MOST_EVIDENCE = 4.0  # that one word can give; a word in another script gives all of it
_NO_FIT_COST = 9.9
_ENGLISH_STRETCH_EVIDENCE = -3.0
_SAMPLE_WORDS = 200
_SAMPLES_AT_ONCE = 128
_LANGUAGE_BITS = 63


class WordLists(NamedTuple):
    """The commonest words of each language.

    Slang, names and typos look foreign too, but their words seldom come from one language's list.
    """

    keys: NDArray[np.uint32]  # sorted: each a `word_key` plus the place of the word's language
    support: NDArray[np.uint8]  # what each of those words adds to the evidence for its language
    needed: Floats  # [languages]: the evidence and support that a comment needs to be in each

    def support_of(self, samples: list[list[str]]) -> NDArray[np.number[Any]]:
        """[samples, languages]: how much each sample's words add to the evidence for each."""
        keys = np.array([word_key(word) for words in samples for word in words], np.uint32)
        starts = self.keys.searchsorted(keys)
        counts = self.keys.searchsorted(keys | _LANGUAGE_BITS, "right") - starts
        places = places_of(starts, counts)
        size = len(self.needed)
        firsts = np.arange(0, len(samples) * size, size).repeat([*map(len, samples)])
        cells = firsts.repeat(counts) + (self.keys.take(places) & _LANGUAGE_BITS)
        sums = np.bincount(cells, self.support.take(places), minlength=len(samples) * size)
        return sums.reshape(-1, size)


def word_key(word: str) -> int:
    """A hash that leaves its last six bits for a language."""
    return zlib.crc32(word.encode(errors="replace")) & ~_LANGUAGE_BITS


@dataclass(frozen=True)
class LanguageGuide:
    """Word and n-gram statistics of many languages."""

    codes: Sequence[str]
    evidence: WordTable  # log-odds that a word is not English
    gram_costs: NDArray[np.uint8]  # [buckets, languages]: eighths of minus the log-probability
    lists: WordLists

    @classmethod
    def unpack(cls, data: bytes) -> "LanguageGuide":
        arrays = unpack_arrays(data)
        evidence = WordTable(arrays["words"].astype(np.float32), arrays["grams"].astype(np.float32))
        codes = arrays["codes"].tolist()
        # A stored guide may have no lists, and then goes by the evidence alone.
        lists = WordLists(
            arrays.get("keys", np.zeros(1, np.uint32)),
            arrays.get("support", np.zeros(1, np.uint8)),
            arrays.get("needed", np.full(len(codes), 5, np.float32)),
        )
        return cls(codes, evidence, arrays["gram_costs"], lists)

    def pack(self) -> bytes:
        return pack_arrays(
            {
                "codes": np.array(self.codes),
                "words": self.evidence.known.astype(np.float16),
                "grams": np.asarray(self.evidence.grams, np.float16),
                "gram_costs": self.gram_costs,
                **self.lists._asdict(),
            }
        )

    def word_evidence(self, tokens: Tokens) -> Floats:
        """For each of `tokens.ids`, the log-odds that it is not English."""
        new_rows = self.evidence.new_rows(tokens)
        for place, word in enumerate(tokens.new_words):
            if word >= "\u0370":
                new_rows[place] = MOST_EVIDENCE if word[0].isalpha() else 0
            elif new_rows[place] > MOST_EVIDENCE:
                new_rows[place] = MOST_EVIDENCE
        return self.evidence.rows(tokens.ids, new_rows)

    def foreign(self, tokens: Tokens) -> dict[int, str]:
        """The rows of the comments that are not in English, each with its language's code."""
        evidence = self.word_evidence(tokens)
        rows, samples, totals = [], [], []
        for row in (tokens.sums(evidence) > _LEAST_EVIDENCE).nonzero()[0].tolist():
            own = slice(tokens.bounds[row], tokens.bounds[row + 1])
            # Each word counts once, so that spamming one odd word makes no language.
            distinct = dict(zip(tokens.spell(tokens.ids[own]), evidence[own].tolist(), strict=True))
            if words := [word for word in distinct if word[0].isalpha()]:
                other_script = min(words) >= "\u0370" and len(set("".join(words))) > 1
                rows.append(row)
                samples.append(words[:_SAMPLE_WORDS])
                totals.append(np.inf if other_script else sum(distinct.values()))
        found = {}
        for first in range(0, len(rows), _SAMPLES_AT_ONCE):
            own = slice(first, first + _SAMPLES_AT_ONCE)
            for at, language in self._languages(samples[own], totals[own]).items():
                found[rows[first + at]] = language
        return found

    def english_stretches(self, tokens: Tokens) -> tuple[list[int], Tokens]:
        """The clearly English runs of words in these comments: the row of each, and the runs."""
        evidence = self.word_evidence(tokens)
        breaks = np.zeros(len(evidence) + 1, bool)
        foreign = (evidence > 1.0).nonzero()[0]
        breaks[tokens.bounds] = breaks[foreign] = breaks[foreign + 1] = True
        bounds = breaks.nonzero()[0]
        runs = Tokens(tokens.ids, bounds, tokens.vocabulary, tokens.new_words)
        english = (runs.sums(evidence) <= _ENGLISH_STRETCH_EVIDENCE).nonzero()[0]
        rows = np.searchsorted(tokens.bounds, bounds[english], side="right") - 1
        return rows.tolist(), runs.take(english)

    def _languages(self, samples: list[list[str]], totals: list[float]) -> dict[int, str]:
        """The samples of distinct words that are foreign, given the evidence of each for that."""
        evidence = np.array(totals)
        support = self.lists.support_of(samples)
        enough = evidence[:, None] + support > self.lists.needed
        doubtful = ((evidence > _POOR_FIT_EVIDENCE) | enough.any(axis=1)).nonzero()[0].tolist()
        if not doubtful:
            return {}
        buckets = hash_grams([word for at in doubtful for word in samples[at]]).buckets
        gram_costs = self.gram_costs.take(buckets % len(self.gram_costs), axis=0)
        bonus = 2 * support + 8 * enough * (support > 0)
        found, end = {}, 0
        for at in doubtful:
            start, end = end, end + 2 * sum(map(len, samples[at]))
            costs = gram_costs[start:end].sum(axis=0, dtype=np.uint32) / 8
            best = (costs - bonus[at]).argmin()
            language, cost = self.codes[best], costs[best] / (end - start)
            listed = support[at, best] > _POOR_FIT_SUPPORT
            if totals[at] > _POOR_FIT_EVIDENCE:
                fits = language != ENGLISH and (listed or cost < _NO_FIT_COST)
                found[at] = language if fits else UNDETERMINED
            elif language != ENGLISH and enough[at, best] and (listed or cost < _POOR_FIT_COST):
                found[at] = language
        return found
