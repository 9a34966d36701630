"""Naive Bayes over features that are present or absent."""

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, log, normalise
from spamfilter.bayes._counts import CountingNaiveBayes, Counts
from spamfilter.bayes._estimates import pseudo_count


class BernoulliNB(CountingNaiveBayes):
    """A value above 0 is present. Each chance has a Beta(alpha, alpha) prior."""

    @property
    def feature_log_prob_(self) -> Floats:
        """Log P(present | class), as classes by columns."""
        return self._log_chances()[..., 1]

    def _log_chances(self) -> Floats:
        absent = np.maximum(self._observed_count - self.feature_count_, 0.0)
        counts = np.stack([absent, self.feature_count_], axis=-1)
        return log(normalise(counts + pseudo_count(self.estimate, self.alpha)))

    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Counts:
        rows = super()._read(X, columns, learning=learning)
        rows.values.data[:] = 1.0
        return rows

    def _log_likelihood(self, rows: Counts) -> Floats:
        def sum_absent(terms: Floats) -> Floats:
            return np.asarray(rows.sum_observed(terms) - rows.values @ terms.T)

        log_absent, log_present = np.moveaxis(self._log_chances(), -1, 0)
        # Absent columns are summed by subtraction, which -inf would turn into NaN, so those are counted apart.
        never_absent = np.isneginf(log_absent)
        scores = rows.values @ log_present.T + sum_absent(np.where(never_absent, 0.0, log_absent))
        return np.where(sum_absent(never_absent.astype(np.float64)) > 0, -np.inf, scores)

    def _draw_rows(self, targets: Ints, rng: np.random.Generator) -> Ints:
        return np.asarray(rng.binomial(1, np.exp(self.feature_log_prob_)[targets]))
