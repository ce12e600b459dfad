"""Choosing the words that get a vector of their own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import wordfreq

from comity.text import Tokenizer
from comity.text.normalise import normalise
from comity.text.words import CODE, LINK, MENTION, NUMBER

_DICTIONARY_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_MASKED_OR_NUMBER = re.compile(r"(?<![\w*])(?:[a-z]+\*+[a-z]+|\d{1,4})(?![\w*])")
_STRETCHED = re.compile(r"(.)\1\1")
_EMOJI = [chr(code) for code in chain(range(0x2600, 0x27C0), range(0x1F300, 0x1FB00))]
_DESCRIPTIONS = {LINK: "url", MENTION: "username", NUMBER: "number", CODE: "identifier"}


def choose_vocabulary(texts: Sequence[str], size: int, required: Sequence[str]) -> list[str]:
    """About `size` words, commonest first: those of `texts`, of English at large, and `required`.

    Disguises are undone against a dictionary before counting, so they get no vectors of their own.
    """
    english = {
        word: frequency
        for word, frequency in wordfreq.get_frequency_dict("en", "small").items()
        if _DICTIONARY_WORD.fullmatch(word) and not _STRETCHED.search(word)
    }
    signed = Counter(_MASKED_OR_NUMBER.findall(" ".join(texts).lower()))
    kept = [word for word, count in signed.most_common() if count >= (4 if "*" in word else 150)]
    required = [word for word in map(normalise, required) if _DICTIONARY_WORD.fullmatch(word)]
    tokenizer = Tokenizer(list(dict.fromkeys([*english, *kept, *required])))
    # A comment counts a word once, so that one rant can't put its words in.
    tokens = tokenizer.encode(texts)
    owners = np.repeat(np.arange(len(tokens)), tokens.lengths)
    counts = Counter(tokens.spell(np.unique(owners << 32 | tokens.ids) & 0xFFFFFFFF))
    total = counts.total()
    shares = {
        word: counts[word] / total * (counts[word] >= 3) + english.get(word, 0) / 2
        for word in chain(english, counts)
        if word.isascii() or not word[0].isalpha()
    }
    ranked = sorted((word for word in shares if shares[word]), key=lambda w: (-shares[w], w))
    emoji = [sign for sign in _EMOJI if unicodedata.name(sign, "") and normalise(sign) == sign]
    return list(dict.fromkeys([*ranked[:size], *required, *_DESCRIPTIONS, "'s", *emoji]))


def describe(word: str) -> str:
    """What to show a language model so that it understands `word`."""
    if len(word) == 1 and not word.isascii():
        return unicodedata.name(word, word).lower()
    return _DESCRIPTIONS.get(word, word)
