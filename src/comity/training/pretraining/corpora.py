"""Reading the folder of source corpora, with the teacher's scores of comments and of crops."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from comity.errors import InputError
from comity.scoring.network import ATTRIBUTES
from comity.scoring.scorer import sigmoid
from comity.text.tokens import Floats, Indices
from comity.training.pretraining import teachers

# In these, a 0 means "no hate", and the comment may still be abusive.
HATE_ONLY = ("dynahate", "edos", "gab", "hatemoji_build", "implicit_hate", "measuring_hate")
_TEACHER_COLUMNS = [f"bert_{name}" for name in ("toxicity", *ATTRIBUTES)]
_SENTENCE = re.compile(r"\S[^.!?\n]*[.!?]*")
_CROP_CHARS = 1200


@dataclass(frozen=True)
class Split:
    table: pa.Table
    texts: list[str]
    labels: Floats

    def numbers(self, column: str) -> Floats:
        """A column's values, with NaN where it or they are missing."""
        if column not in self.table.column_names:
            return np.full(len(self.texts), np.nan, np.float32)
        return np.array(self.table[column].cast(pa.float32()), np.float32)


@dataclass(frozen=True)
class Crops:
    """Pieces of training comments. They have no labels, only the teacher's scores."""

    parents: Indices
    texts: list[str]
    teacher: Floats


@dataclass(frozen=True)
class Corpus:
    name: str
    hate_only: bool
    train: Split
    dev: Split | None
    teacher: Floats  # [train rows, 6]: probabilities of toxicity and of the attributes
    crops: Crops


def read_corpora(folder: Path, hate_only: Collection[str], cache: Path) -> list[Corpus]:
    """Every `folder/NAME/train.parquet`, with its `dev.parquet` and `crops.parquet` if any."""
    folders = sorted(path.parent for path in folder.glob("*/train.parquet"))
    if not folders:
        raise InputError(f"{folder}: no corpora found. Each needs a NAME/train.parquet.")
    trains = [_read_split(own / "train.parquet") for own in folders]
    devs = [_read_split(p) if (p := own / "dev.parquet").exists() else None for own in folders]
    if all(dev is None or own.name in hate_only for own, dev in zip(folders, devs, strict=True)):
        raise InputError(f"{folder}: calibration needs a dev.parquet in a general-abuse corpus.")
    return [
        Corpus(
            own.name,
            own.name in hate_only,
            train,
            dev,
            _teacher_scores(train.table, train.texts, cache),
            _crops(own / "crops.parquet", train.texts, cache),
        )
        for own, train, dev in zip(folders, trains, devs, strict=True)
    ]


def _read_table(path: Path, *columns: str) -> pa.Table:
    try:
        table = pq.read_table(path)
    except pa.ArrowException as error:
        raise InputError(f"{path}: this is not a readable Parquet file.") from error
    for column in columns:
        if column not in table.column_names or table[column].null_count:
            raise InputError(f"{path}: every row needs a value in a column named '{column}'.")
    return table


def _read_split(path: Path) -> Split:
    table = _read_table(path, "text", "label")
    texts, labels = table["text"].to_pylist(), table["label"].to_pylist()
    if not texts or not all(isinstance(text, str) for text in texts):
        raise InputError(f"{path}: the column 'text' must hold comments.")
    for row, label in enumerate(labels, 1):
        if label not in (0, 1):
            raise InputError(f"{path}, row {row}: the label is {label!r}, and must be 0 or 1.")
    return Split(table, texts, np.array(labels, np.float32))


def _teacher_scores(table: pa.Table, texts: list[str], cache: Path) -> Floats:
    logits = np.full((len(texts), len(_TEACHER_COLUMNS)), np.nan, np.float32)
    if set(_TEACHER_COLUMNS) <= set(table.column_names):
        logits[:] = np.stack([np.array(table[name]) for name in _TEACHER_COLUMNS], axis=1)
    missing = np.flatnonzero(np.isnan(logits).any(axis=1))
    if len(missing):
        logits[missing] = teachers.cached(teachers.toxicity, [texts[row] for row in missing], cache)
    return sigmoid(logits).astype(np.float32)


def _crops(path: Path, parents: list[str], cache: Path) -> Crops:
    table = _read_table(path, "row", "start", "end") if path.exists() else _cut_crops(parents)
    rows, starts, ends = (table[name].to_pylist() for name in ("row", "start", "end"))
    if not all(0 <= row < len(parents) for row in rows):
        raise InputError(f"{path}: it names rows that train.parquet doesn't have.")
    texts = [parents[row][start:end] for row, start, end in zip(rows, starts, ends, strict=True)]
    return Crops(np.array(rows, np.intp), texts, _teacher_scores(table, texts, cache))


def _cut_crops(texts: list[str]) -> pa.Table:
    """Up to ten sentences of each comment, and one random run of 1 to 14 words."""
    rng = np.random.default_rng(0)
    crops = []
    for row, text in enumerate(texts):
        head = text[:_CROP_CHARS]
        spans = {sentence.span() for sentence in list(_SENTENCE.finditer(head))[:10]}
        if words := list(re.finditer(r"\S+", head)):
            first = rng.integers(len(words))
            run = words[first : first + rng.integers(1, 15)]
            spans.add((run[0].start(), run[-1].end()))
        crops += [(row, a, b) for a, b in sorted(spans) if text[a:b] != text.strip()]
    columns = np.array(crops, np.int64).reshape(-1, 3).T
    return pa.table(dict(zip(("row", "start", "end"), columns, strict=True)))
