"""Where the copies of each remembered message are during one pass, and how to read them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from spamfilter.accounts.account import Account, Folder
from spamfilter.accounts.placement import Place, Sighting
from spamfilter.accounts.roles import Role
from spamfilter.accounts.state import SyncState
from spamfilter.accounts.survey import Survey
from spamfilter.accounts.tags import tag_of


class Copies:
    """Finds and reads messages by their digests."""

    def __init__(self, account: Account, found: Survey, state: SyncState) -> None:
        self._account, self._listings, self._state = account, found.listings, state
        self.at_hand: dict[str, bytes] = {}  # the mail read since the last checkpoint

    def sightings(self, name: str) -> list[Sighting]:
        sightings = []
        for place in self._state.messages[name].places:
            folder, listing = self._state.folders[place[0]], self._listings.get(place[0])
            is_read = bool(listing and listing.read[place[1]])
            sightings.append(Sighting(place, folder.role, is_read, not folder.surveyed))
        return sightings

    def tag(self, name: str) -> str:
        return tag_of(self._listings[folder].tags.get(key, "") for folder, key in self._present(name))

    def roles(self, name: str) -> set[Role]:
        """Return the roles of the folders that hold a message now, leaving out any that is missing."""
        return {self._listings[folder].role for folder, _ in self._present(name)}

    def source(self, name: str) -> Place | None:
        """Pick the copy to read or to move: a real one before its image in All Mail."""
        return min(self._present(name), key=lambda place: self._listings[place[0]].role == Role.ALL, default=None)

    def is_listed(self, place: Place) -> bool:
        return place[0] in self._listings

    def folder(self, place: Place) -> Folder:
        return self._listings[place[0]].folder

    def read(self, names: Iterable[str]) -> Iterator[tuple[str, Place, bytes]]:
        """Yield messages that are at hand, or read them again. One that has just gone is left for the next pass."""
        wanted: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            if (source := self.source(name)) and name in self.at_hand:
                yield name, source, self.at_hand[name]
            elif source:
                wanted[source[0]][source[1]] = name
        for folder, by_key in wanted.items():
            for copy in self._account.fetch(self._listings[folder].folder, list(by_key)):
                yield by_key[copy.key], (folder, copy.key), copy.raw

    def _present(self, name: str) -> list[Place]:
        return [place for place in self._state.messages[name].places if self.is_listed(place)]
