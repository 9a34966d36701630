"""Binary logistic regression with a Gaussian prior. Importing this module must not import scipy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import (
    Floats,
    Ints,
    Labels,
    as_labels,
    as_matrix,
    as_weights,
    check_not_negative,
    check_shape,
    class_indices,
    is_sparse,
)
from spamfilter.bayes._base import Classifier, check_fitted

_NEWTON_STEPS = 100
_HALVINGS = 60
_TOLERANCE = 1e-10


@dataclass(eq=False)
class LogisticRegression(Classifier):
    """The log-odds of the second class as a linear function of the row.

    Each coefficient has a Gaussian prior, whose mean and precision are scalars or have one value for each column.
    The intercept's prior has mean 0; it is what keeps the answer moderate when only one class has been seen.
    """

    prior_mean: ArrayLike = 0.0
    prior_precision: ArrayLike = 1.0
    fit_intercept: bool = True
    intercept_precision: float = 1.0
    learning_rate: float = 0.1

    _is_binary = True

    @property
    def coef_(self) -> Floats:
        return self._weights[:-1]

    @property
    def intercept_(self) -> float:
        return float(self._weights[-1])

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the posterior mode by Newton's method. X is dense. Labels that are all 0 or all 1 are allowed."""
        rows = as_matrix(X)
        labels, weights = as_labels(y, len(rows)), as_weights(sample_weight, len(rows))
        self._start(rows.shape[1], _two_classes(labels))
        design = np.column_stack([rows, np.ones(len(rows))]) if self.fit_intercept else rows
        free = slice(design.shape[1])
        signs = 2.0 * class_indices(labels, self.classes_) - 1
        posterior = _Posterior(design * signs[:, None], weights, self._weights[free].copy(), self._stiffness[free])
        self._weights[free] = posterior.mode()
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take one AdaGrad step for each row, dense or sparse, in time proportional to its non-zeros.

        A coefficient starts at its prior mean, and its sum of squared gradients starts at its prior precision.
        """
        columns = getattr(self, "n_features_in_", None)
        rows = _dense_or_csr(X, columns)
        labels, weights = as_labels(y, rows.shape[0]), as_weights(sample_weight, rows.shape[0])
        if columns is None:
            self._start(rows.shape[1], _two_classes(labels if classes is None else np.asarray(classes)))
        targets = class_indices(labels, self.classes_)
        for (indices, values), target, weight in zip(_non_zeros(rows), targets, weights, strict=True):
            self._step(indices, values, target, weight)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log-odds of `classes_[1]` for each row, dense or sparse."""
        check_fitted(self)
        return np.asarray(_dense_or_csr(X, self.n_features_in_) @ self.coef_ + self.intercept_)

    def _log_scores(self, X: ArrayLike) -> Floats:
        log_odds = self.decision_function(X)
        return np.column_stack([np.zeros_like(log_odds), log_odds])

    def _start(self, columns: int, classes: Labels) -> None:
        check_not_negative("prior_precision", self.prior_precision)
        check_not_negative("intercept_precision", self.intercept_precision)
        check_not_negative("learning_rate", self.learning_rate)
        mean = _per_column("prior_mean", self.prior_mean, columns)
        precision = _per_column("prior_precision", self.prior_precision, columns)
        self._weights: Floats = np.append(mean, 0.0)
        self._stiffness: Floats = np.append(precision, self.intercept_precision)
        self.classes_, self.n_features_in_ = classes, columns

    def _step(self, indices: Ints, values: Floats, target: int, weight: float) -> None:
        if self.fit_intercept:
            indices, values = np.append(indices, self.n_features_in_), np.append(values, 1.0)
        gradient = weight * (_sigmoid(values @ self._weights[indices]) - target) * values
        self._stiffness[indices] += gradient**2
        # The floor avoids 0 / 0 under a flat prior.
        self._weights[indices] -= self.learning_rate * gradient / np.sqrt(np.maximum(self._stiffness[indices], 1e-30))


@dataclass(frozen=True)
class _Posterior:
    """The negative log posterior. Rows of the first class are negated, so that every margin should be positive."""

    signed_rows: Floats
    weights: Floats
    mean: Floats
    precision: Floats

    def loss(self, coef: Floats) -> float:
        misfit = self.weights @ np.logaddexp(0.0, -(self.signed_rows @ coef))
        return float(misfit + 0.5 * self.precision @ (coef - self.mean) ** 2)

    def newton_step(self, coef: Floats) -> tuple[Floats, float]:
        """The full step, and the rate at which the loss falls along it."""
        margins = self.signed_rows @ coef
        wrong = self.weights * _sigmoid(-margins)
        gradient = self.precision * (coef - self.mean) - wrong @ self.signed_rows
        hessian = (self.signed_rows.T * (wrong * _sigmoid(margins))) @ self.signed_rows
        # Under a flat prior, repeated or empty columns make the Hessian singular.
        hessian += np.diag(self.precision + 1e-12 * (1 + hessian.diagonal()))
        step = np.asarray(-np.linalg.solve(hessian, gradient), dtype=np.float64)
        return step, float(-gradient @ step)

    def mode(self) -> Floats:
        coef, loss = self.mean, self.loss(self.mean)
        for _ in range(_NEWTON_STEPS):
            step, slope = self.newton_step(coef)
            for halvings in range(_HALVINGS):
                length = 0.5**halvings
                trial = self.loss(coef + length * step)
                if trial <= loss - 1e-4 * length * slope:
                    break
            else:
                break
            coef, loss = coef + length * step, trial
            if slope <= _TOLERANCE * (1 + loss):
                break
        return coef


def _sigmoid(log_odds: Any) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0.0, -log_odds)))


def _two_classes(labels: Labels) -> Labels:
    classes = np.unique(labels)
    if classes.tolist() in ([0], [1]):
        return np.array([0, 1], dtype=classes.dtype)
    if len(classes) != 2:
        raise ValueError(
            f"Only binary classification is supported: give two classes, or 0 and 1, not {classes.tolist()}"
        )
    return classes


def _per_column(name: str, value: ArrayLike, columns: int) -> Floats:
    values = np.asarray(value, dtype=np.float64)
    if values.shape not in ((), (columns,)) or not np.isfinite(values).all():
        raise ValueError(f"{name} must be a finite number, or one for each of the {columns} columns")
    return np.broadcast_to(values, columns)


def _dense_or_csr(X: Any, columns: int | None) -> Any:
    if not is_sparse(X):
        return as_matrix(X, columns)
    check_shape(X.shape, columns)
    rows = X.tocsr()
    if not np.isfinite(rows.data).all():
        raise ValueError("X holds NaN or an infinite value")
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _non_zeros(rows: Any) -> Iterator[tuple[Ints, Floats]]:
    if is_sparse(rows):
        for start, stop in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
            yield rows.indices[start:stop], rows.data[start:stop].astype(np.float64)
    else:
        for row in rows:
            indices = np.flatnonzero(row)
            yield indices, row[indices]
