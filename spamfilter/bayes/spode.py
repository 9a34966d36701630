"""The super-parent one-dependence estimator."""

from dataclasses import dataclass

import numpy as np

from spamfilter.bayes._arrays import Ints
from spamfilter.bayes._pairs import TreeAugmented


@dataclass(eq=False, kw_only=True)
class SPODE(TreeAugmented):
    """Every feature depends on the class and on the column `parent`.

    By default that is the column that shares most information with the others given the class, which makes the star
    of highest likelihood.
    """

    parent: int | None = None

    @property
    def parent_(self) -> int:
        return int(self._derived[0][0])

    def _start(self, classes: int, columns: int) -> None:
        if self.parent is not None and self.parent not in range(columns):
            raise ValueError(f"parent must be a column from 0 to {columns - 1}")
        super()._start(classes, columns)

    def _choose_parents(self) -> Ints:
        parent = self._information().sum(axis=1).argmax() if self.parent is None else self.parent
        return np.full(self.n_features_in_, parent, dtype=np.intp)
