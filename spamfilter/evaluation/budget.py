"""Recommend a cost ratio that keeps the share of ham lost within a budget."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from spamfilter.evaluation.metrics import CONFIDENCE, Floats, Labels, errors_at

_LARGEST = math.log(1e300)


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
