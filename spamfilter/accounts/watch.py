"""Keep an account in sync, through lost connections and a busy store."""

import time
from collections.abc import Callable, Iterator
from itertools import count

from spamfilter.accounts.account import Throttled
from spamfilter.accounts.job import Job, Report
from spamfilter.accounts.roles import Role
from spamfilter.accounts.sync import sync
from spamfilter.errors import SourceError, StoreError

_LONGEST_PAUSE = 15 * 60
_FULL_PASS_EVERY = 10  # rounds; the store may change while the folders do not


def asked_pause(error: Exception) -> int:
    """Return the seconds for which a failure says to leave the server alone."""
    return error.seconds if isinstance(error, Throttled) else 0


def watch(job: Job, interval: float, warn: Callable[[str], object]) -> Iterator[Report]:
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
            pause = max(min(2 * pause or 1, _LONGEST_PAUSE), asked_pause(error))
            warn(f"{error}; trying again in {pause} s")
            time.sleep(pause)
            continue
        pause = 0
        if latest is not report:
            yield (report := latest)
