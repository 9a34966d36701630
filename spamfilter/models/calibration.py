"""Turn scores into log-odds, by a slope and a shift that allow for wrong labels.

A message is spam with probability sigmoid(slope * score + shift). Unless its label is sure, it then gets the wrong one
at a rate of its own class. EM fits the two rates with the slope and the shift.
"""

from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.models.decision import probability
from spamfilter.models.newton import Posterior

# Of ham labelled spam, and of spam labelled ham. The second is the lower, since doubting real ham loses mail.
_USUAL_ERROR_RATES = 0.005, 0.001
_PRIOR_MESSAGES = 200  # a usual rate counts as much as this many labels
_MOST_ERROR_RATE = 0.3
_ROUNDS = 25
_TOLERANCE = 2e-3


class Labels(NamedTuple):
    is_spam: Sequence[bool]
    sure: Sequence[bool]
    weights: Sequence[float]


class Prior(NamedTuple):
    """Gaussian, with the shift's mean at 0."""

    slope: float
    slope_precision: float
    shift_precision: float


class Calibration(NamedTuple):
    slope: float
    shift: float
    wrong: list[float]  # for each label, the probability that it is


def calibrate(scores: Sequence[float], labels: Labels, prior: Prior) -> Calibration:
    line = [prior.slope, 0.0]
    posterior = Posterior([(score, 1.0) for score in scores], labels.weights, line, prior[1:])
    rates = _USUAL_ERROR_RATES
    for _ in range(_ROUNDS):
        wrong = _chances_wrong([line[0] * score + line[1] for score in scores], labels, rates)
        rates = _error_rates(wrong, labels)
        truly_spam = [1 - chance if is_spam else chance for chance, is_spam in zip(wrong, labels.is_spam, strict=True)]
        before, line = line, posterior.mode(truly_spam, start=line)
        if max(abs(line[0] - before[0]), abs(line[1] - before[1])) < _TOLERANCE:
            break
    return Calibration(line[0], line[1], wrong)


def _chances_wrong(log_odds: Sequence[float], labels: Labels, rates: tuple[float, float]) -> list[float]:
    """`rates` are of ham that is labelled spam, and of spam that is labelled ham."""
    chances = []
    for odds, is_spam, sure in zip(log_odds, labels.is_spam, labels.sure, strict=True):
        right = probability(odds if is_spam else -odds)
        slipped = (1 - right) * rates[not is_spam]
        chances.append(0.0 if sure else slipped / (slipped + right * (1 - rates[is_spam])))
    return chances


def _error_rates(wrong: Sequence[float], labels: Labels) -> tuple[float, float]:
    total = [float(_PRIOR_MESSAGES)] * 2  # by true class
    slipped = [rate * _PRIOR_MESSAGES for rate in _USUAL_ERROR_RATES]
    for chance, is_spam, weight in zip(wrong, labels.is_spam, labels.weights, strict=True):
        slipped[not is_spam] += weight * chance
        total[not is_spam] += weight * chance
        total[is_spam] += weight * (1 - chance)
    return min(slipped[0] / total[0], _MOST_ERROR_RATE), min(slipped[1] / total[1], _MOST_ERROR_RATE)
