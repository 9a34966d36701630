"""Move one message into Junk or out of it at the user's word, so that the next sync does not take that for a drag."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from spamfilter.accounts import tags
from spamfilter.accounts.account import Account
from spamfilter.accounts.placement import Place, Placement
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings
from spamfilter.accounts.state import SyncState, sole_sync
from spamfilter.accounts.survey import Survey, survey
from spamfilter.engine import Engine

_MOST_SEARCHED = 200  # of a folder's copies that sync has not met, the newest first


class Move(NamedTuple):
    digest: str
    to_junk: bool
    folder: str = ""  # where to, if not the usual Junk or inbox
    placement: Placement | None = None  # what sync is to remember, if not that this side has been taught


class Mover:
    """Works on one account, which is opened only if sync has seen one of the messages there."""

    def __init__(self, engine: Engine, settings: AccountSettings, warn: Callable[[str], object]) -> None:
        self._engine, self._settings, self._warn = engine, settings, warn

    def run(self, errands: list[Move], done: dict[str, Move | None]) -> None:
        """For each message found, note the errand that would take it back, or None if it lay right already."""
        with closing(self._settings.open(self._warn, waits=False)) as account:
            if not any(SyncState.knows(self._engine.ledger, account.location, each.digest) for each in errands):
                return
            with sole_sync(self._engine.ledger, account.location, is_a_pass=False):
                state = SyncState(self._engine.ledger, account.location)
                for errand in (each for each in errands if each.digest in state.messages):
                    self._carry(account, state, errand, done)
                    state.save()

    def _carry(self, account: Account, state: SyncState, errand: Move, done: dict[str, Move | None]) -> None:
        found, tracked = (
            survey(account, self._settings.choices, state.identities.inherited),
            state.messages[errand.digest],
        )
        if not (places := self._places(account, found, state, errand.digest)):
            return
        junked = [place for place in places if self._is_junk(found, place)]
        target = found.first(Role.JUNK if errand.to_junk else Role.INBOX)
        if bool(junked) == errand.to_junk:
            done[errand.digest] = None
            return
        name, key = source = (junked or places)[0]
        target = found.listings[errand.folder].folder if errand.folder in found.listings else target
        if target and account.move(found.listings[name].folder, key, target, even_if_read=True):
            done[errand.digest] = Move(errand.digest, not errand.to_junk, name, tracked.placement._replace(filing=None))
            placement = errand.placement or Placement("junk" if errand.to_junk else "kept", taught=True)
            state.update(errand.digest, placement=placement, places=tuple(place for place in places if place != source))

    def _places(self, account: Account, found: Survey, state: SyncState, digest: str) -> list[Place]:
        """List its copies outside Trash, real ones first. One that has moved since the last sync is searched for."""
        listings = {name: listing for name, listing in found.listings.items() if listing.role != Role.ASIDE}
        places = [(n, key) for n, key in state.messages[digest].places if n in listings and key in listings[n].read]
        if not any(listings[name].role != Role.ALL for name, _ in places):
            known = {place for tracked in state.messages.values() for place in tracked.places}
            for name, listing in listings.items():
                copies = account.fetch(
                    listing.folder, [k for k in listing.read if (name, k) not in known][-_MOST_SEARCHED:]
                )
                places += [(name, copy.key) for copy in copies if self._engine.digest(copy.raw) == digest]
        return sorted(places, key=lambda place: listings[place[0]].role == Role.ALL)

    def _is_junk(self, found: Survey, place: Place) -> bool:
        listing = found.listings[place[0]]
        tag = listing.tags.get(place[1]) if self._settings.is_notmuch else None
        return tag == tags.JUNK if tag else listing.role == Role.JUNK
