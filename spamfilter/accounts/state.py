"""What sync remembers of an account, as notes in the store: one for its folders, and one for each message.

Its folders' identities, its recent drags and its messages' aliases are under other prefixes.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import platformdirs

from spamfilter._primitives.owner import give_to_owner
from spamfilter.accounts.names import Use
from spamfilter.accounts.placement import Place, Placement
from spamfilter.accounts.roles import Inherited, Role
from spamfilter.accounts.slips import Drag
from spamfilter.accounts.tags import Tagging
from spamfilter.engine import Engine
from spamfilter.errors import StoreError
from spamfilter.presence import lock_within
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Entry, Identity, decoding, dump
from spamfilter.store.transaction import put_notes

FORMAT = 2
LONGEST_WAIT = 60  # seconds
_FOLDERS = "folders"  # every other note is named by a digest
_IDENTITIES, _DRAGS, _ALIASES = "sync-folders/", "sync-moves/", "sync-aliases/"


class KnownFolder(NamedTuple):
    role: Role
    surveyed: bool  # a pass has gone through it to the end
    missing_since: int = 0
    floor: str = ""  # of an IMAP folder: the highest key that was too old to download

    def wanted(self, keys: Iterable[str]) -> list[str]:
        """Leave out the keys up to the floor."""
        if not self.floor:
            return list(keys)
        validity, uid = _numbers(self.floor)
        return [key for key in keys if not (validity, 0) <= _numbers(key) <= (validity, uid)]

    def leaving(self, key: str) -> "KnownFolder":
        return self._replace(floor=key) if self.wanted([key]) else self


class TrackedMessage(NamedTuple):
    """What is remembered of the copies that have one digest."""

    placement: Placement
    places: tuple[Place, ...] = ()
    arrived: int = 0
    gone_since: int = 0
    tagging: Tagging = Tagging()
    alias: str = ""  # older releases kept none
    server_id: int = 0  # Gmail's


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


class FolderIdentities(NamedTuple):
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
    """The user's drags into Junk and out of it that are recent or held."""

    account: str
    command: str  # that syncs it
    by_digest: dict[str, Drag]


class SyncState:
    """All that is remembered of one account. Changes are kept in memory until `save`."""

    def __init__(self, engine: Engine, location: str) -> None:
        self._engine, self._short, ledger = engine, short_name(location), engine.ledger
        self._prefix, self._changed = f"sync/{self._short}/", set[str]()
        notes = {name.removeprefix(self._prefix): note for name, note in ledger.notes(self._prefix).items()}
        with decoding(engine.location):
            stored = ledger.notes(f"{_ALIASES}{self._short}/").items()
            aliases = {name.rpartition("/")[2]: alias.decode() for name, alias in stored}
            self.folders, self.looked = _load_folders(notes.pop(_FOLDERS, None), engine.location)
            self.messages = {digest: _load_tracked(note, aliases.get(digest, "")) for digest, note in notes.items()}
        self.identities = load_identities(engine, location)
        self.drags = next(iter(every_accounts_drags(ledger, self._short)), Drags(location, "", {}))
        self._saved = self._other_notes()

    def learned(self, digests: Iterable[str]) -> dict[str, Entry]:
        """Return the ledger's entries for those of these messages that have been learned, from any copy."""
        messages = [Identity(digest, self.messages[digest].alias) for digest in digests]
        found = zip(messages, self._engine.learned(messages), strict=True)
        return {message.digest: entry for message, entry in found if entry}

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
        notes: dict[str, bytes | None] = {}
        for digest in self._changed:
            tracked = self.messages.get(digest)
            notes[self._prefix + digest] = tracked and _dump_tracked(tracked)
            notes[f"{_ALIASES}{self._short}/{digest}"] = tracked.alias.encode() if tracked and tracked.alias else None
        others = self._other_notes()
        notes |= {name: note for name, note in others.items() if note != self._saved[name]}
        if notes:  # the folders' note bears the format of them all
            put_notes(self._engine.ledger, notes | {self._prefix + _FOLDERS: others[self._prefix + _FOLDERS]})
        self._changed, self._saved = set(), others

    def _other_notes(self) -> dict[str, bytes | None]:
        drags = {name: [*drag[:-1], _placement_fields(drag.placement)] for name, drag in self.drags.by_digest.items()}
        return {
            self._prefix + _FOLDERS: dump({"format": FORMAT, "folders": self.folders, "looked": self.looked}),
            _IDENTITIES + self._short: dump(self.identities),
            _DRAGS + self._short: dump([*self.drags[:-1], drags]) if drags else None,
        }


