"""Reading a corpus: any table, a folder of splits, Detox's two files, or the paper's tweets."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from comity.errors import InputError
from comity.evaluation.corpora.corpus import (
    DEV,
    TEST,
    TRAIN,
    UNLABELLED,
    UNSPLIT,
    Corpus,
    Labels,
    Split,
)
from comity.files import Source, Table, open_table, parse_labels
from comity.files.columns import (
    LABEL_NAMES,
    find_column,
    find_label_column,
    find_text_column,
    fold,
    listed,
)
from comity.files.labels import check_heading, label_text

log = logging.getLogger(__name__)
DETOX_COMMENTS, DETOX_RATINGS = "attack_annotated_comments.tsv", "attack_annotations.tsv"
_TWEET_CLASSES = {"none": "0", "neither": "0", "racism": "1", "sexism": "1"}
_LABEL_COLUMNS = {name for rank in LABEL_NAMES for name in rank}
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


def read_corpus(path: Path, reading: Reading | None = None) -> Corpus:
    """A file, which may have a `split` column, or a folder of files named train, dev and test.

    Either of Detox's files, or their folder, gives its comments labelled by the raters' majority.
    """
    return read_corpora([path], reading or Reading())[0]


def read_corpora(paths: Sequence[Path], reading: Reading) -> list[Corpus]:
    """Several corpora. A column or label named in `reading` applies to the files that have it."""
    reader = _Reader(reading, several=len(paths) > 1)
    corpora = [Corpus(str(path), reader.splits(path)) for path in paths]
    named = [reading.text_column, reading.label_column, *(reading.positive or ())]
    if unused := [name for name in named if name and name not in reader.used]:
        raise InputError(f"No corpus has a column or label called {listed(unused)}.")
    return corpora


class _Reader:
    def __init__(self, reading: Reading, *, several: bool) -> None:
        self._reading, self._several = reading, several
        self.used: set[str] = set()

    def splits(self, path: Path) -> dict[str, Split]:
        if not path.is_dir():
            return self._file(
                path.with_name(DETOX_COMMENTS) if path.name == DETOX_RATINGS else path
            )
        if (path / DETOX_COMMENTS).is_file():
            return self._file(path / DETOX_COMMENTS)
        files = _split_files(path)
        return {name: self._file(file, whole=True)[UNSPLIT] for name, file in files.items()}

    def _file(self, path: Path, *, whole: bool = False) -> dict[str, Split]:
        reading = self._reading
        source = Source(path, format=reading.format, encoding=reading.encoding, sheet=reading.sheet)
        with open_table(source, column=None if self._several else reading.text_column) as table:
            table.survey()
            indexes = self._columns(table, whole)
            rows, cells = _cells(table, indexes)
        if not rows:
            raise source.error("it has no comments.")
        if reading.needs_labels and "label" in cells:
            rows, cells = _only_labelled(source, rows, cells)
        texts, labels = cells["text"], None
        if "rev_id" in cells:
            texts = [t.replace("NEWLINE_TOKEN", "\n").replace("TAB_TOKEN", "\t") for t in texts]
            if reading.needs_labels or path.with_name(DETOX_RATINGS).is_file():
                labels = _majority(source, path.with_name(DETOX_RATINGS), cells["rev_id"], rows)
        elif "label" in cells:
            labels = self._labels(source, table.columns[indexes["label"]], cells["label"], rows)
        return _by_split(source, Split(texts, labels), cells.get("split"), rows)

    def _columns(self, table: Table, whole: bool) -> dict[str, int]:
        names = set(map(fold, table.columns))
        text_column, label_column = (
            self._applies(name, fold(name or "") in names)
            for name in (self._reading.text_column, self._reading.label_column)
        )
        if label_column is None and not names & _LABEL_COLUMNS:
            label_column = min(names & _TWEET_COLUMNS, default=None)
        has_labels = bool(label_column or names & _LABEL_COLUMNS)
        indexes = {"text": find_text_column(table, text_column)}
        if not has_labels and {"revid", "comment"} <= names:
            indexes["rev_id"] = find_column(table, "rev_id")
        elif has_labels or self._reading.needs_labels:
            indexes["label"] = find_label_column(table, label_column)
        if "split" in names and not whole:
            indexes["split"] = find_column(table, "split")
        return indexes

    def _labels(
        self, source: Source, heading: str, values: list[str], rows: list[int]
    ) -> Labels | None:
        filled = np.array([value != "" for value in values])
        values, rows = list(compress(values, filled)), list(compress(rows, filled))
        present = {value.casefold().removesuffix(".0") for value in values}
        named = self._reading.positive or ()
        positive = [n for n in named if self._applies(n, n.strip().casefold() in present)]
        if not positive and present <= _TWEET_CLASSES.keys():
            values = [_TWEET_CLASSES[value.casefold()] for value in values]
        labels = np.full(len(filled), UNLABELLED, np.int64)
        try:
            check_heading(source, heading, values, positive)
            labels[filled] = parse_labels(
                values, positive=positive, where=lambda at: f"{source}, row {rows[at]}"
            )
        except InputError as error:
            if self._reading.needs_labels or positive:
                raise
            log.warning("Leaving out the labels. %s", error)
            return None
        return labels if values else None

    def _applies(self, name: str | None, present: bool) -> str | None:
        """`name`, unless this file lacks it and another file may be meant."""
        if name is None or (self._several and not present):
            return None
        self.used.add(name)
        return name


def _split_files(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        name = _SPLIT_NAMES.get(file.name.partition(".")[0].casefold())
        if name and file.is_file() and files.setdefault(name, file) != file:
            raise InputError(
                f"{folder}: {files[name].name} and {file.name} are both its {name} split."
            )
    if not files:
        raise InputError(f"{folder}: this folder has no file named train, dev or test.")
    return {name: files[name] for name in (TRAIN, DEV, TEST) if name in files}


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


def _only_labelled(
    source: Source, rows: list[int], cells: dict[str, list[str]]
) -> tuple[list[int], dict[str, list[str]]]:
    labels = cells["label"]
    if not any(labels):
        raise source.error("it has no labelled comments.")
    if blank := labels.count(""):
        log.warning("Skipping the rows of %r that have no label: %d.", str(source), blank)
    kept = {name: list(compress(column, labels)) for name, column in cells.items()}
    return list(compress(rows, labels)), kept


def _majority(comments: Source, ratings: Path, ids: list[str], rows: list[int]) -> Labels:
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
