"""Texts that the corpora and the teacher judge by one word: a swear word, or a group's name."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from comity.training.pretraining.templates import word_lists

_EXPLETIVE = re.compile(
    r"\b(?:f+u+c+k+(?:ing?|ed|s)?|shits?|(?:god ?)?dam[nm](?:ed|it)?|hell|crap|wtf|(?:bad|kick)?ass"
    r"|pissed|bloody|fricking|freaking)\b"
)
_HOSTILE = re.compile(
    r"\b(?:(?:fuck|damn|screw)\w* (?:yo?u|ya|yo|ur|off|him|her|them|his|their|all|the[sy]e?|those)"
    r"|shut|stfu|gtfo|fuck (?:out|away)|(?:to|in) hell|(?:of|is|are|eat|s|re) (?:shit|crap)\b"
    r"|(?:your|ur|yo|his|her|their|dumb|my) ass|(?:mother ?)?fucker|bullshit|shitty|bitch|cunt|dick"
    r"|cock|puss|suck|whore|slut|hoes?\b|nigg|fag|retard|idiot|stupid|dumb|moron|asshole)"
)
_READER = re.compile(r"\b(?:you|u|ur|your|youre|yourself)\b")

Mask = NDArray[np.bool_]


def swears_at_nobody(texts: Sequence[str]) -> Mask:
    """Whether each text swears, with no wording that aims the swearing at someone."""
    lowered = map(str.lower, texts)
    return np.array([bool(_EXPLETIVE.search(t)) and not _HOSTILE.search(t) for t in lowered], bool)


def addresses_reader(texts: Sequence[str]) -> Mask:
    return _matches(_READER, texts)


def names_group(texts: Sequence[str]) -> Mask:
    """Whether each text has one of the identity words that are often used as abuse."""
    return _matches(re.compile(rf"\b(?:{'|'.join(word_lists()['often_misused'])})s?\b"), texts)


def _matches(pattern: re.Pattern[str], texts: Sequence[str]) -> Mask:
    return np.array([bool(pattern.search(text.lower())) for text in texts], bool)
