"""What a pass over an account is asked to do, and what it reports."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from spamfilter.accounts.account import Account
from spamfilter.accounts.holding import HeldLessons
from spamfilter.accounts.roles import Choices
from spamfilter.accounts.survey import Survey
from spamfilter.engine import Engine


class Event(NamedTuple):
    """A message that a pass learned or moved."""

    action: str  # the label ham or spam; or the move: file (into Junk), unsure or back
    inferred: bool  # from where the message lies, as against a move
    folder: str
    sender: str
    subject: str


class Job(NamedTuple):
    """An open account, the engine that learns from it, and the options of `sync`."""

    engine: Engine
    account: Account
    choices: Choices
    move: bool = False
    dry_run: bool = False
    afresh: bool = False
    tell: Callable[[Event], object] = lambda _: None
    advance: Callable[[int], object] = lambda _: None  # told how many messages were read
    warn: Callable[[str], object] = lambda _: None
    answer: Literal["accept", "drop"] | None = None  # to the lessons that are held
    arguments: tuple[str, ...] = ()  # that name the account to `spamfilter sync`, if its location does not
    refits: bool = True  # or the caller does, after several accounts
    jobs: int = 1  # processes that read a large backlog; 1 beside other threads, where a fork is unsafe


@dataclass
class Report:
    """What one pass did."""

    found: Survey
    first: bool = False  # some folder was taken in as it stood
    fetched: int = 0  # copies that were not known
    done: Counter[str] = field(default_factory=Counter)  # by action
    run: str = ""  # the id of its run of learning, if it learned anything
    sent: int = 0  # messages whose recipients were noted
    waiting: int = 0  # read, and within the grace period
    due: float = math.inf  # when the first of those is through it
    renamed: list[str] = field(default_factory=list)  # a sentence about each folder that was known again
    held: HeldLessons | None = None
    answered: int = 0  # held lessons that were accepted or dropped
    refused: str = ""  # why some of the mail could not be read
    too_old: int = 0  # messages that were left for good, past the bound on downloads
    unfiled: str = ""  # why mail that was to be filed is not
    change: int = 0  # the store's last, at the end of the pass

    @property
    def problem(self) -> str:
        """Why the pass did less than it was to, if it did."""
        return self.refused or self.unfiled
