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
from spamfilter.models.tuning import TUNING

# The prior of each term's weight.
PRIORS = dict.fromkeys(FIELD_NAMES, TUNING.field_prior) | {
    "overall": TUNING.overall_prior,
    "rarities": TUNING.rarities_prior,
    "length": TUNING.length_prior,
}
TERMS = tuple(PRIORS)
NO_GUESSES = zeros(0)

_SHRINKAGE, _USUAL_LOG_LENGTH = TUNING.shrinkage, TUNING.usual_log_length
_NOTHING = 1e-9
_SMALL = 1024  # the logs of counts below this are remembered
_LOW = 0xFFFFFFFF
_FIELDS, _FIELD_MASK, _BODY = len(FIELD_NAMES), FIELD_MASK, Field.BODY.value


class Weigher:
    """Turns counts into log ratios, for one moment's totals and one language.

    The words of a language occur almost only in its own mail, and so do its charsets and its senders. So their counts
    are set against that language's ham and spam, and not against all.
    """

    def __init__(
        self,
        totals: Totals,
        alpha: float,
        own_ham: float = 0,
        own_spam: float = 0,
        language: tuple[int, int] | None = None,
    ) -> None:
        """To weigh a learned message as if it had not been learned, say how much it added to each class.

        `language` is the ham and the spam in the language of the messages to be weighed; by default, all.
        """
        self._alpha, self._own_ham, self._own_spam = alpha, own_ham, own_spam
        self._leanings, self._strengths = array("d", [0.0]) * (FIELD_MASK + 1), array("d", [0.0]) * (FIELD_MASK + 1)
        self._logs = array("d", [0.0]) * (4 * _SMALL)
        self._share = TUNING.guess_weight / SHARES
        self._most_ham, self._most_spam = language or (_LOW, _LOW)
        ham, spam = totals.ham + totals.ham_shares * self._share, totals.spam + totals.spam_shares * self._share
        scales = own_scales = _scales(ham - own_ham, spam - own_spam)
        if language:  # unlabelled mail is taken to have the languages of the labelled
            ham, spam = ham * language[0] / max(totals.ham, 1), spam * language[1] / max(totals.spam, 1)
            own_scales = _scales(ham - own_ham, spam - own_spam)
        self._scales = array("d", [*scales, *own_scales])  # of ham and of spam: in all mail, then in the language

    def ratio(self, held: int, guessed: int) -> float:
        """Return the log ratio of a token's smoothed frequencies in spam and in ham."""
        ham, spam = held & _LOW, held >> 32
        # What more messages hold than the language has, such as a number, is shared, and so compared with all mail.
        scale = 2 * ((ham <= self._most_ham) & (spam <= self._most_spam))
        if guessed or not 0 <= ham | spam < _SMALL:
            return self._log(self._spam(held, guessed), scale + 1) - self._log(self._ham(held, guessed), scale)
        ham, spam = ham + scale * _SMALL, spam + (scale + 1) * _SMALL
        if not self._logs[ham]:
            self._logs[ham] = self._log(self._ham(held, 0), scale)
        if not self._logs[spam]:
            self._logs[spam] = self._log(self._spam(held, 0), scale + 1)
        return self._logs[spam] - self._logs[ham]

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

    def _log(self, count: float, scale: int) -> float:
        return math.log(count * self._scales[scale] + self._alpha)

    # A refit reads without a lock, so its own message may just have been forgotten: hence the floor of 0.
    def _ham(self, held: int, guessed: int) -> float:
        return max((held & _LOW) + (guessed & _LOW) * self._share - self._own_ham, 0.0)

    def _spam(self, held: int, guessed: int) -> float:
        return max((held >> 32) + (guessed >> 32) * self._share - self._own_spam, 0.0)


def _scales(ham: float, spam: float) -> tuple[float, float]:
    """Scale both classes to their harmonic mean: a ratio can be no surer than the smaller class allows."""
    ham, spam = max(ham, 1), max(spam, 1)
    return 2 * spam / (ham + spam), 2 * ham / (ham + spam)
