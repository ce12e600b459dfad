"""Corpora as clipped word numbers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from comity.errors import InputError
from comity.evaluation.corpora.corpus import DEV, TRAIN, Corpus
from comity.text import Tokenizer, Tokens, check_comments
from comity.text.tokens import Floats, Indices


@dataclass(frozen=True)
class Rows:
    tokens: Tokens
    labels: Floats

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Indices) -> "Rows":
        return Rows(self.tokens.take(rows), self.labels[rows])


@dataclass(frozen=True)
class Encoded:
    """Train and dev hold no comment without words; test holds every comment."""

    name: str  # its role: "source", "target", "target2"...
    head: int  # 0 is the network's own, which scores
    splits: Mapping[str, Rows]
    clip_words: int


def encode(corpus: Corpus, tokenizer: Tokenizer, *, target: int | None, most_words: int) -> Encoded:
    """A source is clipped to its mean length, and target number `target` to its longest."""
    splits = {}
    for name, split in corpus.splits.items():
        check_comments(split.texts)
        rows = Rows(tokenizer.encode(split.texts), np.asarray(split.labels, np.float32))
        if name in (TRAIN, DEV):
            rows = rows.take(rows.tokens.lengths.nonzero()[0])
            if len(np.unique(rows.labels)) < 2:
                raise InputError(
                    f"{corpus.name}: in its {name} split, a whole class of comments has no words."
                )
        splits[name] = rows
    train = splits[TRAIN].tokens
    if not (train.ids < len(train.vocabulary)).any():
        raise InputError(f"{corpus.name}: none of its words has a vector.")
    length = round(train.lengths.mean()) if target is None else int(train.lengths.max())
    clip = min(length, most_words)
    clipped = {
        name: Rows(rows.tokens.take(np.arange(len(rows)), max_words=clip), rows.labels)
        for name, rows in splits.items()
    }
    role = "source" if target is None else f"target{target + 1}" if target else "target"
    return Encoded(role, target or 0, clipped, clip)
