"""Classifiers in which a discrete feature depends on the class and on one other feature."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, log, normalise, ratio
from spamfilter.bayes._codes import MISSING, as_codes, count_categories, one_hot, support, without_unseen
from spamfilter.bayes._generative import Generative
from spamfilter.bayes.network import BayesianNetwork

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


class TreeAugmented(OneDependence):
    """Naive Bayes with a tree over the features, which a subclass chooses. The network sums out missing values."""

    @abstractmethod
    def _choose_parents(self) -> Ints:
        """The parent of each column. The root is its own."""

    @cached_property
    def network_(self) -> BayesianNetwork:
        """The fitted model. Variable `j` is column `j`, and the last variable is the index of the class."""
        parents, chances = self._derived
        label, sizes = self.n_features_in_, self.n_categories_
        edges: list[tuple[int, ...]] = []
        tables = []
        for column, parent in enumerate(parents.tolist()):
            table = chances[:, : sizes[parent], column, : sizes[column]]
            edges.append((label,) if parent == column else (label, parent))
            tables.append(table[:, 0] if parent == column else table)
        return BayesianNetwork.from_tables([*edges, ()], [*tables, self.class_prior_])

    @cached_property
    def _derived(self) -> tuple[Ints, Floats]:
        """The parents, and chances with the axes class, parent's value, column, value."""
        parents, columns = self._choose_parents(), np.arange(self.n_features_in_)
        counts = self._pairs[:, parents, :, columns].transpose(1, 2, 0, 3)
        root = parents == columns
        counts[:, :, root] = self._singles[:, None, root]
        return parents, self._smooth(counts)

    def _log_likelihood(self, rows: Ints) -> Floats:
        parents, chances = self._derived
        scores = log(chances[:, rows[:, parents], np.arange(self.n_features_in_), rows]).sum(axis=-1).T
        for index in np.flatnonzero((rows == MISSING).any(axis=1)):
            scores[index] = self._sum_out_missing(rows[index])
        return np.asarray(scores)

    def _sum_out_missing(self, row: Ints) -> Floats:
        evidence = {column: value for column, value in enumerate(row.tolist()) if value != MISSING}
        prior = self.class_prior_
        return self.network_._log_joint([self.n_features_in_], evidence) - log(np.where(prior > 0, prior, 1.0))

    def _information(self) -> Floats:
        """The mutual information of each pair of distinct columns given the class, from the raw counts."""
        # With the columns last, every sum is over long contiguous blocks.
        pairs = np.ascontiguousarray(self._pairs.transpose(0, 2, 4, 1, 3))
        firsts = pairs.sum(axis=2)
        totals = firsts.sum(axis=1)
        margins = _count_log_count(firsts).sum(axis=(0, 1))
        sums = _count_log_count(pairs).sum(axis=(0, 1, 2)) + _count_log_count(totals).sum(axis=0) - margins - margins.T
        np.fill_diagonal(sums, 0.0)
        # Rounded so that equal columns tie, whatever order the rows were summed in.
        return np.round(ratio(sums, totals.sum(axis=0)), 12)


def _count_log_count(counts: Floats) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, np.finfo(np.float64).tiny)))
