"""Building the language guide from wordfreq's lists of word frequencies."""

import math
from collections import Counter

import numpy as np
import wordfreq

from comity.scoring.language import ENGLISH, MOST_EVIDENCE, LanguageGuide, WordLists, word_key
from comity.text import GRAM_BUCKETS, Tokens, WordTable, hash_grams
from comity.text.normalise import normalise

_LIST_WORDS = 20_000
_NAMING_BUCKETS = GRAM_BUCKETS // 2
_COMMON_IN_ENGLISH = 2e-5
# After English, the web's commonest languages in the Latin script get longer lists and need less
# evidence. The amounts were chosen on dev splits.
_WIDESPREAD = ("de", "es", "fr", "it", "pt")
_LISTED_WORDS = {True: 9000, False: 2000}
_NEEDED = {True: 25.0, False: 32.0}


def build_guide(english: Tokens) -> LanguageGuide:
    """A guide for the vocabulary of `english`, a sample of English comments."""
    codes = sorted(wordfreq.available_languages("small"))
    lists = [_frequencies(code) for code in codes]
    own = codes.index(ENGLISH)
    others = [at for at, code in enumerate(codes) if at != own and _is_latin(lists[at])]

    vocabulary = english.vocabulary
    listed = np.array([[words.get(word, 0) for word in vocabulary] for words in lists])
    in_comments = np.bincount(english.ids, minlength=len(vocabulary)) / len(english.ids)
    at_home = np.maximum(listed[own], in_comments[: len(vocabulary)])
    abroad = (listed[others].mean(axis=0) + listed[others].max(axis=0) / 3) / 2
    words = np.log((abroad + 3e-7) / (at_home + 3e-7))
    words[at_home > _COMMON_IN_ENGLISH] = np.minimum(words[at_home > _COMMON_IN_ENGLISH], 0.5)
    # Very short words belong to many languages, whatever the lists say.
    words = np.maximum(words, [-1.5 if len(word) < 3 else -3 for word in vocabulary])
    words[[not word[0].isalpha() for word in vocabulary]] = 0

    # An unknown word is a rare one, so its n-grams are compared with those of rare words.
    rare = np.stack([_gram_shares(words_, 0.2, GRAM_BUCKETS) for words_ in lists])
    grams = 1.0 + 3 * np.log(rare[others].mean(axis=0) / rare[own])
    shares = np.stack([_gram_shares(words_, 0.7, _NAMING_BUCKETS) for words_ in lists], axis=1)
    return LanguageGuide(
        codes,
        WordTable(words.clip(max=MOST_EVIDENCE).astype(np.float32), grams.astype(np.float32)),
        np.rint(-8 * np.log(shares)).clip(0, 255).astype(np.uint8),
        _word_lists(codes, lists, others),
    )


def _word_lists(codes: list[str], lists: list[dict[str, float]], listed: list[int]) -> WordLists:
    """A word supports a language by twice the log of how much commoner it is there."""
    english = lists[codes.index(ENGLISH)]
    support = {
        word_key(word) + at: round(2 * math.log1p(share / (english.get(word, 0) + 5e-7)))
        for at in listed
        for word, share in Counter(lists[at]).most_common(_LISTED_WORDS[codes[at] in _WIDESPREAD])
    }
    keys, amounts = zip(*sorted(item for item in support.items() if item[1] > 1), strict=True)
    needed = np.array([_NEEDED[code in _WIDESPREAD] for code in codes], np.float32)
    return WordLists(np.array(keys, np.uint32), np.array(amounts, np.uint8), needed)


def _frequencies(code: str) -> dict[str, float]:
    frequencies: dict[str, float] = {}
    for word, share in list(wordfreq.get_frequency_dict(code, "small").items())[:_LIST_WORDS]:
        if (plain := normalise(word))[:1].isalpha() and " " not in plain:
            frequencies[plain] = frequencies.get(plain, 0) + share
    return frequencies


def _is_latin(frequencies: dict[str, float]) -> bool:
    return max(frequencies, key=frequencies.__getitem__).isascii()


def _gram_shares(frequencies: dict[str, float], power: float, buckets: int) -> np.ndarray:
    """How likely each bucket is, when a word counts as its frequency to the given power."""
    grams = hash_grams(list(frequencies))
    weights = np.repeat(np.array(list(frequencies.values())) ** power, grams.counts)
    totals = np.bincount(grams.buckets % buckets, weights, buckets)
    return 0.95 * totals / totals.sum() + 0.05 / buckets
