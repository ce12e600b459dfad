import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

from comity.adaptation.solver import Dense, solve
from comity.adaptation.thresholds import Aim, Share, choose_cut
from comity.evaluation.metrics import confusion


def draw(size, seed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(-1.5, 2.5, size).astype(np.float32)
    return logits, (rng.random(size) < expit(logits)).astype(np.float32)


def on_new_comments(size, seed, aim):
    logits, labels = draw(size, seed)
    cut = choose_cut(logits, expit(logits), labels, np.ones_like(labels), aim)
    logits, labels = draw(20_000, 99)
    return confusion(labels, logits >= cut)


def test_each_column_matches_scikit_learn():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(200, 12)).astype(np.float32)
    labels = (matrix[:, 0] + rng.normal(size=200) > 0).astype(np.float32)
    weights, penalties = rng.random((200, 2), np.float32), np.array([[0.5, 20]], np.float32)
    found = solve(Dense(matrix), labels[:, None], weights, np.float32(0), penalties, tolerance=1e-8)
    for column in range(2):
        peer = LogisticRegression(C=1 / penalties[0, column], fit_intercept=False, tol=1e-8)
        peer.fit(matrix, labels, weights[:, column])
        assert found[:, column] == pytest.approx(peer.coef_[0], abs=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_threshold_from_few_labels_is_near_the_best(seed):
    best = on_new_comments(20_000, 99, Aim()).macro_f1
    assert on_new_comments(30, seed, Aim()).macro_f1 > best - 0.015


def test_precision_and_recall_are_reached_on_new_comments():
    assert on_new_comments(2000, 0, Aim(precision=0.9)).precision == pytest.approx(0.9, abs=0.03)
    assert on_new_comments(2000, 0, Aim(recall=0.9)).recall == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(("part", "whole"), [(0, 5), (7, 9), (40, 40), (300, 1000)])
def test_intervals_are_wilsons(part, whole):
    share = Share.of(part, whole)
    expected = binomtest(part, whole).proportion_ci(0.9, "wilson")
    assert (share.low, share.high) == pytest.approx(tuple(expected), abs=1e-3)


def test_few_labels_cant_confirm_a_precision(built_in, community):
    _, outcome = built_in.adapt_with_outcome(*community.decisions(size=36), precision=0.95)
    assert "precision of 95%" in outcome.notes[-1]


def test_an_aim_is_met_even_without_a_gain(built_in, community):
    texts = community.plain(200)
    model, outcome = built_in.adapt_with_outcome(texts, [0, 1] * 100, recall=0.9)
    assert outcome.change == "threshold"
    assert np.array_equal(model.score_many(texts).scores, built_in.score_many(texts).scores)
    assert model.score_many(texts[1::2]).flagged.mean() >= 0.85
