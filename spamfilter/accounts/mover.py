"""Move a message into Junk or out of it at the user's word, so that the next sync does not take that for a drag."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from spamfilter.accounts import marks, tags
from spamfilter.accounts.account import Account, Folder
from spamfilter.accounts.job import Job
from spamfilter.accounts.placement import Place, Placement, Sighting, first_placement, settled
from spamfilter.accounts.renames import Renames
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings
from spamfilter.accounts.state import SyncState, TrackedMessage
from spamfilter.accounts.survey import survey
from spamfilter.engine import Engine
from spamfilter.errors import SourceError
from spamfilter.store.records import Identity, dump

_MOST_NEW = 200  # copies that are read in each folder, of those that sync has not met
_MOST_OLD = 500  # the newest in Junk or the inbox, which are read once if an older release kept no alias of them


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
    owner: str = ""  # whose accounts a new move is for, if not everyone's; it is not stored

    def to_bytes(self) -> bytes:
        return dump([*self[:-2], self.placement and self.placement._replace(filing=None)._asdict()])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        *fields, placement = json.loads(data)
        return cls(*fields)._replace(placement=Placement(**placement))


class Mover:
    """Moves mail in one open account. The caller holds the account's lock."""

    def __init__(self, engine: Engine, account: Account, settings: AccountSettings) -> None:
        self._engine, self._account, self._settings, self._now = engine, account, settings, int(time.time())
        self._state = SyncState(engine, account.location)
        found = survey(account, settings.choices, self._state.identities.inherited)
        # A folder may have been renamed since the last pass. The next one notes that, so this state is not kept.
        renames = Renames(Job(engine, account, settings.choices), found, SyncState(engine, account.location), self._now)
        renames.follow()
        self._found = renames.found
        self._listings = {name: each for name, each in self._found.listings.items() if each.role != Role.ASIDE}
        self._copies: dict[Place, Identity] = {
            (folder, key): Identity(digest, tracked.alias)
            for digest, tracked in self._state.messages.items()
            for folder, key in tracked.places
            if folder in self._listings and key in self._listings[folder].read
        }
        self._tracked = dict(self._state.messages)  # as they were before any move, with the new ones
        for name, listing in self._listings.items():
            keys = self._state.folders[name].wanted(listing.read) if name in self._state.folders else listing.read
            self._read(name, [key for key in keys if (name, key) not in self._copies][-_MOST_NEW:])

    def places(self, move: Move) -> list[Place]:
        """List the copies of a message outside Trash. Its images in All Mail count only if there is no other."""
        if folder := self._found.first(Role.INBOX if move.to_junk else Role.JUNK):
            newest = [(folder.name, key) for key in self._listings[folder.name].read][-_MOST_OLD:]
            self._read(folder.name, [at[1] for at in newest if at in self._copies and not self._copies[at].alias])
        places = [place for place, copy in self._copies.items() if _is_meant(copy, move)]
        return [place for place in places if self._listings[place[0]].role != Role.ALL] or places

    def plan(self, move: Move, places: list[Place]) -> Iterator[tuple[Place, Move]]:
        """Yield those of the copies that are to be moved, each with the move that would take it back."""
        places = [place for place in places if not self._is_in_place(place, move)]
        if move.placement:
            places = [place for place in places if not self._is_filed_away(place, move)][-1:]
        for place in places:
            copy, target = self._copies[place], self._target(move).name
            before = self._tracked[copy.digest].placement
            yield place, Move(*copy, not move.to_junk, self._settings.location, target, place[0], before)

    def move(self, place: Place, move: Move) -> bool:
        """Move one copy, and say whether it was still there.

        Meanwhile sync remembers it on neither side, so that an interruption leaves it nothing to learn.
        """
        digest, target = self._copies.pop(place).digest, self._target(move)
        tracked = self._state.messages.get(digest) or self._tracked[digest]
        if not self._settings.is_notmuch and (tag := self._listings[place[0]].tags.get(place[1])):
            tracked = tracked._replace(tagging=tags.Tagging(tag, move.to_junk))  # the move is the later word
        self._state.put(digest, tracked._replace(placement=Placement(taught=True)))
        self._state.save()
        if not self._account.move(self._listings[place[0]].folder, place[1], target, unless=""):
            return False
        places = [other for other, copy in self._copies.items() if copy.digest == digest] + [(target.name, "")]
        placement = settled(Placement(), [Sighting(each, self._listings[each[0]].role, read=False) for each in places])
        if move.placement and move.placement.side in ("", placement.side) and not placement.leftovers:
            placement = move.placement
        self._state.update(digest, placement=placement, places=tuple(at for at in tracked.places if at != place))
        self._state.save()
        return True

    def way(self, place: Place, move: Move) -> str:
        """Say where a move takes a copy, as in "into Junk"."""
        source, target = self._listings[place[0]], self._listings[self._target(move).name]
        if target.role == Role.UNSURE:
            return f"into {target.folder.title}"
        return (
            "into Junk" if move.to_junk else f"out of {source.folder.title if source.role == Role.UNSURE else 'Junk'}"
        )

    def _read(self, folder: str, keys: Sequence[str]) -> None:
        """Find out which messages these copies are."""
        for key, raw, arrived in self._account.fetch(self._listings[folder].folder, keys):
            digest, alias = self._copies[folder, key] = self._engine.identify(raw)
            placement = first_placement(marks.is_flagged(raw, has_judged=True), arrived, self._now)
            self._tracked.setdefault(digest, TrackedMessage(placement, arrived=arrived, alias=alias))
            if digest in self._state.messages:
                self._state.update(digest, alias=alias)
        self._state.save()

    def _is_in_place(self, place: Place, move: Move) -> bool:
        listing = self._listings[place[0]]
        if listing.role == Role.UNSURE:
            return place[0] == move.target
        tag = listing.tags.get(place[1]) if self._settings.is_notmuch else None
        return (tag == tags.JUNK if tag else listing.role == Role.JUNK) == move.to_junk

    def _is_filed_away(self, place: Place, move: Move) -> bool:
        """Say whether the user has put rescued mail in another folder since. Then an undo does not junk it."""
        is_there = (
            place[0] == move.source if move.source in self._listings else self._listings[place[0]].role == Role.INBOX
        )
        return move.to_junk and not is_there and not self._settings.is_notmuch

    def _target(self, move: Move) -> Folder:
        named, role = self._listings.get(move.target), Role.JUNK if move.to_junk else Role.INBOX
        if named and (named.role == Role.UNSURE or (named.role == Role.JUNK) == move.to_junk):
            return named.folder
        if not (folder := self._found.first(role)):
            raise SourceError(f"it has no {role} folder")
        return folder


def _is_meant(copy: Identity, move: Move) -> bool:
    """Say whether a move is of this copy. One that takes another back is of the very copy that was moved."""
    return copy.digest == move.digest or (not move.placement and copy.alias == move.alias != "")
