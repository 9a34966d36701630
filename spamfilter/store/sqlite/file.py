"""One SQLite file: opening it, refusing what is not ours, and transactions.

It uses the rollback journal, because a WAL file cannot be read from a read-only folder or over NFS.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from spamfilter._primitives.owner import give_to_owner
from spamfilter.errors import StoreError
from spamfilter.store.base import BUSY_SECONDS, DamageError

APPLICATION_ID = 0x5370466C  # "SpFl"
LAYOUT = 1
BATCH = 500  # blocks or records in one statement

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {LAYOUT}",
    # `stamp` changes with the counts, which tells readers when their cache is stale.
    "CREATE TABLE shelves (id INTEGER PRIMARY KEY, user BLOB UNIQUE NOT NULL, depth INTEGER NOT NULL,"
    " entries INTEGER NOT NULL, stamp INTEGER NOT NULL)",
    "CREATE TABLE records (shelf INTEGER NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (shelf, key))",
    # A block's id is its namespace's id << 37 | depth << 32 | the first `depth` bits of its feature ids.
    "CREATE TABLE blocks (id INTEGER PRIMARY KEY, pairs BLOB NOT NULL)",
)
_EXPLANATIONS = {
    sqlite3.SQLITE_NOTADB: "is not a spamfilter store. If it was one, move it aside and restore a backup",
    sqlite3.SQLITE_BUSY: f"has been locked by another process for {BUSY_SECONDS} seconds",
    sqlite3.SQLITE_FULL: "could not be written because the disk is full; nothing is half written",
    sqlite3.SQLITE_IOERR: "could not be read or written; is the disk full?",
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; it must be a file that this user may use",
}
# The file is marked as ours, so these mean that its schema or a key has been hurt.
_SIGNS_OF_DAMAGE = "no such table", "no such column", "Could not decode to UTF-8"


def placeholders(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


class SqliteFile:
    def __init__(self, path: str, name: str = "") -> None:
        self.path = os.path.abspath(path)
        self._name = name or self.path  # for messages
        self._connection: sqlite3.Connection | None = None
        self._process = 0
        self._opened_as: tuple[int, ...] = ()  # the process, and the file as it then was
        self._inherited: list[sqlite3.Connection] = []  # from before a fork: never used, and never closed
        self._active = False
        self._empty = False

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection | None]:
        """Begin a transaction, or join the open one. A reader gets None while there is no store yet."""
        if self._active:
            yield None if self._empty else self._connection
            return
        with self.explained():
            connection = self._connect(create=write)
            if connection is None:
                yield None
                return
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            self._active = True
            try:
                self._empty = not self._identify(connection, write)
                yield None if self._empty else connection
                connection.execute("COMMIT")
            finally:
                self._active = False
                connection.rollback()

    def vacuum(self) -> None:
        with self.explained():
            if connection := self._connect(create=False):
                connection.execute("VACUUM")

    def close(self) -> None:
        if self._connection and self._process == os.getpid():
            self._connection.close()
        elif self._connection:
            self._inherited.append(self._connection)
        self._connection = None

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._explain(error) from error
        except UnicodeDecodeError as error:  # of SQLite's own message, which quotes the damage
            if error.object.startswith(b"malformed database schema"):
                raise self.damaged("malformed database schema") from error
            raise

    def _explain(self, error: sqlite3.Error) -> StoreError:
        code, journal = getattr(error, "sqlite_errorcode", 0), f"{self.path}-journal"
        kind = code & 0xFF
        if kind == sqlite3.SQLITE_CORRUPT or str(error).startswith(_SIGNS_OF_DAMAGE):
            return self.damaged(str(error))
        unwritable = kind == sqlite3.SQLITE_CANTOPEN or code == sqlite3.SQLITE_IOERR_DELETE
        if code == sqlite3.SQLITE_READONLY_ROLLBACK or (unwritable and os.path.exists(journal)):
            return StoreError(
                f"{self._name} was left in the middle of a commit, and this user may not roll back {journal}. "
                "Run `spamfilter status` as a user who can write to the store and its folder; never delete the journal"
            )
        return StoreError(f"{self._name} {_EXPLANATIONS.get(kind, f'could not be used: {error}')}")

    def damaged(self, why: str) -> DamageError:
        """Return the error for a corrupt file. It may be recoverable, so even a forced restore leaves it alone."""
        return DamageError(self._name, why, "Move it aside and run `spamfilter restore BACKUP`")

    def verify(self, db: sqlite3.Connection) -> None:
        """Check the pages of this file, or of a copy."""
        if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise self.damaged(" ".join(verdict.split()))

    def _connect(self, create: bool) -> sqlite3.Connection | None:
        try:
            if create and not os.path.exists(self.path):
                os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
                os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
                give_to_owner(self.path)
            # SQLite does not notice a file that was copied over its own, so any change calls for a new connection.
            found = os.stat(self.path)
            opened_as = os.getpid(), found.st_ino, found.st_size, found.st_ctime_ns
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not create:
                return None
            raise StoreError(f"{self.path}: {error.strerror}") from error
        if self._connection is None or opened_as != self._opened_as:
            self.close()
            self._process, self._opened_as = os.getpid(), ()
            self._connection = sqlite3.connect(
                self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            # A vector fills small pages and leaves a fifth of a large one empty. An older file keeps its pages until
            # it is vacuumed.
            self._connection.execute("PRAGMA page_size = 1024")
            # Spilling locks readers out until the commit, so a writer first holds 8 MB of changes, which is more than
            # a message makes. A negative number is in KiB.
            self._connection.execute("PRAGMA cache_spill = -8000")
            self._connection.execute("PRAGMA secure_delete = FAST")
            self._opened_as = opened_as
        return self._connection

    def _identify(self, connection: sqlite3.Connection, write: bool) -> bool:
        """Refuse a file that is not a store of ours. Say whether it has tables; a writer makes them."""
        if connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            if (layout := connection.execute("PRAGMA user_version").fetchone()[0]) > LAYOUT:
                raise StoreError(f"{self.path} was written by a newer spamfilter (layout {layout}); upgrade to use it")
            return True
        if os.path.getsize(self.path):
            raise StoreError(f"{self.path} {_EXPLANATIONS[sqlite3.SQLITE_NOTADB]}")
        for statement in _SCHEMA if write else ():
            connection.execute(statement)
        return write
