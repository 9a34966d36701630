"""From log-odds and the user's costs to the verdict of least expected cost."""

import math
from typing import Literal

Verdict = Literal["ham", "unsure", "spam"]


def probability(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return 1 / (1 + odds) if log_odds >= 0 else odds / (1 + odds)


def decide(log_odds: float, cost_ratio: float, unsure_above: float) -> Verdict:
    """Return the verdict. Filing risks `cost_ratio` * P(ham) and delivering P(spam), equal at ln(cost_ratio)."""
    if log_odds > math.log(cost_ratio):
        return "spam"
    return "unsure" if probability(log_odds) > unsure_above else "ham"
