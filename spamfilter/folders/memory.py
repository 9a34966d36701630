"""What sync remembers of an account, as notes in the store: one for its folders, and one for each message."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import platformdirs

from spamfilter.errors import StoreError
from spamfilter.folders.roles import Role
from spamfilter.folders.rules import Place, Record
from spamfilter.folders.tags import Tagging
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import decoding
from spamfilter.store.transaction import put_notes

FORMAT = 1
_FOLDERS = "folders"  # every other note is named by a digest


class KnownFolder(NamedTuple):
    role: Role
    surveyed: bool  # a pass has gone through it to the end
    missing_since: int = 0


class Trace(NamedTuple):
    """One message."""

    record: Record
    places: tuple[Place, ...] = ()
    arrived: int = 0
    gone_since: int = 0
    tagging: Tagging = Tagging()


class Memory:
    def __init__(self, ledger: Ledger, location: str) -> None:
        self._ledger, self._prefix = ledger, f"sync/{_short(location)}/"
        self._changed: set[str] = set()
        notes = {name.removeprefix(self._prefix): note for name, note in ledger.notes(self._prefix).items()}
        with decoding(ledger.store.location):
            self.folders = _load_folders(notes.pop(_FOLDERS, None), ledger.store.location)
            self.traces = {digest: _load_trace(note) for digest, note in notes.items()}
        self._saved_folders = dict(self.folders)

    @staticmethod
    def knows(ledger: Ledger, location: str, digest: str) -> bool:
        return bool(ledger.notes(f"sync/{_short(location)}/{digest}"))

    def put(self, digest: str, trace: Trace) -> None:
        if trace != self.traces.get(digest):
            self.traces[digest] = trace
            self._changed.add(digest)

    def update(self, digest: str, **fields: Any) -> None:
        self.put(digest, self.traces[digest]._replace(**fields))

    def drop(self, digest: str) -> None:
        del self.traces[digest]
        self._changed.add(digest)

    def save(self) -> None:
        """Write what has changed, all or nothing."""
        notes = {
            digest: _dump_trace(self.traces[digest]) if digest in self.traces else None for digest in self._changed
        }
        if self.folders != self._saved_folders:
            notes[_FOLDERS] = _dump({"format": FORMAT, "folders": self.folders})
        if notes:
            put_notes(self._ledger, {self._prefix + name: note for name, note in notes.items()})
        self._changed, self._saved_folders = set(), dict(self.folders)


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


def _dump_trace(trace: Trace) -> bytes:
    record = {name: value for name, value in trace.record._asdict().items() if value}
    return _dump([record, *(trace[1:-1] if trace.tagging == Tagging() else trace[1:])])


def _load_trace(note: bytes) -> Trace:
    record, places, arrived, gone_since, *tagging = json.loads(note)
    if "filing" in record:
        record["filing"] = tuple(record["filing"])
    return Trace(Record(**record), tuple(map(tuple, places)), arrived, gone_since, *map(Tagging._make, tagging))
