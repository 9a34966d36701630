"""The history in a SQLite file beside the store. It uses a write-ahead log, so no reader holds up a delivery."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from spamfilter.errors import StoreError
from spamfilter.history.backend import MOST_DROPPED, HistoryBackend, Item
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
_DROP = """DELETE FROM rows WHERE serial IN (
    SELECT serial FROM rows WHERE serial <= (SELECT max(serial) FROM rows) - ?
    UNION ALL SELECT serial FROM rows WHERE time < ? LIMIT ?)"""


class SqliteHistory(HistoryBackend):
    def __init__(self, store_path: str, patience: float) -> None:
        """`patience` is how many seconds to wait for another writer."""
        self._store_path, self._patience = os.path.realpath(store_path), patience
        self.location = f"{self._store_path}.history"
        self._connection: sqlite3.Connection | None = None

    def add(self, items: Sequence[Item], oldest: int, most: int) -> None:
        if not os.path.exists(self._store_path):  # most likely a mistyped path, where nothing should be made
            return
        with self._writing() as db:
            for time, alias, row, detail in items:
                insert = "INSERT OR IGNORE INTO rows VALUES (NULL, ?, ?, '', ?)"
                while not db.execute(insert, (time, alias, row)).rowcount:
                    time += 1
                db.execute("INSERT OR REPLACE INTO details VALUES (?, ?)", (time, detail))
            db.execute(_DROP, (most, oldest, len(items) + MOST_DROPPED))

    def page(self, before: int, size: int) -> list[tuple[int, bytes]]:
        return self._read("SELECT time, row FROM rows WHERE time < ? ORDER BY time DESC LIMIT ?", before, size)

    def detail(self, time: int) -> bytes | None:
        return next((data for (data,) in self._read("SELECT detail FROM details WHERE time = ?", time)), None)

    def links(self, aliases: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for first in range(0, len(aliases), BATCH):
            batch = aliases[first : first + BATCH]
            query = f"SELECT alias, max(link) FROM rows WHERE alias IN ({placeholders(batch)}) GROUP BY alias"
            found.update(self._read(query, *batch))
        return found

    def link(self, texts: Mapping[str, str]) -> None:
        with self._writing() as db:
            db.executemany("UPDATE rows SET link = ? WHERE alias = ?", [(text, alias) for alias, text in texts.items()])

    def clear(self) -> None:
        if os.path.exists(self.location):
            with self._connected() as db:
                db.executescript("DELETE FROM rows; PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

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
            yield self._connection or self._connect()
        except (sqlite3.Error, OSError) as error:
            self.close()
            is_damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            advice = "; delete it, which loses no learning" if is_damaged else ""
            raise StoreError(f"{self.location}: {getattr(error, 'strerror', None) or error}{advice}") from error

    def _connect(self) -> sqlite3.Connection:
        with suppress(FileExistsError):
            os.close(os.open(self.location, os.O_CREAT | os.O_EXCL, 0o600))
            if os.geteuid() == 0:  # or the store's owner could not write to it afterwards
                owner = os.stat(self._store_path)
                os.chown(self.location, owner.st_uid, owner.st_gid)
        db = sqlite3.connect(self.location, timeout=self._patience, isolation_level=None, check_same_thread=False)
        self._connection = db
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            _make_tables(db)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = ON")
        return db


def _make_tables(db: sqlite3.Connection) -> None:
    """Turning the write-ahead log on does not wait for others who are doing the same, so try a few times."""
    from time import sleep

    for _ in range(10):
        try:
            db.executescript(_SCHEMA)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            sleep(0.01)
        else:
            return
    db.executescript(_SCHEMA)
