"""Naive Bayes over features that each take one of a few values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, draw, log, normalise
from spamfilter.bayes._codes import MISSING, as_codes, count_categories, support, without_unseen
from spamfilter.bayes._estimates import pseudo_count
from spamfilter.bayes._generative import NaiveBayes


@dataclass(eq=False, kw_only=True)
class CategoricalNB(NaiveBayes):
    """Values are coded from 0, with a Dirichlet(alpha) prior. A code beyond the known ones counts as missing."""

    min_categories: ArrayLike = 2

    _accepts = ("categorical", "allow_nan", "positive_only")

    @property
    def feature_log_prob_(self) -> list[Floats]:
        """For each column, log P(value | class) as classes by values."""
        table = log(self._chances())
        return [table[:, column, :size] for column, size in enumerate(self.n_categories_)]

    def _chances(self) -> Floats:
        return normalise(self._counts + pseudo_count(self.estimate, self.alpha), support(self.n_categories_))

    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Ints:
        return as_codes(X, columns, missing=True)

    def _start(self, classes: int, columns: int) -> None:
        pseudo_count(self.estimate, self.alpha)
        self.n_categories_ = count_categories(np.zeros((0, columns), dtype=np.intp), self.min_categories)
        self._counts: Floats = np.zeros((classes, columns, 0))

    def _add(self, rows: Ints, targets: Ints, weights: Floats) -> None:
        self.n_categories_ = count_categories(rows, self.n_categories_)
        if extra := self.n_categories_.max() - self._counts.shape[-1]:
            self._counts = np.pad(self._counts, [(0, 0), (0, 0), (0, extra)])
        row, column = np.nonzero(rows != MISSING)
        np.add.at(self._counts, (targets[row], column, rows[row, column]), weights[row])

    def _log_likelihood(self, rows: Ints) -> Floats:
        rows = without_unseen(rows, self.n_categories_)
        terms = log(self._chances())[:, np.arange(self.n_features_in_), rows]
        return np.asarray(terms.sum(axis=-1, where=rows != MISSING).T)

    def _draw_rows(self, targets: Ints, rng: np.random.Generator) -> Ints:
        return draw(self._chances()[targets], rng)
