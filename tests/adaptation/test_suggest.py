import numpy as np
import pytest

import comity
from comity.adaptation.suggest import _pick


def test_picks_are_distinct_new_and_repeatable(built_in, community):
    texts = community.plain(30)
    pool = ["", *texts, *(f"{text.upper()}!" for text in texts)]
    picks = built_in.suggest(pool, count=100, skip=texts[:10])
    assert sorted(pool[at].lower().strip("!") for at in picks) == sorted(texts[10:])
    assert picks == built_in.suggest(pool, count=100, skip=texts[:10])


def test_what_a_model_was_adapted_on_isnt_asked_again(ours, community):
    texts = community.decisions()[0]
    assert ours.suggest(texts) == []
    assert ours.suggest([*texts, "something new"]) == [len(texts)]


def test_a_batch_covers_every_topic_and_skips_those_already_labelled():
    topics = np.repeat(np.arange(4), [12, 10, 10, 12])
    kernel = (4 * (topics[:, None] == topics) + np.eye(len(topics))).astype(np.float32)
    free = np.arange(len(topics)) >= 3
    picks = _pick(kernel, np.full(len(topics), 0.25, np.float32), free, 3)
    assert sorted(topics[picks]) == [1, 2, 3]


def test_doubtful_comments_come_before_plain_ones(ours, community):
    pool = community.plain(200, seed=4) + community.holding(["pineapples", "zorbla", "stupid"], 20)
    assert sum(at >= 200 for at in ours.suggest(pool, count=10)) >= 3


def test_bad_requests(built_in):
    assert built_in.suggest([]) == []
    with pytest.raises(comity.InputError, match="1 to 2,000"):
        built_in.suggest(["a"], count=0)
    with pytest.raises(comity.InputError, match="not a single string"):
        built_in.suggest("a comment")
