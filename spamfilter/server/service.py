"""What sessions ask of the filter, with a line in the log for each message. Any thread may call it."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from spamfilter.counts import Label
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError, StoreError, describe
from spamfilter.mail.stamp import UNSCANNED, Stamp, is_empty, stamp_for
from spamfilter.results import Score
from spamfilter.server.session import Spool
from spamfilter.settings import Settings
from spamfilter.store.base import SITE

log = logging.getLogger("spamfilter.server")

_LARGE_BYTES = 256 << 10
_WARM_USERS = 16
_SLOW_FAILURE = 0.5  # seconds


class TryLater(SpamfilterError):
    """The store failed, and the client should keep the message."""


class Forbidden(SpamfilterError):
    """This daemon was not started to do that."""


class _NoMessage(SpamfilterError):
    """Trying again would not help, and a score would be a verdict on nothing."""


class Tell(NamedTuple):
    user: str
    label: Label | None  # None to forget
    raw: bytes


class _Lane:
    """An engine, and the queue for it."""

    def __init__(self, settings: Settings) -> None:
        site = Engine(settings)
        self._engine = lru_cache(_WARM_USERS)(lambda user: site.for_user(user) if user else site)
        self._lock = threading.Lock()
        self._timed_out = 0.0, ""

    def preload(self) -> None:
        with self._lock, suppress(StoreError):  # the first message will meet the fault, and report it
            self._engine(SITE).preload()

    def score(self, message: Spool, user: str) -> Score:
        queued = time.monotonic()
        with self._lock:
            when, reason = self._timed_out
            if when > queued:  # or everyone in the queue would sit through the store's timeout in turn
                raise StoreError(reason)
            started, raw = time.monotonic(), message.scanned_part()
            if is_empty(raw):
                raise _NoMessage("the message is empty")
            try:
                return self._engine(user).score(raw)
            except StoreError as error:
                if time.monotonic() - started > _SLOW_FAILURE:
                    self._timed_out = time.monotonic(), str(error)
                raise


class Service:
    def __init__(self, settings: Settings, per_user: bool = False, teach: Callable[[Tell], bool] | None = None):
        """`teach` says whether a lesson changed anything. Without it, learning is refused."""
        self._settings, self._per_user, self._teach = settings, per_user, teach
        # Everyday mail does not queue behind a large message.
        self._small, self._large = _Lane(settings), _Lane(settings)
        self._teaching = threading.Lock()

    def preload(self) -> None:
        """Read the site's counts, or the first dozens of messages would each take five times as long."""
        self._small.preload()

    def judge(self, message: Spool, user: str, origin: str) -> Stamp:
        """Score a message. If that fails, raise TryLater or give UNSCANNED, as `on_failure` says."""
        user, started = user if self._per_user else SITE, time.monotonic()
        try:
            score = (self._large if message.size > _LARGE_BYTES else self._small).score(message, user)
        except Exception as error:
            if self._settings.on_failure == "pass" or isinstance(error, _NoMessage):
                _log(origin, "unscanned", message, user, started, error=describe(error))
                return UNSCANNED
            _log(origin, "deferred", message, user, started, error=describe(error))
            raise TryLater("the message could not be scanned") from error
        stamp = stamp_for(score, self._settings.cost_ratio)
        outcome = f"{stamp.verdict} score={stamp.points:.1f}" + (" truncated=yes" if stamp.truncated else "")
        _log(origin, outcome, message, user, started, id=score.message_id)
        return stamp

    def tell(self, message: Spool, user: str, label: Label | None, origin: str) -> bool:
        """Set a message's label, or forget it, and say whether that changed anything."""
        if not self._teach:
            raise Forbidden("learning needs --allow-tell")
        if self._per_user and not user:
            raise Forbidden("with --per-user, learning needs a User")
        user, started = user if self._per_user else SITE, time.monotonic()
        try:
            with self._teaching:  # the learner takes one at a time, so the others may as well wait in their spools
                changed = self._teach(Tell(user, label, message.scanned_part()))
        except Exception as error:
            _log(origin, "deferred", message, user, started, error=describe(error))
            raise TryLater("the message could not be learned") from error
        outcome = "unchanged" if not changed else f"learned label={label}" if label else "forgotten"
        _log(origin, outcome, message, user, started)
        return changed


def quoted(text: str) -> str:
    """Keep text from a client within one field of one line of the log."""
    return json.dumps(text[:300])


def _log(origin: str, outcome: str, message: Spool, user: str, started: float, **texts: str) -> None:
    milliseconds = 1000 * (time.monotonic() - started)
    fields = "".join(f" {name}={quoted(text)}" for name, text in {"user": user, **texts}.items() if text)
    log.info("%s result=%s bytes=%d ms=%.1f%s", origin, outcome, message.size, milliseconds, fields)
