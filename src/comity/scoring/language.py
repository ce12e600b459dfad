"""Telling English from other languages, and naming the others."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity.scoring.folder import pack_arrays, unpack_arrays
from comity.text import Tokens, WordTable, hash_grams
from comity.text.tokens import Floats

ENGLISH, UNDETERMINED = "en", "und"
_LEAST_EVIDENCE = 1.5  # below which no language is looked for
# Code and keyboard mashing fit no language's n-grams or words. Nor does a language that the guide
# lacks, so with a poor fit it takes far more evidence.
_POOR_FIT_COST, _POOR_FIT_SUPPORT, _POOR_FIT_EVIDENCE = 9.2, 16, 18.0
MOST_EVIDENCE = 4.0  # that one word can give; a word in another script gives all of it
_NO_FIT_COST = 9.9
_ENGLISH_STRETCH_EVIDENCE = -3.0
_SAMPLE_WORDS = 200


class WordLists(NamedTuple):
    """The commonest words of each language.

    Slang, names and typos look foreign too, but their words seldom come from one language's list.
    """

    keys: NDArray[np.uint32]  # sorted: each a `word_key` plus the place of the word's language
    support: NDArray[np.uint8]  # what each of those words adds to the evidence for its language
    needed: Floats  # [languages]: the evidence and support that a comment needs to be in each

    def support_of(self, words: Sequence[str]) -> NDArray[np.intp]:
        """How much these words add to the evidence for each language."""
        keys = np.array([word_key(word) for word in words], np.uint32)
        asked = keys[:, None] + np.arange(len(self.needed), dtype=np.uint32)
        places = self.keys[:-1].searchsorted(asked)
        return (self.support[places] * (self.keys[places] == asked)).sum(axis=0, dtype=np.intp)


def word_key(word: str) -> int:
    """A hash that leaves its last six bits for a language."""
    return zlib.crc32(word.encode(errors="replace")) & ~63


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
        found = {}
        for row in (tokens.sums(evidence) > _LEAST_EVIDENCE).nonzero()[0].tolist():
            own = slice(tokens.bounds[row], tokens.bounds[row + 1])
            # Each word counts once, so that spamming one odd word makes no language.
            distinct = dict(zip(tokens.spell(tokens.ids[own]), evidence[own].tolist(), strict=True))
            words = [word for word in distinct if word[0].isalpha()]
            other_script = len(set("".join(words))) > 1 and min(words) >= "\u0370"
            total = np.inf if other_script else sum(distinct.values())
            if words and (language := self._language(words[:_SAMPLE_WORDS], total)) != ENGLISH:
                found[row] = language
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

    def _language(self, words: list[str], evidence: float) -> str:
        """The language of distinct words that give this much evidence of not being English."""
        support = self.lists.support_of(words)
        enough = evidence + support > self.lists.needed
        if evidence <= _POOR_FIT_EVIDENCE and not enough.any():
            return ENGLISH
        buckets = hash_grams(words).buckets % len(self.gram_costs)
        costs = self.gram_costs.take(buckets, axis=0).sum(axis=0) / 8
        best = (costs - 2 * support - 8 * enough * (support > 0)).argmin()
        language, cost = self.codes[best], costs[best] / len(buckets)
        listed = support[best] > _POOR_FIT_SUPPORT
        if evidence <= _POOR_FIT_EVIDENCE:
            return language if enough[best] and (listed or cost < _POOR_FIT_COST) else ENGLISH
        return language if language != ENGLISH and (listed or cost < _NO_FIT_COST) else UNDETERMINED
