"""The one process of the daemon that writes to the store. It refits when the lessons pause."""

import select
import socket
import time

from spamfilter.actions import correct, senders
from spamfilter.actions.sweep import login_of
from spamfilter.engine import Engine
from spamfilter.errors import StoreError
from spamfilter.server import inbox
from spamfilter.server.service import Tell, Wrote, log, quoted
from spamfilter.server.shared import Shared

_QUIET_SECONDS = 2.0  # a refit waits for a pause in the lessons,
_LATEST_SECONDS = 30.0  # but no longer than this


class Learner:
    def __init__(self, shared: Shared) -> None:
        self._shared, self._opened = shared, Engine(shared.settings)
        self._stale: dict[str, tuple[float, float]] = {}  # by user: the first and last change since a refit

    @property
    def _site(self) -> Engine:
        """The engine for the present settings. It raises if the store has vanished, which a write would hide."""
        if self._opened.settings is not self._shared.settings:
            self._opened.close()
            self._opened = Engine(self._shared.settings)
        self._shared.check_store(self._opened)
        return self._opened

    def run(self, jobs: socket.socket) -> None:
        """Take lessons until every sender has gone, then bring the weights up to date."""
        while True:
            has_job = select.select([jobs], [], [], _QUIET_SECONDS / 4 if self._stale else None)[0]
            if has_job and not inbox.answer(jobs, self._do):
                break
            if (user := next(filter(self._is_due, self._stale), None)) is not None:
                self._refit(user)
        for user in list(self._stale):
            self._refit(user)

    def teach(self, lesson: Tell) -> bool:
        """Learn or forget a message, and say whether that changed anything. The mail server does any moving."""
        engine = self._site.for_user(lesson.user)
        taught = engine.entry(lesson.raw, lesson.label) if lesson.label else engine.identify(lesson.raw)
        description = f"learn --{lesson.label}, by spamd" if lesson.label else "forget, by spamd"
        outcome, now = correct.teach(engine, [taught], description, refit_after=False).outcome, time.monotonic()
        # Even a known message may call for a refit, by being confirmed or reread.
        self._stale[lesson.user] = self._stale.get(lesson.user, (now,))[0], now
        return bool(outcome.new or outcome.relabelled or outcome.forgotten)

    def note(self, wrote: Wrote) -> None:
        try:
            senders.note_sent(self._site, login_of(self._site, wrote.user), wrote.sent)
        except StoreError as error:
            log.warning("correspondents not noted: %s", quoted(str(error)))

    def _do(self, job: Tell | Wrote) -> bool | None:
        if isinstance(job, Tell):
            return self.teach(job)
        self.note(job)
        return None

    def _is_due(self, user: str) -> bool:
        first, last = self._stale[user]
        return time.monotonic() > min(first + _LATEST_SECONDS, last + _QUIET_SECONDS)

    def _refit(self, user: str) -> None:
        del self._stale[user]
        try:
            correct.catch_up(self._site.for_user(user))
        except StoreError as error:
            log.warning("refit put off: %s", quoted(str(error)))
            self._stale[user] = time.monotonic(), time.monotonic() + _LATEST_SECONDS
