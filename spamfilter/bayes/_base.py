"""The interface of every estimator and classifier. scikit-learn is imported only when it is the one asking."""

import sys
from abc import ABC, abstractmethod
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Labels, as_labels, as_weights, log_sum_exp


class Estimator:
    """What scikit-learn asks of every estimator. A subclass is a dataclass, whose fields are its settings."""

    _estimator_type: ClassVar[str | None] = None
    _accepts: ClassVar[tuple[str, ...]] = ()  # which of scikit-learn's input tags hold
    _is_binary: ClassVar[bool] = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}: it has {list(self.get_params())}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags, TransformerTags

        is_classifier, transforms = self._estimator_type == "classifier", hasattr(self, "transform")
        classes = ClassifierTags(multi_class=not self._is_binary, poor_score="positive_only" in self._accepts)
        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=is_classifier or transforms),
            transformer_tags=TransformerTags() if transforms else None,
            classifier_tags=classes if is_classifier or transforms else None,
            input_tags=InputTags(**dict.fromkeys(self._accepts, True)),
        )


def not_fitted(estimator: object) -> ValueError:
    """scikit-learn's own error is a ValueError too."""
    kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
    error: ValueError = kind(f"this {type(estimator).__name__} is not fitted yet: call fit first")
    return error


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
