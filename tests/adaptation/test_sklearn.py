import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from comity.integrations.sklearn import AbuseClassifier


def test_works_in_a_pipeline_under_cross_validation(community):
    pipeline = make_pipeline(FunctionTransformer(np.char.strip), AbuseClassifier())
    scores = cross_val_score(pipeline, *community.decisions(), cv=2, scoring="roc_auc")
    assert scores.min() > 0.95


def test_clones_and_pickles(built_in, community):
    texts, labels = community.decisions()
    fitted = AbuseClassifier(built_in, recall=0.9).fit(np.array(texts)[:, None], labels)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(texts), fitted.predict(texts))
    fresh = clone(fitted)
    assert fresh.get_params()["recall"] == 0.9
    with pytest.raises(NotFittedError):
        fresh.predict(texts)


@pytest.mark.parametrize(
    ("names", "positive"),
    [((False, True), None), (("fine", "bad"), "bad"), (("approved", "rejected"), None)],
)
def test_columns_follow_the_classes(community, names, positive):
    texts, labels = community.decisions()
    fitted = AbuseClassifier(positive=positive).fit(texts, [names[label] for label in labels])
    probes = ["we see the garden today", "we see the pineapple today"]
    assert fitted.predict(probes).tolist() == list(names)
    assert fitted.classes_[fitted.predict_proba(probes).argmax(axis=1)].tolist() == list(names)


def test_several_classes_and_an_unread_language(community):
    texts = community.holding(["pineapple"], 50) + community.insults(50) + community.plain(100)
    fitted = AbuseClassifier().fit(texts, ["fruit"] * 50 + ["rude"] * 50 + ["none"] * 100)
    probes = ["see the pineapple today", "you stupid idiot", "", "это совсем другой язык"]
    assert fitted.predict(probes).tolist() == ["fruit", "rude", "none", "none"]
    chances = fitted.predict_proba(probes)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances[3].tolist() == [0.25, 0.5, 0.25]
