"""Quadratic discriminant analysis."""

from functools import cached_property

import numpy as np

from spamfilter.bayes._arrays import Floats
from spamfilter.bayes._discriminant import Discriminant, whiten


class QuadraticDiscriminant(Discriminant):
    """Gaussian classes, each with its own covariance. With few rows in a class, set `shrinkage`."""

    @property
    def covariance_(self) -> Floats:
        """One matrix for each class."""
        return self._covariances()[1]

    @cached_property
    def _derived(self) -> list[tuple[Floats, Floats, float]]:
        pooled, covariances = self._covariances()
        span, means = self._span(pooled), self._centre + self._offsets()
        return [(mean, *whiten(covariance, span)) for mean, covariance in zip(means, covariances, strict=True)]

    def _log_likelihood(self, rows: Floats) -> Floats:
        costs = [(((rows - mean) @ whitener) ** 2).sum(axis=1) + log_det for mean, whitener, log_det in self._derived]
        return np.asarray(-np.column_stack(costs) / 2)
