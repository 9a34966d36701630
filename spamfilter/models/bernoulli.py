"""Textbook Bernoulli naive Bayes: a token's absence is evidence too."""

from math import log

from spamfilter.counts import CountSource, Totals, halves
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.models.base import Assessment, Model


class Bernoulli(Model):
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
        prior = log((totals.spam + alpha) / (totals.ham + alpha))
        return Assessment(totals, dict(zip(FIELD_NAMES, fields, strict=True), absent=self._absent, prior=prior))

    def _all_absent(self, totals: Totals, histogram: dict[int, int]) -> float:
        """Return the log-odds of a message with no token: one term per distinct count, not one per feature."""
        sums = []
        for half, messages in enumerate((totals.ham, totals.spam)):
            features = {holders: number for holders, both in histogram.items() if (number := halves(both)[half])}
            features[0] = totals.features - sum(features.values())
            scale = messages + 2 * self.alpha
            sums.append(sum(n * log((messages - holders + self.alpha) / scale) for holders, n in features.items()))
        return sums[1] - sums[0]
