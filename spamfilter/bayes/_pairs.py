"""Classifiers in which a discrete feature depends on the class and on one other feature."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, normalise
from spamfilter.bayes._codes import as_codes, count_categories, one_hot, support, without_unseen
from spamfilter.bayes._generative import Generative

_MAX_CELLS = 2**27


@dataclass(eq=False, kw_only=True)
class OneDependence(Generative):
    """Counts every pair of values in each class, and adds `alpha` to each count on reading.

    `_pairs` has the axes class, column, value, column, value. Where both columns are the same it counts single values.
    """

    alpha: float = 1.0
    min_categories: ArrayLike = 2

    _accepts = ("categorical", "allow_nan", "positive_only")

    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Ints:
        codes = as_codes(X, columns, missing=True)
        return codes if learning else without_unseen(codes, self.n_categories_)

    def _start(self, classes: int, columns: int) -> None:
        if not 0 < self.alpha < np.inf:
            raise ValueError("alpha must be finite and above 0")
        self._pairs: Floats = np.zeros((classes, columns, 0, columns, 0))
        self._widen(count_categories(np.zeros((0, columns), dtype=np.intp), self.min_categories))

    def _add(self, rows: Ints, targets: Ints, weights: Floats) -> None:
        self._widen(count_categories(rows, self.n_categories_))
        for target in np.unique(targets):
            own = targets == target
            values = one_hot(rows[own], self._pairs.shape[-1])
            weighted = values if (weights[own] == 1).all() else values * weights[own, None]
            self._pairs[target] += (weighted.T @ values).reshape(self._pairs.shape[1:])

    def _widen(self, categories: Ints) -> None:
        width = int(categories.max())
        if len(self._pairs) * (len(categories) * width) ** 2 > _MAX_CELLS:
            raise ValueError(f"{len(categories)} columns of up to {width} values have too many pairs to count")
        if extra := width - self._pairs.shape[-1]:
            self._pairs = np.pad(self._pairs, [(0, 0), (0, 0), (0, extra), (0, 0), (0, extra)])
        self.n_categories_ = categories

    @property
    def _singles(self) -> Floats:
        """Counts as classes by columns by values."""
        return np.asarray(np.einsum("ciaia->cia", self._pairs))

    def _smooth(self, counts: Floats) -> Floats:
        """Chances from counts whose last two axes are column and value."""
        return normalise(counts + self.alpha, support(self.n_categories_))
