"""Fisher's projection."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, as_matrix, ratio
from spamfilter.bayes._base import Estimator, check_fitted
from spamfilter.bayes.lda import LinearDiscriminant


@dataclass(eq=False, kw_only=True)
class FisherProjection(Estimator):
    """The line along which two classes are farthest apart for their spread.

    `direction_` has length 1 and points toward `classes_[1]`; it is zero if the means coincide. `separation_` is the
    squared distance between the projected means over the pooled variance along the line.
    """

    shrinkage: float = 0.0
    keepdims: bool = False  # give a column, as the next step of a pipeline needs, and not a flat array

    _is_binary = True

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        lda = LinearDiscriminant(shrinkage=self.shrinkage).fit(X, y, sample_weight)
        if len(lda.classes_) != 2 or not lda.class_count_.all():
            raise ValueError("Fisher's projection needs rows of exactly two classes, not one class or three")
        coef = lda.coef_[1] - lda.coef_[0]
        self.direction_ = ratio(coef, np.linalg.norm(coef))
        self.separation_ = float(coef @ (lda.means_[1] - lda.means_[0]))
        self.classes_, self.n_features_in_ = lda.classes_, lda.n_features_in_
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Each row's position on the line."""
        check_fitted(self)
        positions = as_matrix(X, self.n_features_in_) @ self.direction_
        return positions[:, None] if self.keepdims else positions

    def fit_transform(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Floats:
        return self.fit(X, y, sample_weight).transform(X)
