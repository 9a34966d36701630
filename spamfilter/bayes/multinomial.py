"""Naive Bayes over a bag of tokens."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from spamfilter.bayes._arrays import Floats, Ints, log, normalise
from spamfilter.bayes._counts import CountingNaiveBayes, Counts


@dataclass(eq=False, kw_only=True)
class MultinomialNB(CountingNaiveBayes):
    """Each class has a Dirichlet(alpha) prior over the columns; its predictive is Dirichlet-multinomial.

    A row with missing counts is scored as a bag drawn from the other columns. `sample` draws `sample_length` tokens.
    """

    sample_length: int = 100

    @property
    def feature_log_prob_(self) -> Floats:
        """Log P(token | class), as classes by columns."""
        return log(normalise(self._smoothed_count))

    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Counts:
        rows = super()._read(X, columns, learning=learning)
        if learning and rows.missing.nnz:
            raise ValueError("a multinomial cannot learn from missing counts (NaN), as the row's length is unknown")
        return rows

    def _log_likelihood(self, rows: Counts) -> Floats:
        lengths = rows.values.sum(axis=1)[:, None]
        if self.estimate == "predictive":
            counts = self._smoothed_count
            totals = np.where(lengths > 0, rows.sum_observed(counts), 1.0)
            return np.asarray(rows.log_rising_factorials(counts) + gammaln(totals) - gammaln(totals + lengths))
        chances = normalise(self._smoothed_count)
        observed = np.maximum(rows.sum_observed(chances), np.finfo(np.float64).tiny)
        return np.asarray(rows.values @ log(chances).T - xlogy(lengths, observed))

    def _draw_rows(self, targets: Ints, rng: np.random.Generator) -> Ints:
        counts = self._smoothed_count[targets]
        chances = normalise(rng.gamma(counts) if self.estimate == "predictive" else counts)
        return np.asarray(rng.multinomial(self.sample_length, chances))
