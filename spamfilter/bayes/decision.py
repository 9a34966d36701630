"""The Bayes decision."""

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Ints, check_not_negative


def least_risk(proba: ArrayLike, loss: ArrayLike) -> Ints:
    """The index of the action of least expected loss, for one row of class chances or for each of many.

    `loss[action][class]` is the cost of taking that action when that class is true. A tie goes to the earlier action.
    """
    chances, costs = np.asarray(proba, dtype=np.float64), np.asarray(loss, dtype=np.float64)
    check_not_negative("proba", chances)
    if costs.ndim != 2 or not costs.size or costs.shape[1:] != chances.shape[-1:]:
        raise ValueError("loss must have a row for each action, and a column for each class in proba")
    if not np.isfinite(costs).all():
        raise ValueError("loss must be finite")
    return np.asarray((chances @ costs.T).argmin(axis=-1))
