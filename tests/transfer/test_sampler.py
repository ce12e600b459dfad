import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.training.sampler import in_turns


def lengths_of(sizes):
    return [np.random.default_rng(size).integers(1, 50, size) for size in sizes]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 400), min_size=1, max_size=3), st.integers(1, 64))
def test_matching_alternates_and_sees_every_row_evenly(sizes, batch_size):
    rng = np.random.default_rng(0)
    batches = in_turns(lengths_of(sizes), [1.0] * len(sizes), rng, batch_size=batch_size)
    turns = -(-max(sizes) // batch_size)
    assert [corpus for corpus, _ in batches] == list(range(len(sizes))) * turns
    assert max(len(rows) for _, rows in batches) <= batch_size
    for corpus, size in enumerate(sizes):
        seen = np.bincount(np.concatenate([r for c, r in batches if c == corpus]), minlength=size)
        assert seen.sum() == max(sizes)
        assert seen.min() >= 1 and seen.max() - seen.min() <= 1


def test_p_is_how_often_the_targets_turn_is_taken():
    batches = in_turns(lengths_of([8000, 50]), [1.0, 0.3], np.random.default_rng(0), batch_size=4)
    source, target = np.bincount([corpus for corpus, _ in batches])
    assert source == 2000
    assert 0.27 < target / source < 0.33


def test_batches_need_little_padding():
    (lengths,) = lengths_of([5000])
    batches = in_turns([lengths], [1.0], np.random.default_rng(0), batch_size=32)
    assert sum(len(rows) * lengths[rows].max() for _, rows in batches) < 1.1 * lengths.sum()
