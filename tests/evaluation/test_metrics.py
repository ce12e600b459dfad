import numpy as np
import pytest
from sklearn import metrics as reference

from comity import InputError
from comity.evaluation import metrics
from comity.evaluation.result import Mistake, evaluate


@pytest.mark.parametrize("seed", range(10))
def test_measures_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    scores = random.random(200).round(1 + seed % 3)  # Rounding makes ties.
    labels = random.random(200) < scores**2
    assert metrics.auc(labels, scores) == pytest.approx(reference.roc_auc_score(labels, scores))
    assert metrics.average_precision(labels, scores) == pytest.approx(
        reference.average_precision_score(labels, scores)
    )
    for cut, got in zip(
        [0, 0.5, 2], metrics.threshold_sweep(labels, scores, [0, 0.5, 2]), strict=True
    ):
        flags = scores >= cut
        assert got == metrics.confusion(labels, flags)
        assert (got.precision, got.recall, got.f1) == pytest.approx(
            reference.precision_recall_fscore_support(
                labels, flags, average="binary", zero_division=0
            )[:3]
        )
        assert [got.macro_f1, got.weighted_f1] == pytest.approx(
            [reference.f1_score(labels, flags, average=kind) for kind in ("macro", "weighted")]
        )


@pytest.mark.parametrize("flags", [[0, 0], [0, 1], [1, 1]])
def test_one_class_matches_scikit_learn(flags):
    expected = reference.f1_score([0, 0], flags, average="macro")
    assert metrics.confusion([0, 0], flags).macro_f1 == pytest.approx(expected)
    assert np.isnan(metrics.auc([0, 0], flags))


def test_calibration_error_weighs_bins_by_their_comments():
    error = metrics.calibration_error([0, 1, 1, 1, 0], [0.0, 0.9, 1.0, 0.95, np.nan])
    assert error == pytest.approx(0.75 * 0.05)


def test_unsupported_comments_are_counted_and_rank_as_the_median():
    labels, scores = [1, 0, 0, 1, 1, 0], [0.9, 0.6, 0.8, np.nan, 0.1, 0.2]
    result = evaluate(list("abcdef"), labels, scores, threshold=0.5, rows=range(2, 8), mistakes=1)
    assert result.auc == pytest.approx(
        reference.roc_auc_score(labels, np.nan_to_num(scores, nan=0.6))
    )
    assert (result.unsupported, result.recall) == (1, pytest.approx(1 / 3))
    assert (result.wrongly_flagged, result.missed) == (
        [Mistake(4, 0.8, "c")],
        [Mistake(6, 0.1, "e")],
    )


def test_measures_without_a_meaning_are_none():
    result = evaluate(["a"], [0], [np.nan], threshold=0.5)
    assert {result.auc, result.precision, result.recall, result.calibration_error} == {None}


@pytest.mark.parametrize("labels", [[1], ["no", "yes"], [0, 2]])
def test_bad_labels(labels):
    with pytest.raises(InputError):
        evaluate(["a", "b"], labels, [0.1, 0.9], threshold=0.5)


def test_a_threshold_that_flags_nothing_has_no_precision():
    result = evaluate(["a", "b"], [1, 0], [0.15, 0.05], threshold=0.5, rows=np.array([2, 3]))
    assert [at.precision for at in result.thresholds[:2]] == [1, None]
    assert result.missed == [Mistake(2, 0.15, "a")]
