"""Grouping rows into batches."""

import numpy as np

from comity.text.tokens import Indices


def by_length(
    rows: Indices, lengths: Indices, rng: np.random.Generator, *, words: int, most_rows: int
) -> list[Indices]:
    """`rows` in shuffled batches of about `words` words, each of similar length to spare padding.

    `lengths` is indexed by row.
    """
    rows = rows[np.argsort(lengths[rows] * rng.uniform(0.93, 1.07, len(rows)))]
    batch_of = np.maximum(lengths[rows] / words, 1 / most_rows).cumsum().astype(int)
    batches = np.split(rows, np.diff(batch_of).nonzero()[0] + 1)
    return [batches[at] for at in rng.permutation(len(batches))]
