"""Averaged one-dependence estimators."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spamfilter.bayes._arrays import Floats, Ints, log_sum_exp
from spamfilter.bayes._codes import MISSING, one_hot, support
from spamfilter.bayes._pairs import OneDependence


@dataclass(eq=False, kw_only=True)
class AODE(OneDependence):
    """Averages the joint chances of one SPODE for each column.

    A column is left out as a parent if its value is missing or was seen fewer than `min_count` times. If that leaves
    none, the row is scored by naive Bayes.
    """

    min_count: float = 1.0

    @cached_property
    def _derived(self) -> tuple[Floats, Floats]:
        """Log P(value | class), and log P(value | class, parent's value) with the axes of the pair counts."""
        sizes, columns = self.n_categories_, np.arange(self.n_features_in_)
        # Padding meets only zeros in a one-hot row, so any finite number will do there.
        singles = np.log(np.where(support(sizes), self._smooth(self._singles), 1.0))
        totals = self._pairs @ np.ones(sizes.max()) + self.alpha * sizes
        pairs = np.log((self._pairs + self.alpha) / totals[..., None])
        # A parent's own term is its chance given the class alone.
        pairs[:, columns, :, columns] = singles.transpose(1, 0, 2)[:, :, None]
        return singles, pairs

    def _log_likelihood(self, rows: Ints) -> Floats:
        singles, pairs = self._derived
        classes, columns, width = singles.shape
        values = one_hot(rows, width)
        by_parent = (values @ pairs.reshape(-1, columns * width).T).reshape(len(rows), classes, columns, width)
        spodes = np.take_along_axis(by_parent, rows[:, None, :, None], axis=-1)[..., 0]
        usable = (rows != MISSING) & (self._singles.sum(axis=0)[np.arange(columns), rows] >= self.min_count)
        averaged = log_sum_exp(np.where(usable[:, None], spodes, -np.inf))
        return np.where(usable.any(axis=1, keepdims=True), averaged, values @ singles.reshape(classes, -1).T)
