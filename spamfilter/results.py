"""What the filter answers. Later releases may add attributes, so read them by name."""

from types import SimpleNamespace
from typing import dataclass_transform

from spamfilter.models.decision import Verdict


@dataclass_transform(kw_only_default=True)
class _Record(SimpleNamespace):
    """Lighter than a dataclass, of which each adds over a millisecond to every start."""


class Score(_Record):
    verdict: Verdict
    probability: float  # of spam
    log_odds: float  # natural log, positive for spam, never clipped
    message_id: str
    sender: str
    subject: str
    truncated: bool  # a limit was reached, and the score rests on what was read


class Clue(_Record):
    """One token, and the learned messages that hold it."""

    field: str
    token: str
    ham: int
    spam: int
    log_ratio: float


class Explanation(_Record):
    score: Score
    shares: dict[str, float]  # they add up to the log-odds
    clues: list[Clue]  # the strongest first


class Outcome(_Record):
    """How many messages a run of learning treated in each way."""

    new: int
    relabelled: int
    known: int  # had this label already, or one that outranks it
    forgotten: int
    unknown: int  # were to be forgotten, but had never been learned
    retired: int  # older ones, to keep the store within its bound


class Status(_Record):
    location: str
    ham: int
    spam: int
    unlabelled: int
    features: int
    doubted: int  # labels that the model takes to be wrong
    advice: str  # what is lacking; empty if nothing is
