"""A corpus and its splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from comity.errors import InputError
from comity.text.tokens import Indices

Labels = NDArray[np.int64]  # 1 is abusive, 0 harmless, and UNLABELLED a blank
UNLABELLED = -1  # Only in a corpus that is read to be described.

TRAIN, DEV, TEST, UNSPLIT = "train", "dev", "test", "all"
CLASS_NAMES = ("harmless", "abusive")
_SHARES = {TRAIN: 3, DEV: 1, TEST: 1}
_FEWEST_PER_CLASS = sum(_SHARES.values())


@dataclass(frozen=True)
class Split:
    texts: Sequence[str]
    labels: Labels | None

    def take(self, rows: Indices) -> "Split":
        labels = None if self.labels is None else self.labels[rows]
        return Split([self.texts[row] for row in rows.tolist()], labels)


@dataclass(frozen=True)
class Corpus:
    """`splits` holds some of train, dev and test, or else the one split "all"."""

    name: str
    splits: Mapping[str, Split]

    def for_training(self, seed: int = 0, *, test: bool = True) -> "Corpus":
        """The corpus with train, dev and, if `test` is set, test, each holding both classes.

        Missing splits are drawn from the training rows, class by class, in the ratio 3:1:1.
        """
        splits = {TRAIN if name == UNSPLIT else name: rows for name, rows in self.splits.items()}
        if TRAIN not in splits:
            raise InputError(f"{self.name}: it has no train split, only {' and '.join(splits)}.")
        for name, split in self.splits.items():
            self._check_classes(split, "it" if name == UNSPLIT else f"its {name} split")
        if missing := [name for name in (DEV, TEST)[: 1 + test] if name not in splits]:
            splits |= self._divide(splits[TRAIN], missing, seed)
        return Corpus(self.name, {name: splits[name] for name in _SHARES if name in splits})

    def _check_classes(self, split: Split, subject: str) -> None:
        if split.labels is None:
            raise InputError(f"{self.name}: {subject} has no labels, and training needs them.")
        if len(present := np.unique(split.labels)) < 2:
            held = f"only {CLASS_NAMES[present[0]]}" if len(present) else "no"
            raise InputError(
                f"{self.name}: {subject} has {held} comments, and training needs both classes."
            )

    def _divide(self, split: Split, missing: list[str], seed: int) -> dict[str, Split]:
        """Texts that differ only in case or spacing move as one, whatever their labels."""
        assert split.labels is not None
        keys = [" ".join(text.casefold().split()) for text in split.texts]
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        groups = np.array([numbers[key] for key in keys])
        abusive = 2 * np.bincount(groups, split.labels) >= np.bincount(groups)
        rng = np.random.default_rng(seed)
        places = np.full(len(numbers), len(missing))
        for label, class_name in enumerate(CLASS_NAMES):
            members = rng.permutation((abusive == label).nonzero()[0])
            if len(members) < _FEWEST_PER_CLASS:
                raise InputError(
                    f"{self.name}: too few rows to split. It has {len(members)} distinct "
                    f"{class_name} comments, and each class needs at least {_FEWEST_PER_CLASS}."
                )
            size = round(len(members) / sum(_SHARES.values()))
            for place in range(len(missing)):
                places[members[place * size : (place + 1) * size]] = place
        names = enumerate([*missing, TRAIN])
        return {name: split.take((places[groups] == place).nonzero()[0]) for place, name in names}
