"""Download the copies that sync has not met.

Gmail shows one mail in several folders, and suspends IMAP for an account that downloads 2,500 MB in a day. So where a
server names its messages, each is downloaded once, the newest first, and old mail past a bound is left alone for good.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from spamfilter.accounts.account import Account, Described, Fetched, Refused
from spamfilter.accounts.job import Report
from spamfilter.accounts.placement import NEW_FOR, Place
from spamfilter.accounts.roles import Role
from spamfilter.accounts.state import SyncState

MOST_BYTES = 800_000_000  # in one pass
_BATCH = 200


class Download(NamedTuple):
    """Copies of one message."""

    places: list[Place]
    copy: Fetched | None  # the first of them; None if the server's id shows it to be a known message
    digest: str = ""  # of that known message
    server_id: int = 0


class Downloads:
    def __init__(self, account: Account, state: SyncState, report: Report, now: int) -> None:
        self._account, self._state, self._report, self._now = account, state, report, now
        self._listings = report.found.listings

    def __iter__(self) -> Iterator[Download]:
        known = {place for tracked in self._state.messages.values() for place in tracked.places}
        named, facts = defaultdict[int, list[Place]](list), dict[int, Described]()
        for name, listing in self._listings.items():
            unknown = [key for key in self._state.folders[name].wanted(listing.read) if (name, key) not in known]
            with noting_refusal(self._report):
                described = self._account.describe(listing.folder, unknown) if unknown else {}
                for key, fact in described.items():
                    named[fact.server_id].append((name, key))
                    facts[fact.server_id] = fact
                for copy in self._account.fetch(listing.folder, [key for key in unknown if key not in described]):
                    yield Download([(name, copy.key)], copy)
        for digest, tracked in list(self._state.messages.items()) if named else ():
            if places := named.pop(tracked.server_id, None):
                yield Download(places, None, digest, tracked.server_id)
        yield from self._newest_first([(facts[server_id], places) for server_id, places in named.items()])

    def _newest_first(self, messages: list[tuple[Described, list[Place]]]) -> Iterator[Download]:
        wanted, left, size = [], [], 0
        for fact, places in sorted(messages, key=lambda message: -message[0].arrived):
            is_needed = self._now - fact.arrived < NEW_FOR or self._listings[places[0][0]].role == Role.JUNK
            if (size := size + fact.size) <= MOST_BYTES or is_needed:
                wanted.append((fact, places))
            else:
                left += places
                self._report.too_old += 1
        for first in range(0, len(wanted), _BATCH):
            by_folder = defaultdict[str, dict[str, Download]](dict)
            for fact, places in wanted[first : first + _BATCH]:
                by_folder[places[0][0]][places[0][1]] = Download(places, None, "", fact.server_id)
            for name, by_key in by_folder.items():
                with noting_refusal(self._report):
                    for copy in self._account.fetch(self._listings[name].folder, list(by_key)):
                        yield by_key[copy.key]._replace(copy=copy)
        for name, key in () if self._report.refused else left:
            self._state.folders[name] = self._state.folders[name].leaving(key)


@contextmanager
def noting_refusal(report: Report) -> Iterator[None]:
    """Let the pass go on with other folders if the server will not send one's mail."""
    try:
        yield
    except Refused as error:
        report.refused = str(error)