def is_synced(engine: Engine, location: str, user: str | None = None) -> bool:
    """Say whether an account has ever been synced to the store, for a user or else for the engine's."""
    return bool(
        (engine.ledger if user is None else engine.ledger_of(user)).notes(f"sync/{short_name(location)}/{_FOLDERS}")
    )


def load_identities(engine: Engine, location: str) -> FolderIdentities:
    name = _IDENTITIES + short_name(location)
    with decoding(engine.location):
        tables = json.loads(engine.ledger.notes(name).get(name, b"[{},{}]"))
        return FolderIdentities(*({name: _load_identity(*each) for name, each in table.items()} for table in tables))


def every_accounts_drags(ledger: Ledger, prefix: str = "") -> list[Drags]:
    with decoding(ledger.store.location):
        return [
            Drags(account, command, {name: _load_drag(*fields) for name, fields in drags.items()})
            for account, command, drags in map(json.loads, ledger.notes(_DRAGS + prefix).values())
        ]


@contextmanager
def sole_sync(store: str, location: str, is_a_pass: bool = True) -> Iterator[None]:
    """Lock an account on this machine, since two passes would each take the other's filing for the user's.

    A pass waits for its turn however long that takes. Anything else gives up after a minute.
    """
    import fcntl

    path = _lock_path(store, location)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    is_new = not os.path.exists(path)
    with open(path, "ab") as lock:
        if is_new:
            os.utime(path, (0, 0))
            give_to_owner(path)
        if is_a_pass:
            fcntl.flock(lock, fcntl.LOCK_EX)
        else:
            lock_within(lock.fileno(), LONGEST_WAIT, "`sync` is busy with it")
        yield
        with suppress(PermissionError):
            if is_a_pass:
                os.utime(path)


def last_synced(store: str, location: str) -> float | None:
    """Return when a pass over the account last ended on this machine."""
    return (os.path.exists(path := _lock_path(store, location)) and os.path.getmtime(path)) or None


def _lock_path(store: str, location: str) -> str:
    if os.path.isabs(store):
        return f"{os.path.realpath(store)}.sync-{short_name(location)}"
    return os.path.join(platformdirs.user_cache_dir("spamfilter"), f"sync-{short_name(store + location)}")


def short_name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def _load_folders(note: bytes | None, store: str) -> tuple[dict[str, KnownFolder], int]:
    """Return the folders, and the store's last change as the last second look saw it."""
    if note is None:
        return {}, 0
    stored = json.loads(note)
    if stored["format"] > FORMAT:
        raise StoreError(f"{store} was synced by a newer spamfilter (sync format {stored['format']}); upgrade to sync")
    return {name: KnownFolder(Role(role), *rest) for name, (role, *rest) in stored["folders"].items()}, stored.get(
        "looked", 0
    )


def _numbers(key: str) -> tuple[int, ...]:
    return tuple(map(int, key.split(":")))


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
    placement, places, arrived, gone_since, tagging, _, server_id = tracked
    rare = [tagging, server_id] if server_id else [tagging] * (tagging != Tagging())
    return dump([_placement_fields(placement), places, arrived, gone_since, *rare])


def _load_tracked(note: bytes, alias: str) -> TrackedMessage:
    placement, places, arrived, gone_since, *rare = json.loads(note)
    if "filing" in placement:
        placement["filing"] = tuple(placement["filing"])
    tagging = Tagging._make(rare[0]) if rare else Tagging()
    places = tuple(map(tuple, places))
    return TrackedMessage(Placement(**placement), places, arrived, gone_since, tagging, alias, *rare[1:])
