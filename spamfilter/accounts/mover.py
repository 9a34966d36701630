"""Move a message into Junk or out of it at the user's word, so that the next sync does not take that for a drag."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from spamfilter.accounts import marks, tags
from spamfilter.accounts.account import Account, Fetched, Folder
from spamfilter.accounts.placement import Place, Placement, Sighting, first_placement, settled
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings
from spamfilter.accounts.state import SyncState, TrackedMessage
from spamfilter.accounts.survey import survey
from spamfilter.engine import Engine
from spamfilter.errors import SourceError
from spamfilter.store.records import Identity

_MOST_NEW = 200  # copies that are read in each folder, of those that sync has not met
_MOST_OLD = 2000  # and of those that an older release met, and kept no alias of
_BATCH = 50


class Move(NamedTuple):
    """Mail that is to be moved. With a placement it takes back the move of one copy; without, it is of every copy.

    A run keeps the moves that would take its own back, stored by position.
    """

    digest: str
    alias: str
    to_junk: bool
    account: str = ""  # its location; empty for any
    source: str = ""  # the folder that the copy was put in
    target: str = ""  # the one that it came from; empty for the usual Junk or inbox
    placement: Placement | None = None  # what sync is to remember of it again

    def to_bytes(self) -> bytes:
        return json.dumps([*self[:-1], self.placement and self.placement._replace(filing=None)._asdict()]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        *fields, placement = json.loads(data)
        return cls._make([*fields, Placement(**placement)])


class Mover:
    """Moves mail in one open account. The caller holds the account's lock."""

    def __init__(self, engine: Engine, account: Account, settings: AccountSettings) -> None:
        self._engine, self._account, self._settings = engine, account, settings
        self._state = SyncState(engine, account.location)
        self._found = survey(account, settings.choices, self._state.identities.inherited)
        self._listings = {name: each for name, each in self._found.listings.items() if each.role != Role.ASIDE}
        self._copies: dict[Place, Identity] = {
            (folder, key): Identity(digest, tracked.alias)
            for digest, tracked in self._state.messages.items()
            for folder, key in tracked.places
            if folder in self._listings and key in self._listings[folder].read
        }
        self._untracked: dict[str, TrackedMessage] = {}  # what a pass would have made of the new ones
        for name, listing in self._listings.items():
            self._read(name, [key for key in listing.read if (name, key) not in self._copies][-_MOST_NEW:])

    def places(self, move: Move) -> list[Place]:
        """List the copies of a message outside Trash. Its images in All Mail count only if there is no other."""
        folder = self._folder(Role.INBOX if move.to_junk else Role.JUNK).name
        old = [key for key in self._listings[folder].read if not self._copies.get((folder, key), move).alias]
        del old[:-_MOST_OLD]
        while not (places := [place for place, copy in self._copies.items() if _are_one(copy, move)]) and old:
            self._read(folder, old[-_BATCH:])
            del old[-_BATCH:]
        self._state.save()
        return [place for place in places if self._listings[place[0]].role != Role.ALL] or places

    def carry_out(self, move: Move, places: list[Place]) -> Iterator[Move]:
        """Move those copies that lie on the wrong side. After each, yield the move that would take it back."""
        places = [place for place in places if self._is_junk(place) != move.to_junk]
        if move.placement:
            same = (place for place in places if self._copies[place].digest == move.digest)
            places = [place for place in same if not self._is_filed_away(place, move)][-1:]
        for place in places:
            target = self._target(move)
            if self._account.move(self._listings[place[0]].folder, place[1], target, even_if_read=True):
                copy, before = self._copies[place], self._note_move(place, target, move)
                yield Move(*copy, not move.to_junk, self._settings.location, target.name, place[0], before)

    def _read(self, folder: str, keys: Sequence[str]) -> None:
        """Find out which messages these copies are."""
        for fetched in self._account.fetch(self._listings[folder].folder, keys):
            digest, alias = self._copies[folder, fetched.key] = self._engine.identify(fetched.raw)
            if digest in self._state.messages:
                self._state.update(digest, alias=alias)
            else:
                self._untracked[digest] = _first_tracked(fetched, alias)

    def _is_junk(self, place: Place) -> bool:
        listing = self._listings[place[0]]
        tag = listing.tags.get(place[1]) if self._settings.is_notmuch else None
        return tag == tags.JUNK if tag else listing.role == Role.JUNK

    def _is_filed_away(self, place: Place, move: Move) -> bool:
        """Say whether the user has put rescued mail in another folder since. Then an undo does not junk it."""
        source = move.source if move.source in self._listings else self._folder(Role.INBOX).name
        return move.to_junk and place[0] != source and not self._settings.is_notmuch

    def _target(self, move: Move) -> Folder:
        named = self._listings.get(move.target)
        if named and (named.role == Role.JUNK) == move.to_junk:
            return named.folder
        return self._folder(Role.JUNK if move.to_junk else Role.INBOX)

    def _folder(self, role: Role) -> Folder:
        if not (folder := self._found.first(role)):
            raise SourceError(f"it has no {role} folder")
        return folder

    def _note_move(self, place: Place, target: Folder, move: Move) -> Placement:
        """Have sync remember that a copy belongs where it now lies, and return what it remembered before."""
        digest = self._copies.pop(place).digest
        tracked = self._state.messages.get(digest) or self._untracked[digest]
        places = [other for other, copy in self._copies.items() if copy.digest == digest] + [(target.name, "")]
        sightings = [Sighting(other, self._listings[other[0]].role, read=False) for other in places]
        placement = move.placement or settled(Placement(), sightings)
        left = tuple(other for other in tracked.places if other != place)
        if not self._settings.is_notmuch and (tag := self._listings[place[0]].tags.get(place[1])):
            tracked = tracked._replace(tagging=tags.Tagging(tag, move.to_junk))  # the move is the later word
        self._state.put(digest, tracked._replace(placement=placement, places=left))
        self._state.save()
        return tracked.placement


def _are_one(copy: Identity, move: Move) -> bool:
    return copy.digest == move.digest or copy.alias == move.alias != ""


def _first_tracked(fetched: Fetched, alias: str) -> TrackedMessage:
    placement = first_placement(marks.is_flagged(fetched.raw, has_judged=True), fetched.arrived, int(time.time()))
    return TrackedMessage(placement, arrived=fetched.arrived, alias=alias)
