"""Plain lower-case text from what was typed: no markup, entities, accents or invisible marks.

Every step replaces one character, tag or entity by itself, so each character of the result can be
traced to its place in the comment.
"""

import html
import re
import unicodedata
from itertools import pairwise

_BREAKING_TAGS = "blockquote|br|code|div|h[1-6]|hr|img|li|ol|p|pre|quote|table|td|th|tr|ul"
_INLINE_TAGS = "a|b|color|del|em|font|i|s|size|small|span|spoiler|strike|strong|sub|sup|u|url"
_NAME = f"/?(?:{_BREAKING_TAGS}|{_INLINE_TAGS})"
_VALUE = r"""(?:"[^"<>]{0,500}"|'[^'<>]{0,500}'|[^\s"'<>\[\]]{1,500})"""
# Only real HTML and BBCode tags count, so that brackets can't hide a sentence.
TAG = rf"(?i:<{_NAME}(?: [a-z-]{{1,30}}={_VALUE}){{0,12}} ?/?>|\[{_NAME}(?:={_VALUE})?\])"
_MARKUP = re.compile(rf"{TAG}|&(?:amp;)?(?:#\d{{1,7}}|#[xX][\da-fA-F]{{1,6}}|[a-zA-Z]{{2,8}});")
_MARKUP_OR_CHARACTER = re.compile(f"{_MARKUP.pattern}|(?s:.)")
_BREAKING_TAG = re.compile(rf"(?i)./?(?:{_BREAKING_TAGS})\b")

_LATIN_LETTER = re.compile(r"LATIN .*?(?:LETTER|CAPITAL) (?:DOTLESS |SCRIPT )?([A-Z])(?: WITH|$)")
_UNSEEN = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u115f\u1160\u17b4\u17b5\u180b-\u180f\u1ab0-\u1aff\u1dc0-\u1dff"
    "\u20d0-\u20ff\u3164\ufe00-\ufe2f\uffa0\U000e0000-\U000e0fff]"
)
_PUNCTUATION = dict(zip("‘’‚´ʼ“”„«»。\u2800", "'''''\"\"\"\"\". ", strict=True))


class _Folding(dict[int, str]):
    """The table for `str.translate`, filled as characters turn up."""

    def __missing__(self, code: int) -> str:
        if len(self) > 50_000:
            self.clear()
        folded = self[code] = _fold(chr(code))
        return folded


def _fold(character: str) -> str:
    if character.isspace():
        return " "
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    if _UNSEEN.match(character) or unicodedata.category(character) in ("Cc", "Cf", "Cs"):
        return ""
    if letter := _LATIN_LETTER.search(unicodedata.name(character, "")):
        return letter[1].lower()
    bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", character).casefold())
    # A few ligatures stand for whole phrases, which would multiply a comment's length.
    return unicodedata.normalize("NFC", bare) if len(bare) <= 4 else character


_FOLDING = _Folding()


def _unmark(match: re.Match[str]) -> str:
    if match[0][0] == "&":
        return html.unescape(html.unescape(match[0]))
    return " " if _BREAKING_TAG.match(match[0]) else ""


def normalise(text: str) -> str:
    """The text as the tokenizer reads it."""
    if "&" in text or "<" in text or "[" in text:
        text = _MARKUP.sub(_unmark, text)
    return text.lower() if text.isascii() and text.isprintable() else text.translate(_FOLDING)


def origins(text: str) -> list[tuple[int, int]]:
    """For each character of `normalise(text)`, the stretch of `text` that it came from."""
    if text.isascii() and text.isprintable() and not _MARKUP.search(text):
        return list(pairwise(range(len(text) + 1)))
    return [unit.span() for unit in _MARKUP_OR_CHARACTER.finditer(text) for _ in normalise(unit[0])]
