"""Naive Bayes with a tree over the features."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from spamfilter.bayes._arrays import Floats, Ints, log, ratio
from spamfilter.bayes._codes import MISSING
from spamfilter.bayes._pairs import OneDependence
from spamfilter.bayes.network import BayesianNetwork


class TreeAugmented(OneDependence):
    """A subclass chooses the tree. Rows with missing values are summed out exactly, by the network."""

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
