"""Naive Bayes over counts, which are held sparse: a zero count then never meets a log chance of -inf."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import gammaln

from spamfilter.bayes._arrays import Floats, Ints, as_matrix, check_not_negative, check_shape, is_sparse
from spamfilter.bayes._estimates import pseudo_count
from spamfilter.bayes._generative import NaiveBayes


@dataclass(frozen=True)
class Counts:
    """Two CSR arrays of one shape: the counts above zero, and a 1 for each missing count."""

    values: Any
    missing: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def sum_observed(self, terms: Floats) -> Floats:
        """For each row and class, the sum of `terms` over the columns that are not missing."""
        return np.asarray(terms.sum(axis=1) - self.missing @ terms.T)

    def log_rising_factorials(self, bases: Floats) -> Floats:
        """For each row and class, the sum over columns of log Γ(base + count) - log Γ(base)."""
        entries = self.values.tocoo()
        terms = gammaln(bases[:, entries.col] + entries.data) - gammaln(bases[:, entries.col])
        return np.column_stack([np.bincount(entries.row, term, self.shape[0]) for term in terms])


class CountingNaiveBayes(NaiveBayes):
    """Sums each column for each class, in time proportional to the non-zeros."""

    _accepts = ("sparse", "allow_nan", "positive_only")

    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Counts:
        given: Any = X if is_sparse(X) else as_matrix(X, missing=True)
        check_shape(given.shape, columns)
        values = csr_array(given, dtype=np.float64, copy=True)
        values.sum_duplicates()
        missing, unknown = values.copy(), np.isnan(values.data)
        missing.data[:] = unknown
        values.data[unknown] = 0.0
        if (values.data < 0).any():
            raise ValueError("Negative values in data: the counts in X must be finite and not negative")
        check_not_negative("the counts in X", values.data)
        values.eliminate_zeros()
        missing.eliminate_zeros()
        return Counts(values, missing)

    def _start(self, classes: int, columns: int) -> None:
        pseudo_count(self.estimate, self.alpha)
        self.feature_count_: Floats = np.zeros((classes, columns))
        self._missing_count: Floats = np.zeros((classes, columns))

    def _add(self, rows: Counts, targets: Ints, weights: Floats) -> None:
        for sums, entries in (self.feature_count_, rows.values.tocoo()), (self._missing_count, rows.missing.tocoo()):
            np.add.at(sums, (targets[entries.row], entries.col), weights[entries.row] * entries.data)

    @property
    def _observed_count(self) -> Floats:
        return np.maximum(self.class_count_[:, None] - self._missing_count, 0.0)

    @property
    def _smoothed_count(self) -> Floats:
        return self.feature_count_ + pseudo_count(self.estimate, self.alpha)
