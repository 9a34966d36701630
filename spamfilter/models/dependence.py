"""SPODE, AODE and TAN: each of the most informative tokens depends on the label and on one other token."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from spamfilter import bayes
from spamfilter._primitives.ints import Ints
from spamfilter._primitives.table import Table
from spamfilter.counts import HAM, SPAM, Totals
from spamfilter.features.vector import Vector
from spamfilter.models.refitted import EVEN, Refitted, log_odds, prior_log_odds

TOKENS = 300  # time and memory grow with the square of this
SAMPLE = 2000  # messages of each class


class OneDependence(Refitted):
    default_alpha = 0.1
    estimator: ClassVar[type[bayes.SPODE | bayes.AODE | bayes.TAN]]

    def _fit(self, totals: Totals) -> None:
        ham, spam = ([each.vector for each in self.source.sample(label, SAMPLE)] for label in (HAM, SPAM))
        # Empty messages have no token, and an estimator needs a column.
        self._columns = Columns(most_informative(ham, spam, TOKENS) or [0])
        rows = np.array([self._columns.row(vector) for vector in ham + spam])
        is_spam = np.arange(len(rows)) >= len(ham)
        self._classifier = self.estimator(alpha=self.alpha, class_prior=EVEN).fit(rows, is_spam)

    def _shares(self, vector: Vector, totals: Totals) -> dict[str, float]:
        return {"tokens": log_odds(self._classifier, self._columns.row(vector)), "prior": prior_log_odds(totals)}


class Spode(OneDependence):
    estimator = bayes.SPODE


class Aode(OneDependence):
    estimator = bayes.AODE


class Tan(OneDependence):
    estimator = bayes.TAN


def most_informative(ham: Sequence[Vector], spam: Sequence[Vector], most: int) -> list[int]:
    """Return ids by the mutual information between their presence and the label, the greatest first."""
    holders = Table()
    for vectors, one in (ham, 1), (spam, 1 << 32):
        for vector in vectors:
            holders.add_each(vector.ids, one)
    ids = np.frombuffer(holders.ids(), np.uint64)
    counts, which = np.unique(np.frombuffer(holders.sums(), np.int64), return_inverse=True)
    present = np.stack([counts & 0xFFFFFFFF, counts >> 32])
    absent = np.array([[len(ham)], [len(spam)]]) - present
    doubt = (_entropy(present) + _entropy(absent))[which]  # what is left of the label's, once the token is known
    if len(ids) > most:
        near = doubt <= np.partition(doubt, most)[most]
        ids, doubt = ids[near], doubt[near]
    return [int(key) for key in ids[np.lexsort((ids, doubt))[:most]]]


def _entropy(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return each column's entropy times its sum."""
    return np.asarray(-(counts * np.log(np.maximum(counts, 1) / np.maximum(counts.sum(axis=0), 1))).sum(axis=0))


class Columns:
    """Turns a vector into a row of 0 and 1 over chosen tokens."""

    def __init__(self, ids: Sequence[int]) -> None:
        self._from_one = Table()
        self._from_one.put(Ints("Q", ids), Ints("Q", range(1, len(ids) + 1)))

    def row(self, vector: Vector) -> NDArray[np.uint8]:
        row = np.zeros(self._from_one.size + 1, np.uint8)
        row[np.frombuffer(self._from_one.get(vector.ids), np.int64)] = 1
        return row[1:]
