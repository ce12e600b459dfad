"""The words of one chunk of normalised text, that is, of what stands between spaces."""

import re
from collections.abc import Mapping

from comity.text import disguises
from comity.text.separator import Separator

LINK, MENTION, NUMBER, CODE = "<link>", "<mention>", "<number>", "<code>"

# Chinese and Japanese have no spaces, so each character is a word.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_VOWEL_SIGNS = "\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff\u102b-\u103e"
_LETTER = f"(?:[^\\W_{_IDEOGRAPHS}]|[{_VOWEL_SIGNS}])"
_LETTERS = f"(?:[a-z0-9]++|{_LETTER})++"  # The first choice is only there for speed.
_LINK = re.compile(
    r"""((?:https?://|\bwww\.)[^\s"<>)\]]+|(?<![\w.@+-])[\w@+-]++(?:\.[\w@+-]++){0,8}?"""
    r"""\.(?:com|org|net|edu|gov|io|co\.uk|ly|gg|tv|info)\b(?:/[^\s"<>)\]]*)?)"""
)
# From the first sign that may stand for a letter to the last, with all that lies between.
_CLUSTER = re.compile(rf"((?:[!|+#€¡]?{_LETTER}|[@$])(?:.*(?:{_LETTER}|[@$*€])|[+])?)")
# Of the other signs, these carry meaning: emoticons, sentence punctuation, emoji, ideographs.
_SIGN = r"""[:;]-?[()]|\(\(\(|[.,!?"]|[^\x00-\u2025\u2027-\u206f]"""
_SIGNS = re.compile(_SIGN)
_PART = re.compile(rf"(?<!\w)@\w+|#?{_LETTERS}(?:['*]{{1,9}}{_LETTERS})*\**|{_SIGN}")
PLAIN_WORD = "[a-z]++(?:'[a-z]{1,2})?"
_PLAIN_WORD = re.compile(rf"""[*('>]?("?)({PLAIN_WORD})[)']?[:;]?([.,!?"]*)""")
_ALPHANUMERIC = re.compile(rf"(?:[a-z0-9@$]++|{_LETTER})++")
_QUANTITY = re.compile(r"[$#+]?\d[\d.,:/-]*(?:[skmx$]|st|nd|rd|th|am|pm)?")
_LETTERS_FOR_DIGITS = re.compile(r"(?=.*[g-z])[a-z013457]{1,14}")
_NUMBERED_WORD = re.compile(r"[^\W\d]+\d{1,4}|\d{1,4}[^\W\d]+")
_BROKEN_BY_EMOJI = re.compile(r"[a-z]+(?:[^\w\x00-\u2100]{1,3}[a-z]+)+")
_DIGIT_OR_MASK = re.compile(r"[\d*]")
_COMMON_RANK = 3_000


class WordReader:
    """Reads chunks against a vocabulary, given as each word's rank by frequency."""

    def __init__(self, ranks: Mapping[str, int]) -> None:
        self._ranks = ranks
        self._separator = Separator(ranks)

    def read(self, chunk: str) -> list[str]:
        """The words of `chunk`, with disguises undone and a repeated sign counted once."""
        if chunk in self._ranks:
            return [chunk]
        if chunk.isalpha() and chunk.isascii():
            return self._word(chunk)
        if plain := _PLAIN_WORD.fullmatch(chunk):
            before, word, after = plain.groups()
            return [*before, *self._word(word), *dict.fromkeys(after)]
        if "." not in chunk:
            return self._stretch(chunk)
        words = []
        for place, stretch in enumerate(_LINK.split(chunk)):
            if stretch:
                words += [LINK] if place % 2 else self._stretch(stretch)
        return words

    def read_spaced(self, letters: str) -> list[str]:
        """The words of text that was spelled o u t, given with its gaps removed."""
        words = []
        for word in self.read(letters):
            words += self._separator.split(word) if word.isalpha() else [word]
        return words

    def _stretch(self, stretch: str) -> list[str]:
        before, *rest = _CLUSTER.split(stretch, 1)
        cluster, after = rest or ("", "")
        words = self._cluster(cluster) if cluster else []
        if before:
            words[:0] = dict.fromkeys(_SIGNS.findall(before))
        if after:
            words += dict.fromkeys(_SIGNS.findall(after))
        return words

    def _cluster(self, cluster: str) -> list[str]:
        if cluster in self._ranks:
            return [cluster]
        if _QUANTITY.fullmatch(cluster):
            return [NUMBER]
        if cluster.isalpha():
            return self._word(cluster)
        word = disguises.with_letters(cluster, self._ranks) if cluster[0] != "#" else None
        if word and (cluster[0] != "@" or self._ranks[word] < _COMMON_RANK or len(word) > 6):
            return [word]
        if cluster[0] in "@#" and cluster[1:].isidentifier():
            return self._part(cluster)
        pieces = _ALPHANUMERIC.findall(cluster)
        joined = "".join(pieces)
        if len(pieces) > 2 and len(joined) < 1.5 * len(pieces) and not joined.isdigit():
            return self.read_spaced(joined)
        if len(pieces) > 1 and self._is_broken_word(cluster, pieces, joined):
            return self._part(joined)
        words: list[str] = []
        for part in _PART.findall(cluster):
            if len(part) > 1 or part not in words[-1:]:
                words += self._part(part)
        return words

    def _part(self, part: str) -> list[str]:
        if part in self._ranks or (len(part) == 1 and not part.isdigit()):
            return [part]
        if part[0] == "@":
            return [MENTION]
        if part[0] == "#":
            tag = part[1:]
            return self._separator.split(tag, 3.0) if tag.isalpha() else self._part(tag)
        if _QUANTITY.fullmatch(part):
            return [NUMBER]
        if part[-1] == "*" and len(bare := part.rstrip("*")) > 2:
            return self._part(bare)
        if part.isalpha() or not _DIGIT_OR_MASK.search(part):
            return self._word(part)
        if word := disguises.with_letters(part, self._ranks):
            return [word]
        if len(part) > 11 and len(words := self._separator.split(part, 2.6)) > 1:
            return words
        if "*" in part or _NUMBERED_WORD.fullmatch(part):
            return [part]
        if _LETTERS_FOR_DIGITS.fullmatch(part):
            return self._word(disguises.likeliest_letters(part))
        return [CODE]

    def _word(self, word: str) -> list[str]:
        ranks = self._ranks
        if word in ranks:
            return [word]
        if not word.isascii():
            # A word wholly in another script may be meant as written, even if it looks English.
            mixed = min(word) <= "z"
            if (mixed or len(word) > 2) and (known := disguises.with_letters(word, ranks)):
                return [known]
            if not mixed:
                return [word]
            word = disguises.likeliest_letters(word)
        if word.endswith("'s") and word[:-2] in ranks:
            return [word[:-2], "'s"]
        if disguises.is_stretched(word):
            if known := disguises.unstretched(word, ranks):
                return [known]
            word = disguises.shortened(word)
        if len(word) < 6:
            return [word]
        # The longer a run, the less likely that a name or a foreign word splits well by chance.
        return self._separator.split(word, min(1.5 + 0.075 * len(word), 3.4))

    def _is_broken_word(self, cluster: str, pieces: list[str], joined: str) -> bool:
        """Whether signs break up one word ("id.iot") rather than join two ("pen-is")."""
        known, by_emoji = joined in self._ranks, _BROKEN_BY_EMOJI.fullmatch(cluster) is not None
        if known == by_emoji:
            return known
        return not all(len(piece) > 1 and self._separator.is_likely_word(piece) for piece in pieces)
