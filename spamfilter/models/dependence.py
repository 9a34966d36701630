"""SPODE, AODE and TAN: each of the most informative tokens depends on the label and on one other token."""

from typing import ClassVar

import numpy as np

from spamfilter import bayes
from spamfilter.counts import HAM, SPAM, Totals
from spamfilter.features.vector import Vector
from spamfilter.models.refitted import EVEN, Refitted, log_odds, prior_log_odds
from spamfilter.models.selection import Columns, most_informative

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
