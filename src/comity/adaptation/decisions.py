"""A community's labels, checked and made ready for fitting."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from comity.errors import InputError
from comity.files.columns import listed
from comity.files.labels import label_text, parse_labels
from comity.scoring.lexicon import word_codes
from comity.text import Tokens, list_comments
from comity.text.tokens import Floats, Indices

MAX_CLASSES = 30
# Labels are not guessed, but beside one of these the other labels can only name kinds of abuse.
_NO_ABUSE = {"none", "harmless"}


@dataclass(frozen=True)
class Decisions:
    texts: list[str]
    abusive: NDArray[np.bool_]
    weights: Floats
    classes: list[str]  # each row's class; empty if labels only say abusive or not

    @classmethod
    def read(
        cls, texts: Iterable[str], labels: Iterable[Any], positive: Any, weights: ArrayLike | None
    ) -> "Decisions":
        if isinstance(texts, str | bytes) or isinstance(labels, str | bytes):
            raise InputError("Adapting takes a list of comments and a list of their labels.")
        texts, names = list_comments(texts), [label_text(label) for label in labels]
        if len(texts) != len(names):
            raise InputError(f"There are {len(texts):,} comments but {len(names):,} labels.")
        positive = kinds_of_abuse(names) if positive is None else positive
        abusive = parse_labels(names, positive=positive).astype(bool)
        return cls(texts, abusive, _weights(weights, len(texts)), _classes(names, positive))

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.classes)))

    @property
    def abusive_classes(self) -> tuple[str, ...]:
        sides = dict(zip(self.classes, self.abusive.tolist(), strict=False))
        return tuple(sorted(name for name, abusive in sides.items() if abusive))


def kinds_of_abuse(labels: Iterable[str]) -> list[str] | None:
    """The abusive labels among such as racism, sexism and none; None for any other labels."""
    names = {label.casefold() for label in labels} - {""}
    kinds = sorted(names - _NO_ABUSE)
    if not kinds or len(kinds) == len(names) or any(map(_is_yes_or_no, kinds)):
        return None
    return kinds


def is_content(word: str) -> bool:
    """Whether a word is more than punctuation, a link, a mention or the mark of a retweet."""
    return word[0] not in '<.,!?"' and word != "rt"


def comment_keys(tokens: Tokens) -> NDArray[np.uint32]:
    """A hash that copies of a comment share, whatever their case, signs, links and mentions."""
    present = np.bincount(tokens.ids).nonzero()[0]
    counted = np.zeros(len(tokens.vocabulary) + len(tokens.new_words), bool)
    counted[present] = list(map(is_content, tokens.spell(present)))
    hashes = (word_codes(tokens, tokens.ids) + 1).astype(np.uint64)
    for _ in range(2):
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    totals = np.concatenate([np.zeros(1, np.uint64), (hashes * counted[tokens.ids]).cumsum()])
    return np.diff(totals[tokens.bounds]).astype(np.uint32) >> np.uint32(1)


def deal_folds(keys: NDArray[np.uint32], abusive: NDArray[np.bool_], count: int = 0) -> Indices:
    """A fold for each row. Copies share one, labels are spread evenly, and order plays no part."""
    count = count or (10 if len(keys) < 300 else 5 if len(keys) < 20_000 else 3)
    groups = np.unique(keys, return_inverse=True)[1]
    mostly_abusive = np.bincount(groups, abusive - 0.5) > 0
    return (mostly_abusive.argsort(kind="stable").argsort() % count)[groups]


def _weights(weights: ArrayLike | None, count: int) -> Floats:
    fault = f"weights must be {count:,} finite numbers, one for each comment, and none below 0."
    try:
        values = np.ones(count, np.float32) if weights is None else np.asarray(weights, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(fault) from error
    if values.shape != (count,) or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(fault)
    # Large weights say which comments matter more, and are not further evidence.
    return values / max(1, values.sum() / max(np.count_nonzero(values), 1))


def _classes(names: list[str], positive: Any) -> list[str]:
    """Each label in its commonest spelling, if the labels tell more than two classes apart."""
    counts = Counter(names)
    spellings = {name.casefold(): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    if positive is None or len(spellings) < 3 or all(map(_is_yes_or_no, spellings)):
        return []
    if len(spellings) > MAX_CLASSES:
        raise InputError(
            f"There are {len(spellings):,} different labels, and a model holds up to "
            f"{MAX_CLASSES} classes. Merge the rare ones. They are {listed(sorted(spellings))}."
        )
    return [spellings[name.casefold()] for name in names]


def _is_yes_or_no(label: str) -> bool:
    try:
        parse_labels([label])
    except InputError:
        return False
    return True
