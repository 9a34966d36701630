"""The nearest centroid classifier."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spamfilter.bayes._arrays import Floats, normalise
from spamfilter.bayes.lda import LinearDiscriminant


@dataclass(eq=False, kw_only=True)
class NearestCentroid(LinearDiscriminant):
    """Picks the nearest class mean. This is LDA with equal priors and, if Euclidean, one variance for all columns."""

    metric: Literal["euclidean", "mahalanobis"] = "euclidean"

    @property
    def class_prior_(self) -> Floats:
        return normalise(np.sign(self.class_count_)) if self.class_prior is None else super().class_prior_

    @property
    def covariance_(self) -> Floats:
        pooled = super().covariance_
        if self.metric == "mahalanobis":
            return pooled
        # With one row in each class there is no spread to measure, and any scale picks the same centroid.
        spread = max(pooled.diagonal().mean(), 1e-6 * (self._offsets() ** 2).sum())
        return np.asarray(spread * np.eye(len(pooled)))

    def _start(self, classes: int, columns: int) -> None:
        if self.metric not in ("euclidean", "mahalanobis"):
            raise ValueError(f"metric must be 'euclidean' or 'mahalanobis', not {self.metric!r}")
        super()._start(classes, columns)
