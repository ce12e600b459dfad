"""Comity as a scikit-learn classifier."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from comity.errors import InputError, needs_extra
from comity.files.labels import label_text
from comity.model import Model, load
from comity.scoring.verdicts import Verdicts

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted, column_or_1d


class AbuseClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`Model.adapt` as an estimator. `X` is a list, series or single column of comments.

    `model` is the model to start from, or its folder; the other parameters are those of `adapt`.
    After `fit`, `model_` is the adapted model and `outcome_` says what changed.

    `predict` follows the model's threshold, which is seldom 0.5. An array has no place for
    "unsupported", so a comment in a language that the model can't read is predicted harmless, and
    its probabilities are the classes' shares among the training labels.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        *,
        positive: Any = None,
        precision: float | None = None,
        recall: float | None = None,
    ) -> None:
        self.model = model
        self.positive = positive
        self.precision = precision
        self.recall = recall

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = column_or_1d(y, warn=True)
        start = self.model if isinstance(self.model, Model) else load(self.model)
        self.model_, self.outcome_ = start.adapt_with_outcome(
            _comments(X),
            labels,
            positive=self.positive,
            precision=self.precision,
            recall=self.recall,
            weights=sample_weight,
        )
        self.classes_, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
        self.abusive_ = self.outcome_.labels[firsts]
        self.class_prior_ = counts / counts.sum()
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """[comments, classes], in the order of `classes_`."""
        verdicts = self._verdicts(X)
        scores = verdicts.scores[:, None]
        shares = self._shares(verdicts)
        chances = shares * np.where(self.abusive_, scores, 1 - scores)
        return np.where(np.isnan(scores), self.class_prior_, chances)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest abusive class of a flagged comment, and harmless class of any other."""
        verdicts = self._verdicts(X)
        allowed = self.abusive_ == verdicts.flagged[:, None]
        return self.classes_[np.where(allowed, self._shares(verdicts), -1).argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def _verdicts(self, X: Any) -> Verdicts:
        check_is_fitted(self)
        return self.model_.score_many(_comments(X))

    def _shares(self, verdicts: Verdicts) -> NDArray[np.float64]:
        """How likely each class is among the classes on its own side."""
        shares = np.tile(self.class_prior_, (len(verdicts), 1))
        if self.outcome_.classes:
            found = {name.casefold(): column for name, column in verdicts.classes.items()}
            known = np.column_stack([found[label_text(name).casefold()] for name in self.classes_])
            shares = np.where(np.isnan(known), shares, known + 1e-300)
        for side in (self.abusive_, ~self.abusive_):
            shares[:, side] /= shares[:, side].sum(axis=1, keepdims=True)
        return shares


def _comments(X: Any) -> list[str]:
    cells = np.asarray(X, dtype=object)
    if cells.ndim == 0 or cells.size != len(cells):
        raise InputError("X must be a list, series or single column of comments.")
    return cells.ravel().tolist()
