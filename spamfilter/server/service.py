"""What sessions ask of the filter, with a line in the log for each message. Any thread may call it."""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from spamfilter.counts import Label
from spamfilter.errors import SpamfilterError, describe
from spamfilter.history.rows import Judgement
from spamfilter.mail.limits import MAX_HEADER_BYTES
from spamfilter.mail.stamp import UNSCANNED, Stamp, stamp_for
from spamfilter.policy.origin import Sent, read_sent
from spamfilter.presence import PROBE
from spamfilter.server.lanes import Judged, Lanes, NoMessage, Scan
from spamfilter.server.metrics import Metrics
from spamfilter.server.session import Spool
from spamfilter.server.shared import Shared
from spamfilter.store.base import SITE

log = logging.getLogger("spamfilter.server")


class TryLater(SpamfilterError):
    """The store failed, and the client should keep the message."""


class Forbidden(SpamfilterError):
    """This daemon was not started to do that."""


class Tell(NamedTuple):
    user: str
    label: Label | None  # None to forget
    raw: bytes


class Wrote(NamedTuple):
    user: str
    sent: Sent


def _ignore(_: object) -> None:
    pass


class Outlets(NamedTuple):
    """Where a service reports to. None of them may wait."""

    record: Callable[[Sequence[Judgement]], object] = _ignore
    note: Callable[[Wrote], object] = _ignore
    metrics: Metrics = Metrics()


class Service:
    def __init__(
        self,
        shared: Shared,
        per_user: bool = False,
        teach: Callable[[Tell], bool] | None = None,
        outlets: Outlets | None = None,
        slow_lanes: Sequence[Callable[[Scan], Judged]] = (),
    ) -> None:
        """`teach` hands a lesson to the learner, and says whether it changed anything. Without it, TELL is refused."""
        self._shared, self._per_user, self._teach = shared, per_user, teach
        self._record, self._note, self._metrics = outlets or Outlets()
        self._lanes = Lanes(shared, slow_lanes)
        self._teaching = threading.Lock()

    def preload(self) -> None:
        """Read the site's counts, or the first dozens of messages would each take five times as long."""
        self._lanes.preload()

    def judge(self, message: Spool, users: Sequence[str], origin: str) -> Stamp:
        """Score a message. If that fails, raise TryLater or give UNSCANNED, as `on_failure` says.

        The users' rules and correspondents always apply. Their own learning takes `per_user`, and a sole user.
        """
        user, started = users[0] if len(users) == 1 else SITE, time.monotonic()
        try:
            score, records, _ = self._lanes.judge(message, user if self._per_user else SITE, users, origin.split()[0])
        except Exception as error:
            self._metrics.failure("scan")
            if self._shared.settings.on_failure == "pass" or isinstance(error, NoMessage):
                _log(origin, "unscanned", message, user, started, error=describe(error))
                return UNSCANNED
            _log(origin, "deferred", message, user, started, error=describe(error))
            raise TryLater("the message could not be scanned") from error
        stamp = stamp_for(score, self._shared.settings.cost_ratio)
        outcome = f"{stamp.verdict} score={stamp.points:.1f}" + (" truncated=yes" if stamp.truncated else "")
        _log(origin, outcome, message, user, started, id=score.message_id, rule=score.rule)
        if user != PROBE:
            self._record(records)
            self._metrics.verdict(score.verdict, time.monotonic() - started)
        return stamp

    def note_sent(self, message: Spool, user: str, sender: str, recipients: Sequence[str], origin: str) -> None:
        """Note whom a user has written to. Their mail goes out whatever becomes of that."""
        started = time.monotonic()
        try:
            head = message.scanned_part(MAX_HEADER_BYTES)
            self._note(Wrote(user, read_sent(head, time.time_ns() // 1000, sender, recipients)))
        except Exception as error:
            self._metrics.failure("learn")
            _log(origin, "sent", message, user, started, error=describe(error))
        else:
            _log(origin, "sent", message, user, started)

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
            self._metrics.failure("learn")
            _log(origin, "deferred", message, user, started, error=describe(error))
            raise TryLater("the message could not be learned") from error
        outcome = "unchanged" if not changed else f"learned label={label}" if label else "forgotten"
        _log(origin, outcome, message, user, started)
        return changed


def quoted(text: str) -> str:
    """Quote text from a client, so that it stays within one field of one line of the log."""
    return json.dumps(text[:300])


def _log(origin: str, outcome: str, message: Spool, user: str, started: float, **texts: str) -> None:
    milliseconds = 1000 * (time.monotonic() - started)
    fields = "".join(f" {name}={quoted(text)}" for name, text in {"user": user, **texts}.items() if text)
    log.info("%s result=%s bytes=%d ms=%.1f%s", origin, outcome, message.size, milliseconds, fields)
