"""Find the labels that are probably wrong.

A message is spam with probability sigmoid(slope * score + shift). Unless its label is sure, it then gets the wrong one
at a rate of its own class. EM fits the two rates with the slope and the shift.
"""

from collections.abc import Sequence
from itertools import compress
from statistics import median
from typing import NamedTuple

from spamfilter.models.newton import Posterior
from spamfilter.models.tuning import TUNING
from spamfilter.results import probability

_ROUNDS = 25
_TOLERANCE = 2e-3


class Labels(NamedTuple):
    is_spam: Sequence[bool]
    sure: Sequence[bool]
    weights: Sequence[float]


def doubts(scores: Sequence[float], labels: Labels) -> list[bool]:
    """Tell of each label whether it is more likely wrong than right."""
    line = [_expected_slope(scores, labels.is_spam), 0.0]
    precisions = TUNING.slope_precision, TUNING.intercept_prior[1]
    posterior = Posterior([(score, 1.0) for score in scores], labels.weights, line, precisions)
    rates = TUNING.error_rates
    for _ in range(_ROUNDS):
        wrong = _chances_wrong([line[0] * score + line[1] for score in scores], labels, rates)
        rates = _error_rates(wrong, labels)
        truly_spam = [1 - chance if is_spam else chance for chance, is_spam in zip(wrong, labels.is_spam, strict=True)]
        before, line = line, posterior.mode(truly_spam, start=line)
        if max(abs(line[0] - before[0]), abs(line[1] - before[1])) < _TOLERANCE:
            break
    return [chance > 0.5 for chance in wrong]


def _expected_slope(scores: Sequence[float], is_spam: Sequence[bool]) -> float:
    """Return the slope that would put the classes as far apart as right labels do."""
    ham, spam = (median(compress(scores, (label == wanted for label in is_spam))) for wanted in (False, True))
    least, most = TUNING.slope_range
    return min(max(TUNING.usual_gap / max(spam - ham, 1), least), most)


def _chances_wrong(log_odds: Sequence[float], labels: Labels, rates: tuple[float, float]) -> list[float]:
    """Return each label's chance of being wrong. `rates` are of ham labelled spam, and of spam labelled ham."""
    chances = []
    for odds, is_spam, sure in zip(log_odds, labels.is_spam, labels.sure, strict=True):
        right = probability(odds if is_spam else -odds)
        slipped = (1 - right) * rates[not is_spam]
        chances.append(0.0 if sure else slipped / (slipped + right * (1 - rates[is_spam])))
    return chances


def _error_rates(wrong: Sequence[float], labels: Labels) -> tuple[float, float]:
    total = [float(TUNING.error_rate_labels)] * 2  # by true class
    slipped = [rate * TUNING.error_rate_labels for rate in TUNING.error_rates]
    for chance, is_spam, weight in zip(wrong, labels.is_spam, labels.weights, strict=True):
        slipped[not is_spam] += weight * chance
        total[not is_spam] += weight * chance
        total[is_spam] += weight * (1 - chance)
    return min(slipped[0] / total[0], TUNING.most_error_rate), min(slipped[1] / total[1], TUNING.most_error_rate)
