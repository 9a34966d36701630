"""What sync remembers of an account, as notes in the store: one for its folders, and one for each message.

Its folders' identities and its recent moves have notes under other prefixes, which older releases leave alone.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import platformdirs

from spamfilter.accounts.names import Use
from spamfilter.accounts.placement import Place, Placement
from spamfilter.accounts.roles import Inherited, Role
from spamfilter.accounts.slips import Drag
from spamfilter.accounts.tags import Tagging
from spamfilter.errors import StoreError
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import decoding
from spamfilter.store.transaction import put_notes

FORMAT = 1
_FOLDERS = "folders"  # every other note is named by a digest
_IDENTITIES, _MOVES = "sync-folders/", "sync-moves/"


class KnownFolder(NamedTuple):
    role: Role
    surveyed: bool  # a pass has gone through it to the end
    missing_since: int = 0


class TrackedMessage(NamedTuple):
    """One message."""

    placement: Placement
    places: tuple[Place, ...] = ()
    arrived: int = 0
    gone_since: int = 0
    tagging: Tagging = Tagging()


class FolderIdentity(NamedTuple):
    """What it takes to know a folder under another name. It is stored by position."""

    role: Role
    use: Use | None
    identity: str  # as the account gives it
    since: int = 0  # when it was lost; or when it appeared, while it may yet prove to be a lost one
    size: int = 0  # the messages that it was known to hold when it was lost
    inherited: Use | None = None  # what it was for under its first name
    former_names: tuple[str, ...] = ()
    settling: bool = False  # a rename has changed its role, and no pass has yet ended


class Identities(NamedTuple):
    """An account's folders, by name."""

    present: dict[str, FolderIdentity]
    lost: dict[str, FolderIdentity]

    @property
    def inherited(self) -> Inherited:
        return {name: folder.inherited for name, folder in self.present.items() if folder.inherited}

    @property
    def former_names(self) -> list[str]:
        return [name for folder in self.present.values() for name in folder.former_names]


class Drags(NamedTuple):
    """An account's moves into Junk and out of it that are recent or held."""

    account: str
    command: str  # that syncs it
    by_digest: dict[str, Drag]


class SyncState:
    def __init__(self, ledger: Ledger, location: str) -> None:
        self._ledger, self._prefix = ledger, f"sync/{_short(location)}/"
        self._changed: set[str] = set()
        notes = {name.removeprefix(self._prefix): note for name, note in ledger.notes(self._prefix).items()}
        with decoding(ledger.store.location):
            self.folders = _load_folders(notes.pop(_FOLDERS, None), ledger.store.location)
            self.messages = {digest: _load_tracked(note) for digest, note in notes.items()}
        self._saved_folders = dict(self.folders)
        self._short, self.identities = _short(location), load_identities(ledger, location)
        self.drags = next(iter(every_accounts_drags(ledger, self._short)), Drags(location, "", {}))
        self._saved_others = self._other_notes()

    @staticmethod
    def knows(ledger: Ledger, location: str, digest: str) -> bool:
        return bool(ledger.notes(f"sync/{_short(location)}/{digest}"))

    def put(self, digest: str, tracked: TrackedMessage) -> None:
        if tracked != self.messages.get(digest):
            self.messages[digest] = tracked
            self._changed.add(digest)

    def update(self, digest: str, **fields: Any) -> None:
        self.put(digest, self.messages[digest]._replace(**fields))

    def drop(self, digest: str) -> None:
        del self.messages[digest]
        self._changed.add(digest)

    def save(self) -> None:
        """Write what has changed, all or nothing."""
        notes = {
            digest: _dump_tracked(self.messages[digest]) if digest in self.messages else None
            for digest in self._changed
        }
        if self.folders != self._saved_folders:
            notes[_FOLDERS] = _dump({"format": FORMAT, "folders": self.folders})
        others = self._other_notes()
        changed = {self._prefix + name: note for name, note in notes.items()}
        changed |= {name: note for name, note in others.items() if note != self._saved_others[name]}
        if changed:
            put_notes(self._ledger, changed)
        self._changed, self._saved_folders, self._saved_others = set(), dict(self.folders), others

    def _other_notes(self) -> dict[str, bytes | None]:
        moves = {name: [*move[:-1], _placement_fields(move.placement)] for name, move in self.drags.by_digest.items()}
        return {
            _IDENTITIES + self._short: _dump(self.identities),
            _MOVES + self._short: _dump([*self.drags[:-1], moves]) if moves else None,
        }


def load_identities(ledger: Ledger, location: str) -> Identities:
    name = _IDENTITIES + _short(location)
    with decoding(ledger.store.location):
        tables = json.loads(ledger.notes(name).get(name, b"[{},{}]"))
        return Identities(*({name: _load_identity(*fields) for name, fields in table.items()} for table in tables))


def every_accounts_drags(ledger: Ledger, prefix: str = "") -> list[Drags]:
    with decoding(ledger.store.location):
        return [
            Drags(account, command, {name: _load_drag(*fields) for name, fields in moves.items()})
            for account, command, moves in map(json.loads, ledger.notes(_MOVES + prefix).values())
        ]


@contextmanager
def sole_sync(ledger: Ledger, location: str, is_a_pass: bool = True) -> Iterator[None]:
    """Wait for any other pass over this account on this machine: each would take the other's filing for the user's."""
    import fcntl

    path = _lock_path(ledger.store.location, location)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
        with suppress(PermissionError):
            if is_a_pass:
                os.utime(path)


def last_synced(store: str, location: str) -> float | None:
    """Return when a pass over the account last ended on this machine."""
    return os.path.getmtime(path) if os.path.exists(path := _lock_path(store, location)) else None


def _lock_path(store: str, location: str) -> str:
    if os.path.isabs(store):
        return f"{os.path.realpath(store)}.sync-{_short(location)}"
    return os.path.join(platformdirs.user_cache_dir("spamfilter"), f"sync-{_short(store + location)}")


def _short(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _dump(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _load_folders(note: bytes | None, store: str) -> dict[str, KnownFolder]:
    if note is None:
        return {}
    stored = json.loads(note)
    if stored["format"] > FORMAT:
        raise StoreError(f"{store} was synced by a newer spamfilter (sync format {stored['format']}); upgrade to sync")
    return {name: KnownFolder(Role(role), *rest) for name, (role, *rest) in stored["folders"].items()}


def _load_identity(*fields: Any) -> FolderIdentity:
    stored = FolderIdentity(*fields)
    use, inherited = (Use(each) if each else None for each in (stored.use, stored.inherited))
    return stored._replace(
        role=Role(stored.role), use=use, inherited=inherited, former_names=tuple(stored.former_names)
    )


def _load_drag(*fields: Any) -> Drag:
    return Drag(*fields)._replace(placement=Placement(**fields[-1]))


def _placement_fields(placement: Placement) -> dict[str, object]:
    return {name: value for name, value in placement._asdict().items() if value}


def _dump_tracked(tracked: TrackedMessage) -> bytes:
    return _dump(
        [_placement_fields(tracked.placement), *(tracked[1:-1] if tracked.tagging == Tagging() else tracked[1:])]
    )


def _load_tracked(note: bytes) -> TrackedMessage:
    placement, places, arrived, gone_since, *tagging = json.loads(note)
    if "filing" in placement:
        placement["filing"] = tuple(placement["filing"])
    return TrackedMessage(
        Placement(**placement), tuple(map(tuple, places)), arrived, gone_since, *map(Tagging._make, tagging)
    )
