"""A chunk is what stands between spaces, unless those spaces lie in a tag or spell o u t a word."""

import re

from comity.text.normalise import TAG

_SPACED = r"""["'(“*]?[\w@$](?: {1,4}[\w@$!*',.?](?= ))+ [\w@$](?:[^\w\s<\[][^\s<\[]*)?(?!\S)"""
CHUNK = re.compile(rf"{_SPACED}|(?:[^\s<\[]+|{TAG}|\S)+")
SPACED_WORDS, TAGS = re.compile(rf"(?<!\S){_SPACED}"), re.compile(TAG)
is_spaced = re.compile(_SPACED).fullmatch
# Begins with a literal, which makes the search far quicker than one for the chunks themselves.
_may_be_spaced = re.compile(r" \S [\w@$](?!\w)").search


def chunks_of(text: str) -> list[str]:
    careful = "<" in text or "[" in text or _may_be_spaced(text)
    return CHUNK.findall(text) if careful else text.split()
