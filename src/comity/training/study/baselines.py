"""Logistic regression on the target's word and character n-grams."""

import time

from comity.errors import needs_extra
from comity.evaluation.corpora.corpus import DEV, TEST, TRAIN, Corpus
from comity.evaluation.metrics import confusion
from comity.training.study.results import CHARACTER_GRAMS, WORD_GRAMS, Result

with needs_extra("train"):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

_FEATURES = {
    WORD_GRAMS: {"analyzer": "word", "ngram_range": (1, 2), "token_pattern": r"\w+|\S"},
    CHARACTER_GRAMS: {"analyzer": "char", "ngram_range": (1, 5)},
}
_INVERSE_PENALTIES = (1.0, 3.0, 10.0, 30.0)


def baselines(target: Corpus) -> dict[str, Result]:
    """Each is fitted on train, with its penalty chosen on dev. Neither depends on a seed."""
    return {name: _baseline(target, name) for name in _FEATURES}


def _baseline(target: Corpus, name: str) -> Result:
    started = time.process_time()
    train, dev, test = (target.splits[split] for split in (TRAIN, DEV, TEST))
    assert dev.labels is not None and test.labels is not None
    dev_labels = dev.labels
    grams = TfidfVectorizer(**_FEATURES[name], max_features=100_000, sublinear_tf=True)
    features, dev_features = grams.fit_transform(train.texts), grams.transform(dev.texts)
    fits = (
        LogisticRegression(C=c, solver="liblinear", dual=True, max_iter=1000, random_state=0).fit(
            features, train.labels
        )
        for c in _INVERSE_PENALTIES
    )
    best = max(fits, key=lambda fit: confusion(dev_labels, fit.predict(dev_features)).weighted_f1)
    seconds = time.process_time() - started
    return Result.of(test.labels, best.predict(grams.transform(test.texts)), seconds, {})
