# cython: boundscheck=False, wraparound=False
"""From a message's counts to the terms of the default model. Compiled; the C types are in evidence.pxd.

A new term needs a line in PRIORS and its value in `Weigher.evidence`. Stores take it up at their next lesson.
"""

import math
from array import array

from spamfilter._primitives.ints import Ints, zeros
from spamfilter._primitives.loops import same_length
from spamfilter.counts import SHARES, Totals
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Field

# The mean and precision of the Gaussian prior of each term's weight. The means work from the first few messages.
PRIORS = dict.fromkeys(FIELD_NAMES, (0.2, 10.0)) | {
    "overall": (0.35, 15.0),
    "rarities": (5.0, 0.3),
    "length": (0.0, 10.0),
}
TERMS = tuple(PRIORS)
NO_GUESSES = zeros(0)
GUESS_WEIGHT = 0.05  # an unlabelled message counts as this much of a labelled one

_SHRINKAGE = 10.0  # keeps a field with two or three tokens from deciding alone
_USUAL_LOG_LENGTH = 4.0
_NOTHING = 1e-9
_SMALL = 1024  # the logs of counts below this are remembered
_LOW = 0xFFFFFFFF
_FIELDS, _FIELD_MASK, _BODY = len(FIELD_NAMES), FIELD_MASK, Field.BODY.value


class Weigher:
    """Turns counts into log ratios, for one moment's totals."""

    def __init__(self, totals: Totals, alpha: float, own_ham: float = 0, own_spam: float = 0) -> None:
        """To weigh a learned message as if it had not been learned, say how much it added to each class."""
        self._alpha, self._own_ham, self._own_spam = alpha, own_ham, own_spam
        self._leanings, self._strengths = array("d", [0.0]) * (FIELD_MASK + 1), array("d", [0.0]) * (FIELD_MASK + 1)
        self._logs = array("d", [0.0]) * (2 * _SMALL)
        self._share = GUESS_WEIGHT / SHARES
        ham = max(totals.ham + totals.ham_shares * self._share - own_ham, 1)
        spam = max(totals.spam + totals.spam_shares * self._share - own_spam, 1)
        # Both classes are scaled to their harmonic mean: a ratio can be no surer than the smaller class allows.
        self._ham_scale, self._spam_scale = 2 * spam / (ham + spam), 2 * ham / (ham + spam)

    def ratio(self, held: int, guessed: int) -> float:
        """Return the log ratio of a token's smoothed frequencies in spam and in ham."""
        ham, spam = held & _LOW, held >> 32
        if guessed or not 0 <= ham | spam < _SMALL:
            return self._log_spam(held, guessed) - self._log_ham(held, guessed)
        if not self._logs[ham]:
            self._logs[ham] = self._log_ham(held, 0)
        if not self._logs[_SMALL + spam]:
            self._logs[_SMALL + spam] = self._log_spam(held, 0)
        return self._logs[_SMALL + spam] - self._logs[ham]

    def strengths(self, holders: Ints, guesses: Ints) -> list[float]:
        """Return the size of each token's log ratio, or -1 for one that no labelled message holds."""
        found = []
        for at in range(len(holders)):
            guessed = guesses[at] if at < len(guesses) else 0
            found.append(math.fabs(self.ratio(holders[at], guessed)) if holders[at] else -1.0)
        return found

    def evidence(self, ids: Ints, holders: Ints, guesses: Ints) -> list[float]:
        """Return a value for each of TERMS. `guesses` is empty if no mail is unlabelled."""
        leanings, strengths = self._leanings, self._strengths
        for field in range(_FIELD_MASK + 1):
            leanings[field] = strengths[field] = 0
        all_leaning = all_strength = rarities = 0.0
        words = 0
        for at in range(same_length(len(ids), len(holders))):
            field, guessed = ids[at] & _FIELD_MASK, guesses[at] if at < len(guesses) else 0
            words += field == _BODY
            seen = self._ham(holders[at], guessed) + self._spam(holders[at], guessed)
            ratio = self.ratio(holders[at], guessed) * (seen > _NOTHING)
            leanings[field] += ratio * math.fabs(ratio)
            strengths[field] += math.fabs(ratio)
            rarities += ratio / max(seen, 1.0)
        terms = []
        for field in range(_FIELDS):
            terms.append(leanings[field] / (strengths[field] + _SHRINKAGE))
            all_leaning += leanings[field]
            all_strength += strengths[field]
        overall = all_leaning / (all_strength + _SHRINKAGE)
        return [*terms, overall, rarities / (len(ids) + _SHRINKAGE), math.log(1 + words) - _USUAL_LOG_LENGTH]

    def _log_ham(self, held: int, guessed: int) -> float:
        return math.log(self._ham(held, guessed) * self._ham_scale + self._alpha)

    def _log_spam(self, held: int, guessed: int) -> float:
        return math.log(self._spam(held, guessed) * self._spam_scale + self._alpha)

    # A refit reads without a lock, so its own message may just have been forgotten: hence the floor of 0.
    def _ham(self, held: int, guessed: int) -> float:
        return max((held & _LOW) + (guessed & _LOW) * self._share - self._own_ham, 0.0)

    def _spam(self, held: int, guessed: int) -> float:
        return max((held >> 32) + (guessed >> 32) * self._share - self._own_spam, 0.0)
