"""Classifiers that model P(class) P(row | class) from sums over rows, and so can learn one row at a time."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import (
    Floats,
    Ints,
    Labels,
    Seed,
    as_labels,
    as_weights,
    check_not_negative,
    class_indices,
    log,
    normalise,
)
from spamfilter.bayes._base import Classifier, check_fitted
from spamfilter.bayes._estimates import Estimate


@dataclass(eq=False, kw_only=True)
class Generative(Classifier):
    """`class_prior` fixes the chance of each class. Otherwise it is the class's share of the rows."""

    class_prior: ArrayLike | None = None

    @abstractmethod
    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Any:
        """Check X, and return it in the form that `_add` and `_log_likelihood` take, with a `shape`."""

    @abstractmethod
    def _start(self, classes: int, columns: int) -> None:
        """Check the settings and zero the sums."""

    @abstractmethod
    def _add(self, rows: Any, targets: Ints, weights: Floats) -> None:
        """Add rows to the sums. `class_count_` does not include them yet."""

    @abstractmethod
    def _log_likelihood(self, rows: Any) -> Floats:
        """Log P(row | class), up to a constant for each row, as rows by classes."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then learn these rows."""
        vars(self).pop("n_features_in_", None)
        return self.partial_fit(X, y, sample_weight=sample_weight)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn more rows. The first call must hold every class, or name them all in `classes`."""
        columns = getattr(self, "n_features_in_", None)
        rows = self._read(X, columns, learning=True)
        labels, weights = as_labels(y, rows.shape[0]), as_weights(sample_weight, rows.shape[0])
        known = self.classes_ if columns else np.unique(labels if classes is None else np.asarray(classes))
        targets = class_indices(labels, known)
        if columns is None:
            self._begin(known, rows.shape[1])
        # Subclasses cache what they work out from the sums under these names.
        for cached in "_derived", "network_":
            vars(self).pop(cached, None)
        self._add(rows, targets, weights)
        self.class_count_ += np.bincount(targets, weights, len(known))
        return self

    @property
    def class_prior_(self) -> Floats:
        return normalise(self.class_count_ if self.class_prior is None else np.asarray(self.class_prior, dtype=float))

    def _begin(self, classes: Labels, columns: int) -> None:
        if self.class_prior is not None:
            check_not_negative("class_prior", self.class_prior)
            if np.shape(self.class_prior) != classes.shape or not np.isclose(np.asarray(self.class_prior).sum(), 1):
                raise ValueError(f"class_prior must be {len(classes)} chances that sum to 1")
        self._start(len(classes), columns)
        self.classes_, self.n_features_in_ = classes, columns
        self.class_count_: Floats = np.zeros(len(classes))

    def _log_scores(self, X: ArrayLike) -> Floats:
        return log(self.class_prior_) + self._log_likelihood(self._read(X, self.n_features_in_, learning=False))


@dataclass(eq=False, kw_only=True)
class NaiveBayes(Generative):
    """What the five kinds of naive Bayes share.

    Features are independent given the class. Only sums are kept; the prior is applied on reading.
    """

    alpha: float = 1.0
    estimate: Estimate = "mean"

    @abstractmethod
    def _draw_rows(self, targets: Ints, rng: np.random.Generator) -> Floats | Ints:
        """One row from each of these classes."""

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> tuple[Floats, Labels]:
        """Draw rows and their labels from the fitted model."""
        check_fitted(self)
        rng = np.random.default_rng(random_state)
        targets = rng.choice(len(self.classes_), n_samples, p=self.class_prior_)
        return self._draw_rows(targets, rng).astype(np.float64), self.classes_[targets]
