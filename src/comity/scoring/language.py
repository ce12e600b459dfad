"""Telling English from other languages, and naming the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from comity.scoring.folder import pack_arrays, unpack_arrays
from comity.text import Tokens, WordTable, hash_grams
from comity.text.tokens import Floats

ENGLISH, UNDETERMINED = "en", "und"
# Slang, names and typos look a little foreign, so a comment needs this much evidence to be so.
_FOREIGN_EVIDENCE = 5.0
# Code and keyboard mashing fit no language's n-grams. Nor does a language that the guide lacks, so
# with a poor fit it takes far more evidence.
_POOR_FIT_COST, _POOR_FIT_EVIDENCE = 9.2, 18.0
MOST_EVIDENCE = 4.0  # that one word can give; a word in another script gives all of it
_NO_FIT_COST = 9.9
_ENGLISH_STRETCH_EVIDENCE = -3.0
_SAMPLE_WORDS = 200


@dataclass(frozen=True)
class LanguageGuide:
    """Word and n-gram statistics of many languages."""

    codes: Sequence[str]
    evidence: WordTable  # log-odds that a word is not English
    gram_costs: NDArray[np.uint8]  # [buckets, languages]: eighths of minus the log-probability

    @classmethod
    def unpack(cls, data: bytes) -> "LanguageGuide":
        arrays = unpack_arrays(data)
        evidence = WordTable(arrays["words"].astype(np.float32), arrays["grams"].astype(np.float32))
        return cls(arrays["codes"].tolist(), evidence, arrays["gram_costs"])

    def pack(self) -> bytes:
        return pack_arrays(
            {
                "codes": np.array(self.codes),
                "words": self.evidence.known.astype(np.float16),
                "grams": np.asarray(self.evidence.grams, np.float16),
                "gram_costs": self.gram_costs,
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
        for row in (tokens.sums(evidence) > MOST_EVIDENCE - 0.5).nonzero()[0].tolist():
            own = slice(tokens.bounds[row], tokens.bounds[row + 1])
            # Each word counts once, so that spamming one odd word makes no language.
            distinct = dict(zip(tokens.spell(tokens.ids[own]), evidence[own].tolist(), strict=True))
            words = [word for word in distinct if word[0].isalpha()]
            other_script = len(set("".join(words))) > 1 and min(words) >= "\u0370"
            total = np.inf if other_script else sum(distinct.values())
            if words and total > _FOREIGN_EVIDENCE:
                language, cost = self._best_fit(words[:_SAMPLE_WORDS])
                if language != ENGLISH and cost < _POOR_FIT_COST:
                    found[row] = language
                elif total > _POOR_FIT_EVIDENCE:
                    found[row] = (
                        language if language != ENGLISH and cost < _NO_FIT_COST else UNDETERMINED
                    )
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

    def _best_fit(self, words: list[str]) -> tuple[str, float]:
        """The language whose n-grams fit best, and minus the mean log-probability that it gives."""
        buckets = hash_grams(words).buckets % len(self.gram_costs)
        costs = self.gram_costs.take(buckets, axis=0).sum(axis=0)
        return self.codes[costs.argmin()], costs.min() / 8 / len(buckets)
