"""Grouping rows into batches."""

from collections.abc import Sequence

import numpy as np

from comity.text.tokens import Indices

_POOL_BATCHES = 32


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


def in_turns(
    lengths: Sequence[Indices],
    shares: Sequence[float],
    rng: np.random.Generator,
    *,
    batch_size: int,
) -> list[tuple[int, Indices]]:
    """One epoch over several corpora that take turns: for each batch, its corpus and its rows.

    `lengths` holds the length of each row of each corpus. Smaller corpora are repeated, in random
    order, up to the size of the largest. A corpus takes each of its turns with the probability
    in `shares`, so at 1 all its rows are seen.
    """
    size = max(map(len, lengths))
    turns = zip(*(_repeated(own, size, rng, batch_size) for own in lengths), strict=True)
    return [
        (corpus, batch)
        for turn in turns
        for corpus, batch in enumerate(turn)
        if rng.random() < shares[corpus]
    ]


def _repeated(
    lengths: Indices, size: int, rng: np.random.Generator, batch_size: int
) -> list[Indices]:
    """`size` rows in batches. Sorting by length within pools spares padding and keeps it random."""
    passes = [rng.permutation(len(lengths)) for _ in range(0, size, len(lengths))]
    rows = np.concatenate(passes)[:size]
    # A pool larger than the corpus would sort the copies of a row into one batch.
    pool_size = batch_size * min(_POOL_BATCHES, max(1, len(lengths) // batch_size))
    batches: list[Indices] = []
    for pool in np.split(rows, range(pool_size, size, pool_size)):
        pool = pool[lengths[pool].argsort(kind="stable")]
        parts = np.split(pool, range(batch_size, len(pool), batch_size))
        batches += [parts[at] for at in rng.permutation(len(parts))]
    return batches
