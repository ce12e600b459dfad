"""From comments to word numbers, and from words back to their place in the comment."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, repeat

import numpy as np

from comity.errors import InputError
from comity.text.normalise import TAG, normalise, origins
from comity.text.tokens import Tokens
from comity.text.words import WordReader

MAX_COMMENT_CHARS = 1_000_000

# A chunk is what stands between spaces, unless those spaces lie in a tag or spell o u t a word.
_SPACED = r"""["'(]?[\w@$](?: {1,4}[\w@$!*',.?](?= ))+ [\w@$][.,!?"')]*(?!\S)"""
_CHUNK = re.compile(rf"{_SPACED}|(?:[^\s<\[]+|{TAG}|\S)+")
_IS_SPACED = re.compile(_SPACED).fullmatch
# Begins with a literal, which makes the search far quicker than one for the chunks themselves.
_MAY_BE_SPACED = re.compile(r" \S [\w@$](?!\w)").search
_MEMO_CHUNKS = 120_000
_MEMO_CHUNK_CHARS = 40


def check_comments(texts: Sequence[object]) -> None:
    """Refuse anything but strings of a size that a comment can have."""
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            fault = f"is {type(text).__name__}, not a string"
        elif len(text) > MAX_COMMENT_CHARS:
            fault = f"has {len(text):,} characters; the limit is {MAX_COMMENT_CHARS:,}"
        else:
            continue
        which = "The comment" if len(texts) == 1 else f"The comment at index {index}"
        raise InputError(f"{which} {fault}.")


class _Memo(dict[str, tuple[str, ...]]):
    """The words of the chunks seen lately. Entries never change, so threads may share it."""

    def __init__(self, read: Callable[[str], list[str]]) -> None:
        self._read = read

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        words = tuple(self._read(chunk))
        if len(chunk) <= _MEMO_CHUNK_CHARS:
            if len(self) >= _MEMO_CHUNKS:
                self.clear()
            self[chunk] = words
        return words


class Tokenizer:
    """Reads comments against a vocabulary, which lists its words from commonest to rarest."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = vocabulary
        self.ranks = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        self._reader = WordReader(self.ranks)
        self._memo = _Memo(self._read_chunk)

    def words(self, text: str) -> list[str]:
        """All the words of a comment, in order."""
        spaces_matter = "<" in text or "[" in text or _MAY_BE_SPACED(text)
        chunks = _CHUNK.findall(text) if spaces_matter else text.split()
        return [*chain.from_iterable(map(self._memo.__getitem__, chunks))]

    def encode(self, texts: Sequence[str]) -> Tokens:
        """The words of several comments, as numbers."""
        words: list[str] = []
        ends = [0]
        for text in texts:
            words += self.words(text)
            ends.append(len(words))
        return self.number(words, ends)

    def number(self, words: list[str], bounds: Sequence[int]) -> Tokens:
        """Tokens for words already read. Comment `i` is `words[bounds[i]:bounds[i + 1]]`."""
        ids = np.fromiter(map(self.ranks.get, words, repeat(-1)), np.intp, len(words))
        new: dict[str, int] = {}
        unknown = (ids < 0).nonzero()[0]
        if len(unknown):
            first = len(self.vocabulary)
            ids[unknown] = [new.setdefault(words[at], first + len(new)) for at in unknown.tolist()]
        return Tokens(ids, np.array(bounds, np.intp), self.vocabulary, list(new))

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Where each of `words(text)` stands in `text`, as a start and an end."""
        return [
            (chunk.start() + start, chunk.start() + end)
            for chunk in _CHUNK.finditer(text)
            for start, end in _locate(self._memo[chunk[0]], chunk[0])
        ]

    def forget(self) -> None:
        """Drop the memo of chunks, which holds fragments of the comments read so far."""
        self._memo.clear()

    def _read_chunk(self, chunk: str) -> list[str]:
        lower = chunk.lower()
        if lower in self.ranks and chunk.isascii():
            return [lower]
        text = normalise(chunk)
        if " " not in text:
            return self._reader.read(text)
        if _IS_SPACED(chunk) and sum(map(str.isalpha, text)) > 1:
            runs = [run.replace(" ", "") for run in text.split("  ")]
            return [word for run in runs for word in self._reader.read_spaced(run)]
        return [word for part in text.split() for word in self._reader.read(part)]


def _locate(words: tuple[str, ...], chunk: str) -> list[tuple[int, int]]:
    """Where the words of a chunk stand in it. A respelled word takes the gap it must lie in."""
    if len(words) == 1 and chunk.isalnum():
        return [(0, len(chunk))]
    letters = normalise(chunk)
    sources = [
        source for source, letter in zip(origins(chunk), letters, strict=True) if letter != " "
    ]
    letters = letters.replace(" ", "")
    found: list[tuple[int, int]] = []
    at = skipped = 0
    for place, word in enumerate(words):
        start = letters.find(word, at + skipped, at + skipped + len(word) + 64)
        if start < 0:
            skipped += 1 if word[0] == "<" else len(word)
            continue
        found += [(at, start)] * (place - len(found)) + [(start, start + len(word))]
        at, skipped = start + len(word), 0
    found += [(min(at, len(letters) - 1), len(letters))] * (len(words) - len(found))
    return [(sources[start][0], sources[end - 1][1]) for start, end in found]
