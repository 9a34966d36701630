"""Naive Bayes over real numbers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from spamfilter.bayes._arrays import Floats, Ints, as_matrix, ratio, varies
from spamfilter.bayes._estimates import Estimate, check_estimate
from spamfilter.bayes._generative import NaiveBayes


@dataclass(eq=False, kw_only=True)
class GaussianNB(NaiveBayes):
    """Each feature is normal in each class. A column that has never varied is ignored.

    The normal-inverse-χ² prior is worth `alpha` rows with the mean and variance of all classes together, and its
    predictive is Student's t. `var_smoothing` times the largest variance of a column is added to every variance.
    """

    estimate: Estimate = "mle"
    var_smoothing: float = 1e-9

    _accepts = ("allow_nan",)

    @property
    def theta_(self) -> Floats:
        """The means, as classes by columns."""
        return self._posterior()[1]

    @property
    def var_(self) -> Floats:
        """The variances, as classes by columns."""
        return self._posterior()[2]

    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Floats:
        return as_matrix(X, columns, missing=True)

    def _start(self, classes: int, columns: int) -> None:
        check_estimate(self.estimate, self.alpha)
        if not 0 < self.var_smoothing < np.inf:
            raise ValueError("var_smoothing must be finite and above 0")
        self._moments: Floats = np.zeros((3, classes, columns))

    def _add(self, rows: Floats, targets: Ints, weights: Floats) -> None:
        counts, values = weights[:, None] * ~np.isnan(rows), np.nan_to_num(rows)
        for target in np.unique(targets):
            own = targets == target
            batch = _pool(counts[own], values[own], np.zeros_like(counts[own]))
            self._moments[:, target] = _pool(*np.stack([self._moments[:, target], batch], axis=1))

    def _overall(self) -> tuple[Floats, Floats]:
        count, mean, scatter = _pool(*self._moments)
        return mean, ratio(scatter, count)

    def _posterior(self) -> tuple[Floats, Floats, Floats]:
        """The count of real and prior rows, the mean and the variance."""
        mean, variance = self._overall()
        # A class with no value in a column has no MLE there, so it takes the prior.
        strength = np.where(self._moments[0] > 0, 0.0 if self.estimate == "mle" else self.alpha, self.alpha or 1.0)
        prior = np.broadcast_arrays(strength, mean, strength * variance)
        count, means, scatter = _pool(*np.stack([self._moments, np.stack(prior)], axis=1))
        floor = self.var_smoothing * (variance[varies(mean, variance)].max(initial=0.0) or 1.0)
        return count, means, scatter / (count + 3 if self.estimate == "map" else count) + floor

    def _log_likelihood(self, rows: Floats) -> Floats:
        counts, means, variances = self._posterior()
        squares = (rows[:, None] - means) ** 2
        if self.estimate == "predictive":
            spread = (counts + 1) * variances
            terms = gammaln((counts + 1) / 2) - gammaln(counts / 2) - np.log(spread) / 2
            terms = terms - (counts + 1) / 2 * np.log1p(squares / spread)
        else:
            terms = -(np.log(variances) + squares / variances) / 2
        return np.asarray(terms.sum(axis=-1, where=~np.isnan(rows[:, None]) & varies(*self._overall())))

    def _draw_rows(self, targets: Ints, rng: np.random.Generator) -> Floats:
        counts, means, variances = (part[targets] for part in self._posterior())
        if self.estimate == "predictive":
            return np.asarray(means + rng.standard_t(counts) * np.sqrt(variances * (1 + 1 / counts)))
        return np.asarray(rng.normal(means, np.sqrt(variances)))


def _pool(counts: Floats, means: Floats, scatters: Floats) -> Floats:
    """Merge groups along the first axis into one count, mean and sum of squared deviations."""
    count = counts.sum(axis=0)
    mean = ratio((counts * means).sum(axis=0), count)
    return np.stack([count, mean, (scatters + counts * (means - mean) ** 2).sum(axis=0)])
