"""What the Gaussian discriminants share: class means and covariances, and a safe way to invert them.

Covariances are inverted only within the span of the data. A constant or repeated column is therefore ignored, and
the answer does not depend on the units of a column.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, as_matrix, normalise, ratio, varies
from spamfilter.bayes._generative import Generative

# As shares of the overall variance: below the first a direction is rounding error, and no class is narrower than
# the second.
_RANK_TOLERANCE = 1e-11
_VARIANCE_FLOOR = 1e-9


@dataclass(eq=False, kw_only=True)
class Discriminant(Generative):
    """`diagonal` drops correlations. `shrinkage`, from 0 to 1, moves a covariance toward the pooled variances."""

    diagonal: bool = False
    shrinkage: float = 0.0

    def _read(self, X: ArrayLike, columns: int | None, *, learning: bool) -> Floats:
        return as_matrix(X, columns)

    def _start(self, classes: int, columns: int) -> None:
        if not 0 <= self.shrinkage <= 1:
            raise ValueError("shrinkage must be from 0 to 1")
        self.means_: Floats = np.zeros((classes, columns))
        self._scatter: Floats = np.zeros((classes, columns, columns))

    def _add(self, rows: Floats, targets: Ints, weights: Floats) -> None:
        for target in np.unique(targets[weights > 0]):
            # The rows learned earlier count as one heavy row at their mean, beside their own scatter.
            points = np.vstack([self.means_[target], rows[targets == target]])
            masses = np.append(self.class_count_[target], weights[targets == target])
            self.means_[target] = masses @ points / masses.sum()
            deviations = points - self.means_[target]
            self._scatter[target] += (deviations.T * masses) @ deviations

    @property
    def _centre(self) -> Floats:
        return normalise(self.class_count_) @ self.means_

    def _covariances(self) -> tuple[Floats, Floats]:
        """The pooled covariance and each class's. A class with no rows takes the pooled one."""
        pooled = ratio(self._scatter.sum(axis=0), self.class_count_.sum())
        counts = self.class_count_[:, None, None]
        matrices = np.concatenate([[pooled], np.where(counts > 0, ratio(self._scatter, counts), pooled)])
        if self.diagonal:
            matrices *= np.eye(len(pooled))
        matrices = (1 - self.shrinkage) * matrices + self.shrinkage * np.diag(pooled.diagonal())
        return matrices[0], matrices[1:]

    def _offsets(self) -> Floats:
        """Each class's mean from the overall one. A class with no rows sits at the overall mean."""
        return np.where(self.class_count_[:, None] > 0, self.means_ - self._centre, 0.0)

    def _span(self, pooled: Floats) -> Floats:
        """As columns by directions, a basis of the data in which its overall covariance is the identity."""
        offsets = self._offsets()
        total = pooled + (offsets.T * normalise(self.class_count_)) @ offsets
        scale = ratio(varies(self._centre, total.diagonal()).astype(np.float64), np.sqrt(total.diagonal()))
        variances, axes = np.linalg.eigh(total * scale * scale[:, None])
        kept = variances > _RANK_TOLERANCE
        return np.asarray(scale[:, None] * axes[:, kept] / np.sqrt(variances[kept]))


def whiten(covariance: Floats, span: Floats) -> tuple[Floats, float]:
    """The map that gives this covariance unit variance within the span, and its log determinant there."""
    variances, axes = np.linalg.eigh(span.T @ covariance @ span)
    variances = np.maximum(variances, _VARIANCE_FLOOR)
    return span @ axes / np.sqrt(variances), float(np.log(variances).sum())
