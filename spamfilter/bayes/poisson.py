"""Naive Bayes over independent counts."""

from dataclasses import dataclass

import numpy as np

from spamfilter.bayes._arrays import Floats, Ints, log
from spamfilter.bayes._counts import CountingNaiveBayes, Counts


@dataclass(eq=False, kw_only=True)
class PoissonNB(CountingNaiveBayes):
    """Each rate has a gamma prior worth `alpha` events in `beta` rows; its predictive is negative binomial."""

    beta: float = 1.0

    @property
    def rate_(self) -> Floats:
        """The expected count in a row, as classes by columns."""
        exposure = self._exposure
        unobserved = np.full_like(exposure, self.alpha / self.beta)
        return np.divide(self._smoothed_count, exposure, out=unobserved, where=exposure > 0)

    @property
    def _exposure(self) -> Floats:
        return self._observed_count + (0.0 if self.estimate == "mle" else self.beta)

    def _start(self, classes: int, columns: int) -> None:
        if not 0 < self.beta < np.inf:
            raise ValueError("beta must be finite and above 0")
        super()._start(classes, columns)

    def _log_likelihood(self, rows: Counts) -> Floats:
        if self.estimate == "predictive":
            events, exposure = self._smoothed_count, self._exposure
            log_zeros = -rows.sum_observed(events * np.log1p(1 / exposure))
            return np.asarray(log_zeros + rows.log_rising_factorials(events) - rows.values @ np.log1p(exposure).T)
        rates = self.rate_
        return np.asarray(rows.values @ log(rates).T - rows.sum_observed(rates))

    def _draw_rows(self, targets: Ints, rng: np.random.Generator) -> Ints:
        if self.estimate == "predictive":
            return np.asarray(rng.poisson(rng.gamma(self._smoothed_count[targets]) / self._exposure[targets]))
        return np.asarray(rng.poisson(self.rate_[targets]))
