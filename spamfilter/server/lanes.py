"""Score mail so that slow mail does not delay the rest.

Nothing shows beforehand which mail is slow, so each message starts in the quickest lane. If it runs out of that lane's
time it starts again in the next. The first lane is in the worker itself. The others are processes, since a busy
thread would hold the worker's interpreter.
"""

import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from spamfilter import scoring
from spamfilter.actions.sweep import login_of
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError, StoreError
from spamfilter.history.rows import Judgement
from spamfilter.mail.budget import Budget
from spamfilter.mail.limits import MAX_SECONDS
from spamfilter.mail.stamp import is_empty
from spamfilter.results import Score
from spamfilter.server import inbox
from spamfilter.server.session import Spool
from spamfilter.server.shared import Shared

# Enough for a newsletter; for a document or many photos; and for anything.
QUICK_SECONDS, *SLOW_SECONDS = 0.05, 0.5, MAX_SECONDS
_LARGEST_QUICK = 4 << 20  # bytes
_WARM_USERS = 16
_SLOW_FAILURE = 0.5  # seconds


class NoMessage(SpamfilterError):
    """The client sent an empty message, which gets no score and is not deferred."""


class Scan(NamedTuple):
    raw: bytes
    learner: str  # the user whose learning scores it, or the site
    users: Sequence[str]
    route: str


class Judged(NamedTuple):
    score: Score
    records: list[Judgement]
    ran_out: bool  # of the lane's budget


class Lane:
    """An engine that gives each message so many seconds."""

    def __init__(self, shared: Shared, seconds: float) -> None:
        self._shared, self._seconds = shared, seconds
        self._open()

    def _open(self) -> None:
        self._site = site = Engine(self._shared.settings)
        self._engine = lru_cache(_WARM_USERS)(lambda user: site.for_user(user) if user else site)

    def preload(self) -> None:
        with suppress(StoreError):  # the first message will meet the fault, and report it
            self._site.site.preload()

    def judge(self, scan: Scan) -> Judged:
        if self._site.settings is not self._shared.settings:
            self._site.close()
            self._open()
        if scan.route == "milter":
            logins = {address: login_of(self._site, address) for address in scan.users}
            scan = scan._replace(learner=logins.get(scan.learner, scan.learner), users=sorted(set(logins.values())))
        budget = Budget(self._seconds)
        score, records = scoring.score_delivery(self._engine(scan.learner), scan.raw, scan.route, scan.users, budget)
        self._shared.check_store(self._site, may_be_empty=score.verdict == "unsure")
        return Judged(score, records, budget.ran_out)


def run_slow_lane(shared: Shared, seconds: float, scans: socket.socket) -> None:
    """Be the process of a slow lane, until every worker has gone."""
    scorer = Lane(shared, seconds)
    while inbox.answer(scans, scorer.judge):
        pass


class _Queue:
    """Has one worker's messages take turns for a lane. They wait for it in their spools."""

    def __init__(self, judge: Callable[[Scan], Judged]) -> None:
        self._judge, self.turn = judge, threading.Lock()
        self._timed_out = 0.0, ""

    def judge(self, message: Spool, learner: str, users: Sequence[str], route: str) -> Judged:
        queued = time.monotonic()
        with self.turn:
            when, reason = self._timed_out
            if when > queued:  # or everyone in the queue would sit through the store's timeout in turn
                raise StoreError(reason)
            started, raw = time.monotonic(), message.scanned_part()
            if is_empty(raw):
                raise NoMessage("the message is empty")
            try:
                return self._judge(Scan(raw, learner, users, route))
            except StoreError as error:
                if time.monotonic() - started > _SLOW_FAILURE:
                    self._timed_out = time.monotonic(), str(error)
                raise


class Lanes:
    def __init__(self, shared: Shared, slow_lanes: Sequence[Callable[[Scan], Judged]]) -> None:
        """Take a way to each slow lane. With none, the worker's own lane gives a message all its time."""
        self._own = Lane(shared, QUICK_SECONDS if slow_lanes else MAX_SECONDS)
        self._queues = [_Queue(judge) for judge in (self._own.judge, *slow_lanes)]

    def preload(self) -> None:
        with self._queues[0].turn:
            self._own.preload()

    def judge(self, message: Spool, learner: str, users: Sequence[str], route: str) -> Judged:
        *quicker, last = self._queues
        for queue in quicker[message.size > _LARGEST_QUICK :]:
            if not (judged := queue.judge(message, learner, users, route)).ran_out:
                return judged
        return last.judge(message, learner, users, route)
