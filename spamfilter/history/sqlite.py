"""The history in a SQLite file beside the store. It uses a write-ahead log, so no reader holds up a delivery.

The file may be deleted or replaced while it is open. SQLite would go on writing to the old one, and would apply the old
one's log to the new. So each use checks the inodes, and a lock file notes which file the log belongs to.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from spamfilter.errors import StoreError
from spamfilter.history.backend import MOST_BYTES_DROPPED, MOST_DROPPED, HistoryBackend, Item, most_bytes
from spamfilter.presence import lock_within
from spamfilter.store.sqlite.file import BATCH, placeholders

_SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS rows (serial INTEGER PRIMARY KEY, time INTEGER UNIQUE, alias TEXT, link TEXT, row BLOB);
CREATE INDEX IF NOT EXISTS aliases ON rows (alias);
CREATE TABLE IF NOT EXISTS details (time INTEGER PRIMARY KEY, detail BLOB);
CREATE TRIGGER IF NOT EXISTS dropped AFTER DELETE ON rows BEGIN DELETE FROM details WHERE time = old.time; END;
PRAGMA user_version = 1;
COMMIT;
"""
_SESSION = """
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
CREATE TEMP TRIGGER keep_link AFTER DELETE ON rows WHEN old.link != '' BEGIN
    UPDATE rows SET link = old.link WHERE serial = (SELECT max(serial) FROM rows WHERE alias = old.alias);
END;
"""
_BYTES = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DROP = """DELETE FROM rows WHERE serial IN (
    SELECT serial FROM rows WHERE serial <= (SELECT max(serial) FROM rows) - ?
    UNION ALL SELECT serial FROM rows WHERE time < ? LIMIT ?)"""


class SqliteHistory(HistoryBackend):
    def __init__(self, store_path: str, patience: float) -> None:
        """`patience` is how many seconds to wait for another writer."""
        self._store_path, self._patience = os.path.realpath(store_path), patience
        self.location = f"{self._store_path}.history"
        self._connection: sqlite3.Connection | None = None
        self._files = [self.location + suffix for suffix in ("", "-wal", "-shm")]
        self._opened: list[str] = []  # their inodes

    def add(self, items: Sequence[Item], oldest: int, most: int) -> None:
        if not os.path.exists(self._store_path):  # most likely a mistyped path, where nothing should be made
            return
        with self._writing() as db:
            room = max(most_bytes(most), db.execute(_BYTES).fetchone()[0] - MOST_BYTES_DROPPED)
            for time, alias, row, detail in items:
                insert = "INSERT OR IGNORE INTO rows VALUES (NULL, ?, ?, '', ?)"
                while not db.execute(insert, (time, alias, row)).rowcount:
                    time += 1
                db.execute("INSERT OR REPLACE INTO details VALUES (?, ?)", (time, detail))
            db.execute(_DROP, (most, oldest, len(items) + MOST_DROPPED))
            while db.execute(_BYTES).fetchone()[0] > room:
                if not db.execute("DELETE FROM rows WHERE time = (SELECT min(time) FROM rows)").rowcount:
                    break

    def replace(self, item: Item) -> None:
        if os.path.exists(self.location):
            time, alias, row, detail = item
            with self._writing() as db:
                if db.execute("UPDATE rows SET row = ? WHERE time = ? AND alias = ?", (row, time, alias)).rowcount:
                    db.execute("UPDATE details SET detail = ? WHERE time = ?", (detail, time))

    def page(self, before: int, size: int) -> list[tuple[int, bytes]]:
        return self._read("SELECT time, row FROM rows WHERE time < ? ORDER BY time DESC LIMIT ?", before, size)

    def find(self, aliases: Sequence[str]) -> list[tuple[int, bytes]]:
        return sorted(self._by_alias("time, row", aliases), reverse=True)

    def detail(self, time: int) -> bytes | None:
        return next((data for (data,) in self._read("SELECT detail FROM details WHERE time = ?", time)), None)

    def old_links(self, aliases: Sequence[str]) -> dict[str, list[str]]:
        return {alias: link.split() for alias, link in self._by_alias("DISTINCT alias, link", aliases) if link.strip()}

    def clear(self) -> None:
        if os.path.exists(self.location):
            with self._connected() as db:
                db.executescript("DELETE FROM rows; PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _by_alias(self, columns: str, aliases: Sequence[str]) -> Iterator[Any]:
        wanted = sorted(set(aliases) - {""})
        for first in range(0, len(wanted), BATCH):
            batch = wanted[first : first + BATCH]
            yield from self._read(f"SELECT {columns} FROM rows WHERE alias IN ({placeholders(batch)})", *batch)

    def _read(self, query: str, *values: object) -> list[Any]:
        if not os.path.exists(self.location):
            return []
        with self._connected() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._connected() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._inodes() != self._opened:
                self.close()
            yield self._connection or self._connect()
        except (sqlite3.Error, OSError) as error:
            self.close()
            is_damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            advice = "; delete it, which loses no learning" if is_damaged else ""
            raise StoreError(f"{self.location}: {getattr(error, 'strerror', None) or error}{advice}") from error

    def _connect(self) -> sqlite3.Connection:
        """Open the file, making it if need be. First remove any log that an earlier file has left."""
        self._create(lock_path := f"{self.location}-lock")
        with open(os.open(lock_path, os.O_RDWR | os.O_NOFOLLOW), "r+", errors="replace") as lock:
            lock_within(lock.fileno(), self._patience, "database is locked")
            (file, log, index), noted = self._inodes(), lock.read().split()
            is_replaced = file not in noted[:1] and (log in noted[1:2] or index in noted[2:3])
            if not file or is_replaced or (index and not log):
                for path in self._files[1:]:
                    with suppress(FileNotFoundError):
                        os.unlink(path)
            self._create(self.location)
            file = file or self._inodes()[0]
            db = sqlite3.connect(self.location, timeout=self._patience, isolation_level=None, check_same_thread=False)
            self._connection = db
            db.executescript(_SESSION if db.execute("PRAGMA user_version").fetchone()[0] else _SCHEMA + _SESSION)
            self._opened = [file, *self._inodes()[1:]]
            lock.seek(0)
            lock.write(" ".join(self._opened).ljust(64))
        return db

    def _create(self, path: str) -> None:
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            if os.geteuid() == 0:  # or the store's owner could not write to it afterwards
                owner = os.stat(self._store_path)
                os.chown(path, owner.st_uid, owner.st_gid)

    def _inodes(self) -> list[str]:
        """Return the inodes of the file, its log and the log's index; "" for any that is missing."""
        inodes = [""] * len(self._files)
        for at, path in enumerate(self._files):
            with suppress(FileNotFoundError):
                inodes[at] = str(os.stat(path).st_ino)
        return inodes
