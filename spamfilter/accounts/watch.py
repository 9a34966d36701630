"""Keep accounts in sync, through lost connections and a busy store."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from spamfilter.accounts.account import Throttled
from spamfilter.accounts.job import Job, Report
from spamfilter.accounts.roles import Role
from spamfilter.accounts.sync import sync
from spamfilter.errors import SourceError, StoreError, describe

_LONGEST_PAUSE = 15 * 60
_RESTART_SECONDS = 60, 3600  # the first and the longest pause, for one of several accounts that cannot start
_FULL_PASS_EVERY = 10  # rounds; the store may change while the folders do not


def watch(
    job: Job, interval: float, warn: Callable[[str], object], failed: Callable[[Exception], object]
) -> Iterator[Report]:
    """Yield the report of each pass, for ever. A failure of the first is raised: it is likely a mistake of setting."""
    report = sync(job, time.time)
    yield report
    job, pause = job._replace(afresh=False, answer=None), 0
    inbox = report.found.first(Role.INBOX)
    assert inbox
    for turn in count(1):
        try:
            if not pause:
                job.account.wait(inbox, interval)
            latest = sync(job, time.time, report if turn % _FULL_PASS_EVERY and not pause else None)
        except (SourceError, StoreError, OSError) as error:
            pause = max(min(2 * pause or 1, _LONGEST_PAUSE), _asked_pause(error))
            failed(error)
            warn(f"{error}; trying again in {pause} s")
            time.sleep(pause)
            continue
        pause = 0
        if latest is not report:
            yield (report := latest)


def watch_all(names: Iterable[str], watch_one: Callable[[str], object], warn: Callable[[str], object]) -> None:
    """Watch each account in a thread of its own, for ever, and start again one that fails.

    A pass is safe to cut short, so the process may exit without waiting for any.
    """

    def keep_watching(name: str) -> None:
        pause, longest = _RESTART_SECONDS
        while True:
            try:
                watch_one(name)
            except Exception as error:
                pause = max(pause, _asked_pause(error))
                warn(f"{name}: {describe(error)}; trying again in {pause} s")
                time.sleep(pause)
                pause = min(2 * pause, longest)

    for name in names:
        threading.Thread(target=keep_watching, args=[name], daemon=True).start()
    while True:  # a signal that another thread takes is handled only once this one wakes
        time.sleep(1)


def _asked_pause(error: Exception) -> int:
    """Return the seconds for which a failure says to leave the server alone."""
    return error.seconds if isinstance(error, Throttled) else 0
