"""How the filter has done, week by week. A mistake is known only once somebody corrects it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.history.rows import MICROS_PER_DAY, Row, now
from spamfilter.results import Verdict
from spamfilter.store.records import Entry, shared_name

_CLEAR_CHANGE = 2.0  # standard errors
_FEWEST = 20  # messages on each side of a comparison

Labelled = tuple[Row, Entry | None]  # with the lesson that its message has had, if any
Trend = Literal["worse", "better", "steady", "unknown"]
_TRENDS: dict[Trend, str] = {
    "worse": "It has done clearly worse than the week before",
    "better": "It has done clearly better than the week before",
    "steady": "That is no clear change from the week before",
}


@dataclass
class Period:
    """The verdicts of a week or a month, and those of them that were corrected."""

    start: int  # in microseconds
    ham: int = 0
    unsure: int = 0
    spam: int = 0
    rescued: int = 0  # called spam, then taught as ham
    missed: int = 0  # delivered, then taught as spam

    @property
    def messages(self) -> int:
        return self.ham + self.unsure + self.spam

    @property
    def caught(self) -> int:
        return self.spam - self.rescued

    @property
    def mistaken_or_caught(self) -> int:
        return self.spam + self.missed


class WhatIf(NamedTuple):
    """What a cost ratio would have done."""

    cost_ratio: float
    held: int
    ham_held: int  # of the mail that has been taught
    spam_passed: int


def count_periods(rows: Iterable[Labelled], most: int, days: int) -> tuple[list[Period], dict[str, list[Period]]]:
    """Return the periods of all mail, and of each user's. The first ends now; the last is the oldest with mail.

    A message that a user was sent several times counts once.
    """
    end, length = now(), days * MICROS_PER_DAY
    messages: dict[tuple[str, str], tuple[str, int, Verdict, Label | None]] = {}
    for row, lesson in rows:
        if (back := (end - row.time) // length if row.time < end else 0) < most:
            messages.setdefault((row.user, shared_name(row)), (row.user, back, row.verdict, lesson and lesson.label))

    def blank() -> list[Period]:
        return [Period(end - length * (back + 1)) for back in range(most)]

    site, users, used = blank(), defaultdict[str, list[Period]](blank), 1
    for (user, back, verdict, label), count in Counter(messages.values()).items():
        used = max(used, back + 1)
        for period in (site[back], *([users[user][back]] if user else [])):
            setattr(period, verdict, getattr(period, verdict) + count)
            period.rescued += count * (verdict == "spam" and label == HAM)
            period.missed += count * (verdict != "spam" and label == SPAM)
    return site[:used], {name: periods[:used] for name, periods in sorted(users.items())}


def what_if(rows: Iterable[Labelled], cost_ratios: Iterable[float]) -> list[WhatIf]:
    """Say what each cost ratio would have done, leaving out what a rule decided."""
    scored = [(row.log_odds, lesson and lesson.label) for row, lesson in rows if not row.rule]
    outcomes = []
    for ratio in cost_ratios if scored else ():
        cut = math.log(ratio)
        held = [label for log_odds, label in scored if log_odds > cut]
        passed = sum(label == SPAM for _, label in scored) - held.count(SPAM)
        outcomes.append(WhatIf(ratio, len(held), held.count(HAM), passed))
    return outcomes


def trend(weeks: Sequence[Period]) -> Trend:
    """Compare the last week with the one before. A clear rise in either mistake is worse; better needs no rise."""
    if len(weeks) < 2 or min(weeks[0].messages, weeks[1].messages) < _FEWEST:
        return "unknown"
    last, before = weeks[:2]
    changes = [
        _change(last.missed, last.messages, before.missed, before.messages),
        _change(last.rescued, last.messages, before.rescued, before.messages),
    ]
    if max(changes) > _CLEAR_CHANGE:
        return "worse"
    return "better" if min(changes) < -_CLEAR_CHANGE and max(changes) <= 0 else "steady"


def in_words(weeks: Sequence[Period]) -> list[str]:
    last = weeks[0]
    if not last.messages:
        return ["No mail has been filtered in the last 7 days."]
    share = f" ({100 * last.caught // (last.caught + last.missed)}% of the known spam)" if last.missed else ""
    comparison = "There is too little mail to compare that with the week before."
    if (change := trend(weeks)) != "unknown":
        mistakes = f"it missed {weeks[1].missed:,}, and {weeks[1].rescued:,} had to be rescued"
        comparison = f"{_TRENDS[change]}, when of {plural(weeks[1].messages, 'message')} {mistakes}."
    return [
        f"In the last 7 days, of {plural(last.messages, 'message')}, it caught {last.caught:,} spam{share} "
        f"and missed {last.missed:,}.",
        f"Of the mail that it held, {last.rescued:,} had to be rescued. It was unsure of {last.unsure:,}.",
        comparison,
    ]


def _change(mistakes: int, messages: int, earlier_mistakes: int, earlier_messages: int) -> float:
    """Return the rise in a proportion, in standard errors. One mistake alone is never a trend."""
    pooled = (mistakes + earlier_mistakes) / (messages + earlier_messages)
    error = math.sqrt(pooled * (1 - pooled) * (1 / messages + 1 / earlier_messages))
    rise = mistakes / messages - earlier_mistakes / earlier_messages
    return math.copysign(max(abs(rise) - 1 / messages, 0), rise) / error if error else 0.0
