"""Gaussian classes over the default model's evidence by field, in place of its logistic combiner."""

from copy import copy
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter import bayes
from spamfilter.counts import CountSource, Totals
from spamfilter.features.vector import Vector
from spamfilter.models.fieldwise import Fieldwise
from spamfilter.models.held_out import HeldOutCounts, first_messages
from spamfilter.models.refitted import EVEN, Refitted, log_odds, prior_log_odds
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING

SHRINKAGE = 0.1
NOISE = 0.2


class Sample(NamedTuple):
    """The evidence that the default model is fitted on, as arrays for the general estimators."""

    evidence: NDArray[np.float64]  # a row a message, a column a term
    is_spam: NDArray[np.bool_]


def held_out_sample(source: CountSource, alpha: float = TUNING.alpha) -> Sample:
    ham, spam = first_messages(source)
    held_out = HeldOutCounts(source, [message.vector for message in ham + spam])
    rows = held_out.evidence(Scorer(held_out.state, alpha), ham, spam)
    return Sample(np.array(rows), np.arange(len(rows)) >= len(ham))


def blurred(sample: Sample) -> Sample:
    """Add noise, to put a floor under every variance. A nearly constant field would otherwise decide alone."""
    return sample._replace(evidence=np.random.default_rng(0).normal(sample.evidence, NOISE))


class Gaussian(Refitted):
    default_alpha = Fieldwise.default_alpha
    estimator: ClassVar[bayes.GaussianNB | bayes.LinearDiscriminant | bayes.QuadraticDiscriminant]  # copied to fit

    def __init__(self, source: CountSource, alpha: float | None = None) -> None:
        super().__init__(source, alpha)
        self._fields = Fieldwise(source, self.alpha)

    def _fit(self, totals: Totals) -> None:
        sample = blurred(held_out_sample(self.source, self.alpha))
        self._classifier = copy(self.estimator).fit(sample.evidence, sample.is_spam)

    def _shares(self, vector: Vector, totals: Totals) -> dict[str, float]:
        evidence = self._fields.evidence(vector)
        return {"fields": log_odds(self._classifier, evidence), "prior": prior_log_odds(totals)}


class GaussianNaive(Gaussian):
    estimator = bayes.GaussianNB(class_prior=EVEN)


class Linear(Gaussian):
    estimator = bayes.LinearDiscriminant(shrinkage=SHRINKAGE, class_prior=EVEN)


class Quadratic(Gaussian):
    estimator = bayes.QuadraticDiscriminant(shrinkage=SHRINKAGE, class_prior=EVEN)


class Centroid(Gaussian):
    estimator = bayes.NearestCentroid()

    def _shares(self, vector: Vector, totals: Totals) -> dict[str, float]:
        """Drop the prior: the nearer centroid wins, whatever the sizes of the classes."""
        return super()._shares(vector, totals) | {"prior": 0.0}
