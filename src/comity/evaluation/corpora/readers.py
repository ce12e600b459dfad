"""Reading a corpus: any table, a folder of splits, Detox's two files, or the paper's tweets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from comity.errors import InputError
from comity.evaluation.corpora.corpus import DEV, TEST, TRAIN, UNSPLIT, Corpus, Split
from comity.files import Source, Table, open_table, parse_labels
from comity.files.columns import (
    LABEL_NAMES,
    find_column,
    find_label_column,
    find_text_column,
    fold,
    listed,
)
from comity.files.labels import label_text

DETOX_COMMENTS, DETOX_RATINGS = "attack_annotated_comments.tsv", "attack_annotations.tsv"
_TWEET_CLASSES = {"none": "0", "neither": "0", "racism": "1", "sexism": "1"}
_TWEET_COLUMNS = {"annotation", "category"}
_SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["dev", "val", "valid", "validation", "development"], DEV),
    **dict.fromkeys(["test", "testing"], TEST),
}


@dataclass(frozen=True)
class Reading:
    """How to read files whose names and headers don't say."""

    text_column: str | None = None
    label_column: str | None = None
    positive: Sequence[str] | None = None
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    needs_labels: bool = True


def read_corpora(paths: Sequence[Path], reading: Reading) -> list[Corpus]:
    """Several corpora. A column or label named in `reading` applies to the files that have it."""
    return [_read(path, reading, among_others=len(paths) > 1) for path in paths]


def read_corpus(path: Path, reading: Reading | None = None) -> Corpus:
    """A file, which may have a `split` column, or a folder of files named train, dev and test.

    Either of Detox's files, or their folder, gives its comments labelled by the raters' majority.
    """
    return _read(path, reading or Reading(), among_others=False)


def _read(path: Path, reading: Reading, *, among_others: bool) -> Corpus:
    if not path.is_dir():
        file = path.with_name(DETOX_COMMENTS) if path.name == DETOX_RATINGS else path
        return Corpus(str(path), _read_file(file, reading, among_others))
    if (path / DETOX_COMMENTS).is_file():
        return Corpus(str(path), _read_file(path / DETOX_COMMENTS, reading, among_others))
    files: dict[str, Path] = {}
    for file in sorted(path.iterdir()):
        name = _SPLIT_NAMES.get(file.name.partition(".")[0].casefold())
        if name and file.is_file() and files.setdefault(name, file) != file:
            raise InputError(
                f"{path}: {files[name].name} and {file.name} are both its {name} split."
            )
    if not files:
        raise InputError(f"{path}: this folder has no file named train, dev or test.")
    splits = {
        name: _read_file(files[name], reading, among_others, whole=True)[UNSPLIT]
        for name in (TRAIN, DEV, TEST)
        if name in files
    }
    return Corpus(str(path), splits)


def _read_file(
    path: Path, reading: Reading, among_others: bool, *, whole: bool = False
) -> dict[str, Split]:
    source = Source(path, format=reading.format, encoding=reading.encoding, sheet=reading.sheet)
    with open_table(source, column=None if among_others else reading.text_column) as table:
        table.survey()
        names = set(map(fold, table.columns))
        text_column, label_column = (
            None if among_others and name and fold(name) not in names else name
            for name in (reading.text_column, reading.label_column)
        )
        has_labels = bool(label_column or names & _TWEET_COLUMNS.union(*LABEL_NAMES))
        is_detox = not has_labels and {"revid", "comment"} <= names
        indexes = {"text": find_text_column(table, text_column)}
        if is_detox:
            indexes["id"] = find_column(table, "rev_id")
        elif has_labels or reading.needs_labels:
            indexes["label"] = _label_column(table, label_column, names)
        if "split" in names and not whole:
            indexes["split"] = find_column(table, "split")
        rows, cells = _cells(table, indexes)
    if not rows:
        raise source.error("it has no comments.")

    texts, labels = cells["text"], None
    if is_detox:
        texts = [t.replace("NEWLINE_TOKEN", "\n").replace("TAB_TOKEN", "\t") for t in texts]
        if reading.needs_labels or path.with_name(DETOX_RATINGS).is_file():
            labels = _majority(source, path.with_name(DETOX_RATINGS), cells["id"], rows)
    elif "label" in cells:
        try:
            labels = _labels(source, cells["label"], rows, reading.positive, among_others)
        except InputError:
            if reading.needs_labels or reading.positive or label_column:
                raise
    return _by_split(source, Split(texts, labels), cells.get("split"), rows)


def _label_column(table: Table, name: str | None, names: set[str]) -> int:
    if name is None and not names & set().union(*LABEL_NAMES):
        name = min(names & _TWEET_COLUMNS, default=None)
    return find_label_column(table, name)


def _cells(table: Table, indexes: dict[str, int]) -> tuple[list[int], dict[str, list[str]]]:
    rows: list[int] = []
    cells: dict[str, list[str]] = {name: [] for name in indexes}
    for block in table.blocks():
        rows += block.rows
        for name, index in indexes.items():
            is_text = name == "text"
            cells[name] += (
                table.comments(block, index) if is_text else map(label_text, block.column(index))
            )
    return rows, cells


def _labels(
    source: Source,
    values: list[str],
    rows: list[int],
    positive: Sequence[str] | None,
    among_others: bool,
) -> NDArray[np.int64]:
    present = {value.casefold() for value in values}
    if positive and among_others:
        positive = [name for name in positive if name.strip().casefold() in present]
    if not positive and present <= {"", *_TWEET_CLASSES}:
        values = [value and _TWEET_CLASSES[value.casefold()] for value in values]
    return parse_labels(values, positive=positive, where=lambda at: f"{source}, row {rows[at]}")


def _majority(
    comments: Source, ratings: Path, ids: list[str], rows: list[int]
) -> NDArray[np.int64]:
    """A comment is an attack if more than half of its raters say so."""
    if not ratings.is_file():
        raise comments.error(f"its labels are in {DETOX_RATINGS}, which must lie beside it.")
    with open_table(ratings, column="rev_id") as table:
        indexes = {name: find_column(table, name) for name in ("rev_id", "attack")}
        lines, cells = _cells(table, indexes)
    votes = parse_labels(cells["attack"], where=lambda at: f"{ratings}, row {lines[at]}")
    margins: dict[str, int] = defaultdict(int)
    for rev_id, vote in zip(cells["rev_id"], votes.tolist(), strict=True):
        margins[rev_id.removesuffix(".0")] += 2 * vote - 1
    ids = [rev_id.removesuffix(".0") for rev_id in ids]
    for row, rev_id in zip(rows, ids, strict=True):
        if rev_id not in margins:
            raise comments.error(f"{ratings.name} has no rating of {listed([rev_id])}.", row)
    return np.array([margins[rev_id] > 0 for rev_id in ids], np.int64)


def _by_split(
    source: Source, comments: Split, values: list[str] | None, rows: list[int]
) -> dict[str, Split]:
    if values is None or not any(values):
        return {UNSPLIT: comments}
    names = [_SPLIT_NAMES.get(value.casefold(), "") for value in values]
    if "" in names:
        at = names.index("")
        raise source.error(
            f"the split is {listed([values[at]])}, not train, dev or test.", rows[at]
        )
    column = np.array(names)
    return {
        name: comments.take((column == name).nonzero()[0])
        for name in (TRAIN, DEV, TEST)
        if name in names
    }
