"""From comments to word numbers, and from words back to their place in the comment."""

import struct
from array import array
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, count, filterfalse, groupby

import numpy as np

from comity.errors import InputError
from comity.text.bulk import BulkReader
from comity.text.chunks import CHUNK, chunks_of, is_spaced
from comity.text.normalise import normalise, origins
from comity.text.tokens import Indices, Tokens
from comity.text.words import WordReader

MAX_COMMENT_CHARS = 1_000_000

_pack = struct.Struct("i").pack
_BULK_CHARS = 5_000  # With fewer, NumPy costs more than it saves.
_MEMO_BYTES, _ENTRY_BYTES = 40_000_000, 160  # by a rough count


def list_comments(texts: Iterable[str]) -> list[str]:
    """The comments as a checked list. A string would give its letters, and a table its headings."""
    if isinstance(texts, str | bytes):
        raise InputError("Give a list of comments, not a single string. To score one, call score.")
    if getattr(texts, "ndim", 1) > 1:
        raise InputError('Give one column of comments, such as frame["text"], not a table.')
    texts = list(texts)
    check_comments(texts)
    return texts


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


class _Memo(dict[str, bytes]):
    """The word numbers of the chunks seen lately, packed so that a comment is one `join`.

    A word outside the vocabulary gets a number past its end. Entries are only ever added, so
    threads may share a memo; a full one is replaced, never cleared.
    """

    def __init__(self, read: Callable[[str], list[str]], ranks: dict[str, int]) -> None:
        self._read = read
        self._ranks = ranks
        self._numbers = count(len(ranks))
        self._new_numbers: dict[str, int] = {}
        self.new_words: dict[int, str] = {}
        self.size = 0

    def __missing__(self, chunk: str) -> bytes:
        if chunk.isalpha() and chunk.isascii() and (rank := self._ranks.get(chunk.lower())):
            self[chunk] = _pack(rank)
            self.size += _ENTRY_BYTES
        else:
            self._learn([chunk])
        return self[chunk]

    def read_all(self, chunks: list[str]) -> tuple[Indices, Indices]:
        """The word numbers of these chunks, and how many each has."""
        # In order, neighbours are of a kind and share stems, which the processor's caches reward.
        self._learn(sorted({*filterfalse(self.__contains__, chunks)}))
        packed = [*map(self.__getitem__, chunks)]
        return _unpack(packed), np.fromiter(map(len, packed), np.intp) >> 2

    def _learn(self, chunks: Collection[str]) -> None:
        read, rank, number = self._read, self._ranks.get, self.number
        for chunk in chunks:
            numbers = array("i")
            for word in read(chunk):
                numbers.append(rank(word) or number(word))
            self[chunk] = numbers.tobytes()
        self.size += _ENTRY_BYTES * len(chunks) + 10 * sum(map(len, chunks))

    def number(self, word: str) -> int:
        number = self._ranks.get(word)
        if number is None and (number := self._new_numbers.get(word)) is None:
            number = next(self._numbers)
            self.new_words[number] = word
            self.size += 200
            number = self._new_numbers.setdefault(word, number)
        return number


class Tokenizer:
    """Reads comments against a vocabulary of distinct words, listed from commonest to rarest."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = vocabulary
        self.ranks = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        if len(self.ranks) < len(vocabulary):
            raise InputError("A vocabulary lists a word twice.")
        self._reader = WordReader(self.ranks)
        self.forget()

    def encode(self, texts: Sequence[str]) -> Tokens:
        """All the words of several comments, as numbers."""
        memo = self._memo
        if sum(map(len, texts)) >= _BULK_CHARS:
            ids, lengths = self._bulk.read(texts, memo.read_all)
            return self._tokens(memo, ids, np.concatenate([[0], lengths.cumsum()]))
        packed = [b"".join(map(memo.__getitem__, chunks_of(text))) for text in texts]
        bounds = [0, *accumulate([len(part) >> 2 for part in packed])]
        return self._tokens(memo, _unpack(packed), bounds)

    def number(self, words: Sequence[str], bounds: Sequence[int]) -> Tokens:
        """Tokens for words taken as they are. Comment `i` is `words[bounds[i]:bounds[i + 1]]`."""
        memo = self._memo
        return self._tokens(memo, np.fromiter(map(memo.number, words), np.intp), bounds)

    def _tokens(self, memo: _Memo, ids: Indices, bounds: Sequence[int] | Indices) -> Tokens:
        """Renumber the memo's new words from the vocabulary's end, in order of appearance."""
        if memo.size > _MEMO_BYTES:
            self.forget()
        first = len(self.ranks)
        new: dict[int, int] = {}
        unknown = (ids >= first).nonzero()[0]
        if len(unknown):
            ids[unknown] = [new.setdefault(at, first + len(new)) for at in ids[unknown].tolist()]
        return Tokens(ids, np.array(bounds), self.vocabulary, [memo.new_words[at] for at in new])

    def words(self, text: str) -> list[str]:
        """All the words of a comment, in order."""
        tokens = self.encode([text])
        return tokens.spell(tokens.ids)

    def offsets(self, text: str, only: Iterable[int] | None = None) -> list[tuple[int, int]]:
        """The start and end in `text` of each of `words(text)`, or `only` of some, in order."""
        memo = self._memo
        chunks = list(CHUNK.finditer(text))
        firsts = [0, *accumulate([len(memo[chunk[0]]) >> 2 for chunk in chunks])]
        found = []
        places = range(firsts[-1]) if only is None else only
        for at, own in groupby(places, lambda place: bisect(firsts, place) - 1):
            chunk, start = chunks[at][0], chunks[at].start()
            whole = chunk.isalnum() and firsts[at + 1] == firsts[at] + 1
            within = [(0, len(chunk))] if whole else _locate(self._read_chunk(chunk), chunk)
            found += [(start + a, start + b) for a, b in (within[n - firsts[at]] for n in own)]
        return found

    def forget(self) -> None:
        """Drop the memo of chunks, which holds fragments of the comments read so far."""
        self._memo = _Memo(self._read_chunk, self.ranks)

    @cached_property
    def _bulk(self) -> BulkReader:
        return BulkReader(self.ranks)

    def _read_chunk(self, chunk: str) -> list[str]:
        text = normalise(chunk)
        if " " not in text:
            return self._reader.read(text)
        if is_spaced(chunk) and sum(map(str.isalpha, text)) > 1:
            runs = [run.replace(" ", "") for run in text.split("  ")]
            return [word for run in runs for word in self._reader.read_spaced(run)]
        return [word for part in text.split() for word in self._reader.read(part)]


def _unpack(packed: list[bytes]) -> Indices:
    return np.frombuffer(b"".join(packed), np.intc).astype(np.intp)


def _locate(words: list[str], chunk: str) -> list[tuple[int, int]]:
    """Where the words of a chunk stand in it. A respelled word takes the gap it must lie in."""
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
