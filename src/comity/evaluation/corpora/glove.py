"""Word vectors in GloVe's published form: a text file, or a zip of one file for each width."""

import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from comity.errors import InputError
from comity.scoring.network import Network
from comity.text.tokens import Floats

PAPER_WIDTH = 200
MAX_WORDS = 400_000  # All of glove.6B. Larger sets are cut here, as they list rare words last.
_BLOCK_LINES = 20_000


@dataclass(frozen=True)
class WordVectors:
    words: list[str]  # lower case, commonest first
    table: Floats  # [words, width]


def vectors_of(network: Network) -> WordVectors:
    """The vectors of the words that a model knows."""
    return WordVectors(list(network.tokenizer.vocabulary), network.vectors.known)


def choose_vectors(
    glove: Path | None, *, width: int | None, model: Path | None
) -> WordVectors | None:
    """The vectors of a GloVe file, if one is named. An option with no effect is refused."""
    if glove is None:
        if width:
            raise InputError(
                "--width chooses among the files of a GloVe zip, so it needs --vectors."
            )
        return None
    if model is not None:
        raise InputError("--vectors and --model each name word vectors. Give only one.")
    return read_glove(glove, width=width)


def read_glove(path: Path, *, width: int | None = None) -> WordVectors:
    """`width` chooses among the files of a zip, where the default is 200."""
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                name = _member(archive, path, width)
                with archive.open(name) as stream:
                    vectors = _parse(stream, f"{path}, {name}")
        else:
            with path.open("rb") as stream:
                vectors = _parse(stream, str(path))
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path}: this is not a whole zip file. Download it again.") from error
    if width not in (None, vectors.table.shape[1]):
        raise InputError(f"{path}: its vectors are {vectors.table.shape[1]} wide, not {width}.")
    return vectors


def _member(archive: zipfile.ZipFile, path: Path, width: int | None) -> str:
    names = [n for n in archive.namelist() if n.endswith(".txt") and not n.startswith("__MACOSX")]
    widths = {int(found[1]): n for n in names if (found := re.search(r"(\d+)d\.txt$", n))}
    if len(names) == 1:
        return names[0]
    if (width or PAPER_WIDTH) not in widths:
        held = ", ".join(map(str, sorted(widths))) or "none"
        raise InputError(
            f"{path}: it holds no vectors of width {width or PAPER_WIDTH}. "
            f"Choose one of its widths with --width: {held}."
        )
    return widths[width or PAPER_WIDTH]


def _parse(stream: Iterable[bytes], name: str) -> WordVectors:
    lines = ((number, line.strip()) for number, line in enumerate(stream, 1) if line.strip())
    words: dict[str, None] = {}
    blocks = []
    width = 0
    while len(words) < MAX_WORDS and (block := list(islice(lines, _BLOCK_LINES))):
        numbers, rows = [], []
        for number, line in block:
            if not width and re.fullmatch(rb"\d+ \d+", line):  # word2vec's and fastText's header
                continue
            word, row = _word_and_row(line)
            width = width or row.count(b" ") + 1
            if (found := row.count(b" ") + bool(row)) != width:
                if not words:
                    raise InputError(f"{name}, line {number}: expected a word and its numbers.")
                raise InputError(
                    f"{name}, line {number}: the vectors are of uneven width. "
                    f"This one has {found} numbers, and the first has {width}."
                )
            if word not in words and len(words) < MAX_WORDS:
                words[word] = None
                numbers.append(number)
                rows.append(row)
        if rows:
            blocks.append(_numbers(rows, numbers, name))
    if not words:
        raise InputError(f"{name}: it holds no word vectors.")
    return WordVectors(list(words), np.concatenate(blocks))


def _word_and_row(line: bytes) -> tuple[str, bytes]:
    """A few words of glove.840B hold spaces, as in ". . ." and "at name@domain.com"."""
    word, _, row = line.replace(b"\t", b" ").partition(b" ")
    while not re.match(rb"-?\.?\d|nan |-?inf ", row) and b" " in row:
        more, _, row = row.partition(b" ")
        word += b" " + more
    return word.decode("utf-8-sig", "replace").lower(), row


def _numbers(rows: list[bytes], line_numbers: list[int], name: str) -> Floats:
    try:
        table = np.loadtxt(rows, np.float32, comments=None, ndmin=2)
        if np.isfinite(table).all():
            return table
    except ValueError:
        pass
    if len(rows) == 1:
        raise InputError(f"{name}, line {line_numbers[0]}: expected a word and its numbers.")
    # Find the line at fault.
    return np.concatenate(
        [_numbers([r], [n], name) for r, n in zip(rows, line_numbers, strict=True)]
    )
