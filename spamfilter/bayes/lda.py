"""Linear discriminant analysis."""

from functools import cached_property

import numpy as np

from spamfilter.bayes._arrays import Floats, log
from spamfilter.bayes._discriminant import Discriminant, whiten


class LinearDiscriminant(Discriminant):
    """Gaussian classes that share one covariance, so that the posterior is the softmax of linear scores."""

    @property
    def covariance_(self) -> Floats:
        return self._covariances()[0]

    @property
    def coef_(self) -> Floats:
        """As classes by columns: the scores are `X @ coef_.T + intercept_`."""
        return self._derived[0]

    @property
    def intercept_(self) -> Floats:
        coef, constants = self._derived
        return log(self.class_prior_) + constants - coef @ self._centre

    @cached_property
    def _derived(self) -> tuple[Floats, Floats]:
        covariance = self.covariance_
        whitener, _ = whiten(covariance, self._span(covariance))
        means = self._offsets() @ whitener
        return means @ whitener.T, -(means**2).sum(axis=1) / 2

    def _log_likelihood(self, rows: Floats) -> Floats:
        coef, constants = self._derived
        return np.asarray((rows - self._centre) @ coef.T + constants)
