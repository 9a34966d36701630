"""The textbook kinds of naive Bayes, which need nothing but the counts."""

from math import log

from spamfilter._primitives.ints import Ints
from spamfilter.counts import HOLDERS, REPEATS, CountSource, Totals, halves
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.models.base import Assessment, Model


class Multinomial(Model):
    """Every occurrence of a token counts."""

    def assess(self, vector: Vector) -> Assessment:
        state, (holders, repeats) = self.source.counts(vector.ids, (HOLDERS, REPEATS))
        totals, alpha = state.totals, self.alpha
        room = alpha * max(totals.features, 1)
        scale = log((totals.ham_uses + room) / (totals.spam_uses + room))
        fields = _by_occurrence(vector, holders, repeats, alpha, scale)
        return Assessment(totals, dict(fields, prior=_prior(totals, alpha)))


class Poisson(Model):
    """Each token occurs at its own rate in each class, with a gamma prior worth `alpha` occurrences in one message."""

    default_alpha = 0.01

    def assess(self, vector: Vector) -> Assessment:
        state, (holders, repeats) = self.source.counts(vector.ids, (HOLDERS, REPEATS))
        totals, alpha = state.totals, self.alpha
        room = alpha * totals.features
        scale = log((totals.ham + 1) / (totals.spam + 1))
        fields = _by_occurrence(vector, holders, repeats, alpha, scale)
        absent = (totals.ham_uses + room) / (totals.ham + 1) - (totals.spam_uses + room) / (totals.spam + 1)
        return Assessment(totals, dict(fields, absent=absent, prior=_prior(totals, alpha)))


class Bernoulli(Model):
    """A token's absence is evidence too."""

    def __init__(self, source: CountSource, alpha: float | None = None) -> None:
        super().__init__(source, alpha)
        self._absent_at, self._absent = -1, 0.0

    def assess(self, vector: Vector) -> Assessment:
        state, (holders,) = self.source.counts(vector.ids)
        totals, alpha = state.totals, self.alpha
        if state.revision != self._absent_at:
            now, histogram = self.source.histogram()
            self._absent_at, self._absent = now.revision, self._all_absent(now.totals, histogram)
        fields = [0.0] * len(FIELD_NAMES)
        for key, held in zip(vector.ids, holders, strict=True):
            if held:  # swap the token's term for absence with its term for presence
                ham, spam = halves(held)
                spam_odds = (spam + alpha) / (totals.spam - spam + alpha)
                fields[key & FIELD_MASK] += log(spam_odds * (totals.ham - ham + alpha) / (ham + alpha))
        by_field = zip(FIELD_NAMES, fields, strict=True)
        return Assessment(totals, dict(by_field, absent=self._absent, prior=_prior(totals, alpha)))

    def _all_absent(self, totals: Totals, histogram: dict[int, int]) -> float:
        """Return the log-odds of a message with no token: one term per distinct count, not one per feature."""
        sums = []
        for half, messages in enumerate((totals.ham, totals.spam)):
            features = {holders: number for holders, both in histogram.items() if (number := halves(both)[half])}
            features[0] = totals.features - sum(features.values())
            scale = messages + 2 * self.alpha
            sums.append(sum(n * log((messages - holders + self.alpha) / scale) for holders, n in features.items()))
        return sums[1] - sums[0]


def _by_occurrence(vector: Vector, holders: Ints, repeats: Ints, alpha: float, scale: float) -> dict[str, float]:
    """Sum, by field, the log ratio of smoothed counts plus `scale`, for each occurrence of a known token."""
    fields = [0.0] * len(FIELD_NAMES)
    for key, uses, held, repeated in zip(vector.ids, vector.repeats, holders, repeats, strict=True):
        if held:
            ham, spam = halves(held + repeated)
            fields[key & FIELD_MASK] += uses * (log((spam + alpha) / (ham + alpha)) + scale)
    return dict(zip(FIELD_NAMES, fields, strict=True))


def _prior(totals: Totals, alpha: float) -> float:
    return log((totals.spam + alpha) / (totals.ham + alpha))
