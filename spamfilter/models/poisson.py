"""Poisson naive Bayes: each token occurs at a rate of its own in each class."""

from math import log

from spamfilter.counts import HOLDERS, REPEATS
from spamfilter.features.vector import Vector
from spamfilter.models.base import Assessment, Model
from spamfilter.models.multinomial import by_occurrence


class Poisson(Model):
    """Each rate has a gamma prior worth `alpha` occurrences in one message."""

    default_alpha = 0.01

    def assess(self, vector: Vector) -> Assessment:
        state, (holders, repeats) = self.source.counts(vector.ids, (HOLDERS, REPEATS))
        totals, alpha = state.totals, self.alpha
        room = alpha * totals.features
        scale = log((totals.ham + 1) / (totals.spam + 1))
        fields = by_occurrence(vector, holders, repeats, alpha, scale)
        prior = log((totals.spam + alpha) / (totals.ham + alpha))
        absent = (totals.ham_uses + room) / (totals.ham + 1) - (totals.spam_uses + room) / (totals.spam + 1)
        return Assessment(totals, dict(fields, absent=absent, prior=prior))
