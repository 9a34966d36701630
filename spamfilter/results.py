"""What the filter answers, and how log-odds become a verdict. Later releases may add attributes: read them by name."""

import math
from dataclasses import dataclass, field
from typing import Literal

Verdict = Literal["ham", "unsure", "spam"]


@dataclass(kw_only=True)
class Score:
    verdict: Verdict
    probability: float  # of spam
    log_odds: float  # natural log, positive for spam, never clipped
    message_id: str
    sender: str
    subject: str
    truncated: bool  # a limit or a fault kept some of it from being read, and the score rests on the rest
    rule: str = ""  # what gave the verdict, if the model did not


@dataclass(kw_only=True)
class Clue:
    """One token, and the learned messages that hold it."""

    field: str
    token: str
    ham: int
    spam: int
    log_ratio: float


@dataclass(kw_only=True)
class Explanation:
    score: Score
    shares: dict[str, float]  # they add up to the log-odds
    clues: list[Clue]  # the strongest first
    summary: str = ""  # the reason in a sentence
    words: list[Clue] = field(default_factory=list)  # the strongest words, senders and link domains, as in the mail


@dataclass(kw_only=True)
class Outcome:
    """How many messages a run of learning treated in each way."""

    new: int
    relabelled: int
    known: int  # had this label already, or one that outranks it
    forgotten: int
    unknown: int  # were to be forgotten, but had never been learned
    retired: int  # older ones, to keep the store within its bound
    reread: int = 0  # were known, and had their stale vectors replaced


@dataclass(kw_only=True)
class Status:
    location: str
    ham: int
    spam: int
    unlabelled: int
    features: int
    advice: str  # what is lacking; empty if nothing is
    doubted: int = 0  # labels that the model takes to be wrong
    stale: int = 0  # messages whose vectors an older reader made


def probability(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return 1 / (1 + odds) if log_odds >= 0 else odds / (1 + odds)


def decide(log_odds: float, cost_ratio: float, unsure_above: float) -> Verdict:
    """Return the verdict. Filing risks `cost_ratio` * P(ham) and delivering P(spam), equal at ln(cost_ratio)."""
    if log_odds > math.log(cost_ratio):
        return "spam"
    return "unsure" if probability(log_odds) > unsure_above else "ham"
