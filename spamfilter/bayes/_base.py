"""The interface of every classifier."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Labels, as_labels, as_weights, log_sum_exp
from spamfilter.bayes._estimator import Estimator, not_fitted


def check_fitted(estimator: object) -> None:
    if not hasattr(estimator, "n_features_in_"):
        raise not_fitted(estimator)


class Classifier(Estimator, ABC):
    """Turns a subclass's log score for each class into chances and labels."""

    classes_: Labels
    n_features_in_: int
    _estimator_type = "classifier"

    @abstractmethod
    def _log_scores(self, X: ArrayLike) -> Floats:
        """Log P(class | row), up to a constant for each row, as rows by classes."""

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Log P(class | row), with a column for each of `classes_`."""
        self._check_fitted()
        scores = self._log_scores(X)
        peak = scores.max(axis=1, keepdims=True)
        if not np.isfinite(peak).all():
            row = np.flatnonzero(~np.isfinite(peak))[0]
            raise ValueError(f"row {row} is impossible in every class: smooth the estimates, or check its values")
        # Shifted first, or the normalising term is lost in the rounding of huge scores.
        shifted: Floats = scores - peak
        return shifted - log_sum_exp(shifted)[:, None]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """P(class | row), with a column for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> Labels:
        """The most probable class of each row."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows that `predict` gets right."""
        predicted = self.predict(X)
        return float(
            np.average(predicted == as_labels(y, len(predicted)), weights=as_weights(sample_weight, len(predicted)))
        )

    def _check_fitted(self) -> None:
        check_fitted(self)
