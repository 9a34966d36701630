"""Metrics from labels and log-odds. Each needs at least one ham and one spam.

docs/reference/commands.md defines them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

Labels = NDArray[np.bool_]  # true for spam
Floats = NDArray[np.float64]

CONFIDENCE = 0.95
_RESAMPLES = 1000
_LARGEST = math.log(1e300)


def errors_at(is_spam: Labels, scores: Floats, thresholds: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Count the ham lost and the spam missed if whatever scores above each threshold is called spam."""
    ham, spam = np.sort(scores[~is_spam]), np.sort(scores[is_spam])
    return len(ham) - np.searchsorted(ham, thresholds, "right"), np.searchsorted(spam, thresholds, "right")


def roc_error(is_spam: Labels, scores: Floats) -> float:
    """Return (1-ROCA)%: the share of ham-spam pairs that are ranked the wrong way, a tie counting half."""
    return _misranked(*_ranks(is_spam, scores))


def roc_error_interval(is_spam: Labels, scores: Floats) -> tuple[float, float]:
    """Return the percentile bootstrap interval, resampling ham and spam separately."""
    ham, spam, size = _ranks(is_spam, scores)
    draw = np.random.default_rng(0).choice
    errors = [_misranked(draw(ham, len(ham)), draw(spam, len(spam)), size) for _ in range(_RESAMPLES)]
    low, high = np.quantile(errors, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def _ranks(is_spam: Labels, scores: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], int]:
    distinct, ranks = np.unique(scores, return_inverse=True)
    return ranks[~is_spam], ranks[is_spam], len(distinct)


def _misranked(ham: NDArray[np.intp], spam: NDArray[np.intp], size: int) -> float:
    tied = np.bincount(spam, minlength=size)
    return float(100 * (np.cumsum(tied) - tied / 2)[ham].mean() / len(spam))


def spam_missed(is_spam: Labels, scores: Floats, ham_lost_percent: float) -> float:
    """Return the percentage of spam missed at the lowest threshold that loses no more than this much ham."""
    ham = np.sort(scores[~is_spam])[::-1]
    allowed = int(len(ham) * ham_lost_percent / 100 + 1e-9)
    return float(100 * np.mean(scores[is_spam] <= ham[allowed]))


def log_loss(is_spam: Labels, log_odds: Floats) -> float:
    """Return the mean of -ln P(the true label)."""
    return float(np.logaddexp(0, np.where(is_spam, -log_odds, log_odds)).mean())


def total_cost_ratio(is_spam: Labels, log_odds: Floats, cost_ratio: float) -> float:
    """Return the cost of having no filter over the cost of this one, cutting at ln(cost_ratio)."""
    lost, missed = errors_at(is_spam, log_odds, np.log([cost_ratio]))
    cost = float(cost_ratio * lost[0] + missed[0])
    return int(is_spam.sum()) / cost if cost else math.inf


class Recommendation(NamedTuple):
    budget_percent: float  # the one asked for or, with too little ham, the tightest that can be shown
    enough_ham: bool
    cost_ratio: float | None  # None if ham scores above every setting
    ham_lost: int | None = None
    spam_caught_percent: float | None = None


def ham_needed(budget_percent: float) -> int:
    """Return the least ham for which losing none shows, with CONFIDENCE, that the budget is kept."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-budget_percent / 100))


def recommend(is_spam: Labels, log_odds: Floats, budget_percent: float) -> Recommendation:
    """Find the lowest cost ratio at which the upper Clopper-Pearson bound on ham lost is within the budget."""
    ham = np.sort(log_odds[~is_spam])[::-1]
    enough = len(ham) >= ham_needed(budget_percent)
    if not enough:
        budget_percent = _round_up(100 * (1 - (1 - CONFIDENCE) ** (1 / len(ham))))
    unlikely = bdtr(np.arange(len(ham)), len(ham), budget_percent / 100) <= 1 - CONFIDENCE
    threshold = ham[max(int(unlikely.sum()) - 1, 0) if enough else 0]
    if threshold > _LARGEST:
        return Recommendation(budget_percent, enough, None)
    # Below 1, a cost ratio would file as spam what is probably ham.
    cost_ratio = _round_up(math.exp(threshold + 1e-9)) if threshold > 0 else 1.0
    lost, missed = errors_at(is_spam, log_odds, np.log([cost_ratio]))
    return Recommendation(
        budget_percent, enough, cost_ratio, int(lost[0]), float(100 - 100 * missed[0] / is_spam.sum())
    )


def _round_up(number: float) -> float:
    """Round up to two significant digits."""
    exponent = math.floor(math.log10(number)) - 1
    return float(f"{math.ceil(number / 10.0**exponent)}e{exponent}")
