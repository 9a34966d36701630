"""Each field's evidence about one message. Compiled; the C types are in evidence.pxd."""

import math
from array import array

from spamfilter.counts import SHARES, Totals
from spamfilter.features.vector import FIELD_NAMES, Words

SHRINKAGE = 15.0
GUESS_WEIGHT = 0.05
_LOW = 0xFFFFFFFF
_FIELDS = len(FIELD_NAMES)


class Weigher:
    """Turns counts into log ratios, for one moment's totals."""

    def __init__(self, totals: Totals, alpha: float, own_ham: int = 0, own_spam: int = 0) -> None:
        """With `own_ham` or `own_spam`, weigh learned messages of that class as if they had not been learned."""
        self._alpha, self._own_ham, self._own_spam = alpha, own_ham, own_spam
        self._share = GUESS_WEIGHT / SHARES
        ham = max(totals.ham - own_ham + totals.ham_shares * self._share, 1)
        spam = max(totals.spam - own_spam + totals.spam_shares * self._share, 1)
        self._ham_scale, self._spam_scale = (ham + spam) / 2 / ham, (ham + spam) / 2 / spam

    def ratio(self, held: int, guessed: int) -> float:
        ham = (held & _LOW) - self._own_ham + (guessed & _LOW) * self._share
        spam = (held >> 32) - self._own_spam + (guessed >> 32) * self._share
        return math.log(
            (max(spam, 0.0) * self._spam_scale + self._alpha) / (max(ham, 0.0) * self._ham_scale + self._alpha)
        )

    def evidence(self, ids: Words, holders: Words, guesses: Words) -> list[float]:
        sums = array("d", [0.0]) * (2 * _FIELDS)
        for at in range(len(ids)):
            guessed = guesses[at] if len(guesses) else 0
            if holders[at] or guessed:
                ratio = self.ratio(holders[at], guessed)
                field = ids[at] & 15
                sums[field] += ratio * abs(ratio)
                sums[_FIELDS + field] += abs(ratio)
        return [sums[field] / (sums[_FIELDS + field] + SHRINKAGE) for field in range(_FIELDS)]
