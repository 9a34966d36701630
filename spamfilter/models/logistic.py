"""Logistic regression on tokens, by one gradient step a message: the discriminative baseline."""

from collections.abc import Sequence
from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from spamfilter.bayes.logistic import LogisticRegression
from spamfilter.counts import HAM, SPAM, Totals
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.models.refitted import Refitted

COLUMN_BITS = 21  # tokens are hashed to columns, since the vocabulary keeps growing
LEARNING_RATE = 0.7
SAMPLE = 5000  # messages of each class


class Logistic(Refitted):
    """Online logistic regression. `alpha` is the precision of each weight's prior."""

    default_alpha = 1e-4

    def observe(self, vector: Vector, is_spam: bool) -> None:
        if self._fitted.ready:
            self._regression.partial_fit(_rows([vector]), [is_spam])
            self._caught_up(self.source.state())

    def _fit(self, totals: Totals) -> None:
        ham, spam = self.source.sample(HAM, SAMPLE), self.source.sample(SPAM, SAMPLE)
        vectors = [message.vector for message in ham + spam]
        self._regression = LogisticRegression(prior_precision=self.alpha, learning_rate=LEARNING_RATE)
        for batch in np.array_split(np.random.default_rng(0).permutation(len(vectors)), 1 + len(vectors) // 500):
            self._regression.partial_fit(_rows([vectors[at] for at in batch]), batch >= len(ham), classes=[False, True])
        self._unsampled = log(totals.spam / len(spam) * len(ham) / totals.ham)

    def _shares(self, vector: Vector, totals: Totals) -> dict[str, float]:
        columns, values = _entries(vector)
        fields = np.frombuffer(vector.ids, np.int64) & FIELD_MASK
        sums = np.bincount(fields, self._regression.coef_[columns] * values, len(FIELD_NAMES)).tolist()
        return dict(zip(FIELD_NAMES, sums, strict=True), prior=self._regression.intercept_ + self._unsampled)


def _entries(vector: Vector) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Give each token that is present one value, such that the row has length 1."""
    columns = (np.frombuffer(vector.ids, np.uint64) >> np.uint64(64 - COLUMN_BITS)).astype(np.int32)
    return columns, np.full(len(columns), max(len(columns), 1) ** -0.5)


def _rows(vectors: Sequence[Vector]) -> csr_array:
    columns, values = (np.concatenate(part) for part in zip(*map(_entries, vectors), strict=True))
    starts = np.cumsum([0, *(len(vector.ids) for vector in vectors)])
    return csr_array((values, columns, starts), shape=(len(vectors), 1 << COLUMN_BITS))
