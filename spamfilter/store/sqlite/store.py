"""The store in a SQLite file. Records and namespaces are here; the counts are in counts.py."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager

from spamfilter._primitives.ints import Ints, zeros
from spamfilter.errors import StoreError
from spamfilter.store.base import SITE, Change, DamageError, Store, occupied
from spamfilter.store.sqlite.counts import Namespace, SqliteCounts
from spamfilter.store.sqlite.file import BATCH, SqliteFile, placeholders

_NEEDS_ROOM = "TMPDIR must name a folder with room for it"


class SqliteStore(Store):
    def __init__(self, file: SqliteFile, user: str = SITE, location: str = "") -> None:
        self.location, self.user = location or file.path, user
        self._file = file
        self._name = user.encode("utf-8", "surrogatepass")
        self.counts = SqliteCounts(self.location)

    def reading(self) -> AbstractContextManager[object]:
        return self._file.transaction()

    def fetch(self, ids: Ints, keys: Sequence[str]) -> tuple[Ints, list[bytes | None]]:
        with self._file.transaction() as db:
            if not db or not (namespace := self._namespace(db)):
                self.counts.forget()
                return zeros(len(ids)), [None] * len(keys)
            found: dict[str, bytes] = {}
            for first in range(0, len(keys), BATCH):
                batch = keys[first : first + BATCH]
                query = f"SELECT key, value FROM records WHERE shelf = ? AND key IN ({placeholders(batch)})"
                found.update(db.execute(query, (namespace.id, *batch)))
            return self.counts.get(db, namespace, ids), [found.get(key) for key in keys]

    def keys(self, prefix: str, limit: int, after: str = "", reverse: bool = False) -> list[str]:
        with self._file.transaction() as db:
            if not db or not (namespace := self._namespace(db)):
                return []
            low, high = prefix, prefix + "\U0010ffff"
            if after:
                low, high = (low, after) if reverse else (after + "\0", high)
            query = "SELECT key FROM records WHERE shelf = ? AND key >= ? AND key < ? ORDER BY key {} LIMIT ?"
            rows = db.execute(query.format("DESC" if reverse else ""), (namespace.id, low, high, min(limit, 1 << 62)))
            keys = [key for (key,) in rows]
            if not all(isinstance(key, str) and low <= key < high for key in keys):  # else a scan may never end
                raise self._file.damaged("its index is out of order")
            return keys

    def write(self, plan: Callable[[], Change]) -> None:
        with self._file.transaction(write=True) as db:
            assert db
            self._apply(db, plan())

    def all_counts(self) -> Iterator[tuple[Ints, Ints]]:
        with self._file.transaction() as db:
            if db and (namespace := self._namespace(db)):
                yield from self.counts.scan(db, namespace)

    def for_user(self, user: str) -> Store:
        return self if user == self.user else SqliteStore(self._file, user, self.location)

    def users(self) -> list[str]:
        with self._file.transaction() as db:
            rows = db.execute("SELECT user FROM shelves") if db else ()
            try:
                return sorted(name.decode("utf-8", "surrogatepass") for (name,) in rows)
            except (UnicodeError, AttributeError) as error:
                raise self._file.damaged("the name of a user cannot be read") from error

    @contextmanager
    def snapshot(self) -> Iterator[Store]:
        """Copy the file, which takes a moment; a long read of the original would hold up every writer."""
        with scratch_store(self) as copy:
            with self._file.explained(), closing(sqlite3.connect(copy._file.path)) as target:
                target.execute("PRAGMA synchronous = OFF")
                with self._file.transaction() as db:
                    if db:
                        self._copy(db, target, copy._file.path)
                self._file.verify(target)
            yield copy

    def replace(self, changes: Iterable[tuple[str, Change]], force: bool) -> None:
        with self._file.transaction(write=True) as db:
            assert db
            self._file.verify(db)
            if self.users() and not force:
                raise occupied(self.location)
            for table in ("shelves", "records", "blocks"):
                db.execute(f"DELETE FROM {table}")
            self.load(changes)

    def load(self, changes: Iterable[tuple[str, Change]]) -> None:
        """Make the changes, by user, in one transaction."""
        with self._file.transaction(write=True) as db:
            assert db
            for user, change in changes:
                SqliteStore(self._file, user)._apply(db, change)

    def preload(self) -> None:
        with self._file.transaction() as db:
            if db and (namespace := self._namespace(db)):
                self.counts.preload(db, namespace)

    def compact(self) -> None:
        self._file.vacuum()

    def size(self) -> int | None:
        return os.path.getsize(self.location) if os.path.exists(self.location) else None

    def close(self) -> None:
        self._file.close()

    def _namespace(self, db: sqlite3.Connection) -> Namespace | None:
        row = db.execute("SELECT id, depth, entries, stamp FROM shelves WHERE user = ?", (self._name,)).fetchone()
        if row and not Namespace._make(row).is_possible():
            raise DamageError(self.location, "the description of a namespace cannot be read")
        return Namespace._make(row) if row else None

    def _copy(self, db: sqlite3.Connection, target: sqlite3.Connection, path: str) -> None:
        try:
            db.backup(target)
        except sqlite3.OperationalError as error:
            raise StoreError(f"{self.location} could not be copied to {path} ({error}); {_NEEDS_ROOM}") from error

    def _apply(self, db: sqlite3.Connection, change: Change) -> None:
        if not change.records and not change.ids:
            return
        db.execute("INSERT OR IGNORE INTO shelves VALUES (NULL, ?, 0, 0, 0)", (self._name,))
        namespace = self._namespace(db)
        assert namespace
        _put_records(db, namespace, change.records)
        if change.ids:
            namespace = self.counts.put(db, namespace, change.ids, change.counts)
            stamp = int.from_bytes(os.urandom(7))
            query = "UPDATE shelves SET depth = ?, entries = ?, stamp = ? WHERE id = ?"
            db.execute(query, (namespace.depth, namespace.entries, stamp, namespace.id))


@contextmanager
def scratch_store(original: Store) -> Iterator[SqliteStore]:
    """Yield an empty, private, temporary store that goes by the original's name."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="spamfilter-") as folder:
        file = SqliteFile(os.path.join(folder, "snapshot"), f"the copy of {original.location} in {folder} (TMPDIR)")
        with closing(SqliteStore(file, original.user, original.location)) as copy:
            yield copy


def _put_records(db: sqlite3.Connection, namespace: Namespace, records: Mapping[str, bytes | None]) -> None:
    gone = []

    def kept() -> Iterator[tuple[int, str, bytes]]:
        for key in sorted(records):  # the order of the index
            if (value := records[key]) is None:
                gone.append((namespace.id, key))
            else:
                yield namespace.id, key, value

    db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", kept())
    db.executemany("DELETE FROM records WHERE shelf = ? AND key = ?", gone)
