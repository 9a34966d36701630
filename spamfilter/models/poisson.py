"""Poisson naive Bayes: each token occurs at a rate of its own in each class."""

from math import log

from spamfilter.counts import HOLDERS, REPEATS, halves
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.models.base import Assessment, Model


class Poisson(Model):
    """Each rate has a gamma prior worth `alpha` occurrences in one message."""

    default_alpha = 0.01

    def assess(self, vector: Vector) -> Assessment:
        state, (holders, repeats) = self.knowledge.look(vector.ids, (HOLDERS, REPEATS))
        totals, alpha = state.totals, self.alpha
        room = alpha * totals.features
        scale = log((totals.ham + 1) / (totals.spam + 1))
        fields = [0.0] * len(FIELD_NAMES)
        for key, uses, held, repeated in zip(vector.ids, vector.repeats, holders, repeats, strict=True):
            if held:
                ham, spam = halves(held + repeated)
                fields[key & FIELD_MASK] += uses * (log((spam + alpha) / (ham + alpha)) + scale)
        prior = log((totals.spam + alpha) / (totals.ham + alpha))
        absent = (totals.ham_uses + room) / (totals.ham + 1) - (totals.spam_uses + room) / (totals.spam + 1)
        return Assessment(totals, dict(zip(FIELD_NAMES, fields, strict=True), absent=absent, prior=prior))
