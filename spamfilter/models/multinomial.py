"""Textbook multinomial naive Bayes: every occurrence of a token counts."""

from math import log

from spamfilter._primitives.ints import Ints
from spamfilter.counts import HOLDERS, REPEATS, halves
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.models.base import Assessment, Model


class Multinomial(Model):
    def assess(self, vector: Vector) -> Assessment:
        state, (holders, repeats) = self.source.counts(vector.ids, (HOLDERS, REPEATS))
        totals, alpha = state.totals, self.alpha
        room = alpha * max(totals.features, 1)
        scale = log((totals.ham_uses + room) / (totals.spam_uses + room))
        fields = by_occurrence(vector, holders, repeats, alpha, scale)
        prior = log((totals.spam + alpha) / (totals.ham + alpha))
        return Assessment(totals, dict(fields, prior=prior))


def by_occurrence(vector: Vector, holders: Ints, repeats: Ints, alpha: float, scale: float) -> dict[str, float]:
    """Sum, by field, the log ratio of smoothed counts plus `scale`, for each occurrence of a known token."""
    fields = [0.0] * len(FIELD_NAMES)
    for key, uses, held, repeated in zip(vector.ids, vector.repeats, holders, repeats, strict=True):
        if held:
            ham, spam = halves(held + repeated)
            fields[key & FIELD_MASK] += uses * (log((spam + alpha) / (ham + alpha)) + scale)
    return dict(zip(FIELD_NAMES, fields, strict=True))
