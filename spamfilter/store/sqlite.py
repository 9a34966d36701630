"""The store in a SQLite file. Counts are packed into blocks by id prefix, since a row per feature is far too slow."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import NamedTuple

from spamfilter.errors import StoreError
from spamfilter.features.vector import Words, unpack, zeros
from spamfilter.features.words import count_nonzero
from spamfilter.store import packing
from spamfilter.store.base import SITE, Change, DamageError, Store, occupied
from spamfilter.store.blocks import BlockCache
from spamfilter.store.sqlite_file import SqliteFile

CACHE_BYTES = 128 << 20
_MOST_PER_BLOCK = 160  # on average; 16 bytes each, so that a block stays within a page
_MAX_DEPTH = 26  # ten thousand million features
_NEEDS_ROOM = "TMPDIR must name a folder with room for it"
_LOT = 500  # blocks or records in one statement
_BULK = 20_000  # a fetch of more ids than this is a scan, and is not cached


class _Shelf(NamedTuple):
    id: int
    depth: int
    entries: int
    stamp: int

    def is_possible(self) -> bool:
        return 0 <= self.depth <= _MAX_DEPTH and 0 <= self.entries <= 4 * _MOST_PER_BLOCK << self.depth

    @property
    def first_block(self) -> int:
        return self.id << 37 | self.depth << 32


_NO_SHELF = _Shelf(0, 0, 0, 0)


class SqliteStore(Store):
    def __init__(self, file: SqliteFile, user: str = SITE, location: str = "") -> None:
        self.location, self.user = location or file.path, user
        self._file = file
        self._name = user.encode("utf-8", "surrogatepass")
        self._cache, self._cached = BlockCache(0), _NO_SHELF
        self._last_fetch: tuple[object, list[bytes | None]] = None, []  # its circumstances, and its records

    def reading(self) -> AbstractContextManager[object]:
        return self._file.transaction()

    def fetch(self, ids: Words, keys: Sequence[str]) -> tuple[Words, list[bytes | None]]:
        """Taking the lock costs more than scoring does, so while the file is unchanged the cache answers alone."""
        mark = self._file.mark() if ids else None
        circumstances, records = self._last_fetch
        if circumstances == (mark, tuple(keys), self._cached) and self._cache.holds(ids):
            return self._cache.get(ids), records[:]
        counts, records = self._fetch(ids, keys)
        if mark:
            self._last_fetch = (mark, tuple(keys), self._cached), records[:]
        return counts, records

    def _fetch(self, ids: Words, keys: Sequence[str]) -> tuple[Words, list[bytes | None]]:
        with self._file.transaction() as db:
            if not db or not (shelf := self._shelf(db)):
                self._cache, self._cached = BlockCache(0), _NO_SHELF
                return zeros(len(ids)), [None] * len(keys)
            found: dict[str, bytes] = {}
            for first in range(0, len(keys), _LOT):
                lot = keys[first : first + _LOT]
                query = f"SELECT key, value FROM records WHERE shelf = ? AND key IN ({_marks(lot)})"
                found.update(db.execute(query, (shelf.id, *lot)))
            if 0 < len(ids) <= _BULK:
                counts = self._counts(db, shelf, ids, cache=True)
            else:
                counts = zeros(0)
                for first in range(0, len(ids), _BULK):
                    counts += self._counts(db, shelf, ids[first : first + _BULK], cache=False)
            return counts, [found.get(key) for key in keys]

    def keys(self, prefix: str, limit: int, after: str = "", reverse: bool = False) -> list[str]:
        with self._file.transaction() as db:
            if not db or not (shelf := self._shelf(db)):
                return []
            low, high = prefix, prefix + "\U0010ffff"
            if after:
                low, high = (low, after) if reverse else (after + "\0", high)
            query = "SELECT key FROM records WHERE shelf = ? AND key >= ? AND key < ? ORDER BY key {} LIMIT ?"
            rows = db.execute(query.format("DESC" if reverse else ""), (shelf.id, low, high, min(limit, 1 << 62)))
            keys = [key for (key,) in rows]
            if not all(isinstance(key, str) and low <= key < high for key in keys):  # else a scan may never end
                raise self._file.damaged("its index is out of order")
            return keys

    def write(self, plan: Callable[[], Change]) -> None:
        with self._file.transaction(write=True) as db:
            assert db
            self._apply(db, plan())

    def all_counts(self) -> Iterator[tuple[Words, Words]]:
        with self._file.transaction() as db:
            if db and (shelf := self._shelf(db)):
                for numbers in _all_numbers(shelf):
                    pairs = unpack(b"".join([block for _, block in self._blocks(db, shelf, numbers)]))
                    yield pairs[::2], pairs[1::2]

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

    def compact(self) -> None:
        self._file.vacuum()

    def size(self) -> int | None:
        return os.path.getsize(self.location) if os.path.exists(self.location) else None

    def close(self) -> None:
        self._file.close()

    def _shelf(self, db: sqlite3.Connection) -> _Shelf | None:
        row = db.execute("SELECT id, depth, entries, stamp FROM shelves WHERE user = ?", (self._name,)).fetchone()
        if row and not (all(isinstance(value, int) for value in row) and _Shelf._make(row).is_possible()):
            raise DamageError(self.location, "the description of a shelf cannot be read")
        return _Shelf._make(row) if row else None

    def _copy(self, db: sqlite3.Connection, target: sqlite3.Connection, path: str) -> None:
        try:
            db.backup(target)
        except sqlite3.OperationalError as error:
            raise StoreError(f"{self.location} could not be copied to {path} ({error}); {_NEEDS_ROOM}") from error

    def _blocks(self, db: sqlite3.Connection, shelf: _Shelf, numbers: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        base = shelf.first_block
        for first in range(0, len(numbers), _LOT):
            lot = [base + number for number in numbers[first : first + _LOT]]
            lot += lot[-1:] * (-len(lot) % 50)  # few different statements, so that they stay prepared
            for block_id, block in db.execute(f"SELECT * FROM blocks WHERE id IN ({_marks(lot)}) ORDER BY id", lot):
                if not isinstance(block, bytes) or len(block) % 16:
                    raise DamageError(self.location, "a block of counts is cut short")
                yield block_id - base, block

    def _counts(self, db: sqlite3.Connection, shelf: _Shelf, ids: Words, cache: bool) -> Words:
        if shelf != self._cached:
            spread = max(min(CACHE_BYTES / (18 * max(shelf.entries, 1)), 2.0), 1.0)  # as wide as still fits
            self._cache, self._cached = BlockCache(shelf.depth, spread), shelf
        if not (numbers := self._cache.claim(ids)):
            return self._cache.get(ids)
        size, keep = self._cache.size(), False
        if cache and 4 * len(numbers) < len(ids) and 18 * shelf.entries < CACHE_BYTES / 2:
            # Most of the shelf is here, and all of it fits. The last blocks would trickle in for hundreds of messages.
            numbers += self._cache.claim_others(_LOT - len(numbers))
        try:
            for first in range(0, len(numbers), _LOT):
                self._cache.load(list(self._blocks(db, shelf, numbers[first : first + _LOT])))
            # Every block is as likely to be wanted as any other, so a full cache gains nothing by evicting.
            keep = cache and self._cache.size() <= CACHE_BYTES
            return self._cache.get(ids)
        finally:
            if not keep:
                self._cache.unload(numbers, size)

    def _apply(self, db: sqlite3.Connection, change: Change) -> None:
        if not change.records and not change.ids:
            return
        db.execute("INSERT OR IGNORE INTO shelves VALUES (NULL, ?, 0, 0, 0)", (self._name,))
        shelf = self._shelf(db)
        assert shelf
        _put_records(db, shelf, change.records)
        if change.ids:
            # Splitting first spares a large lot from being written twice.
            shelf = self._resize(db, shelf, max(shelf.entries, count_nonzero(change.counts)))
            shelf = self._write_counts(db, shelf, change)
            shelf = self._resize(db, shelf, shelf.entries)
            stamp = int.from_bytes(os.urandom(7))
            query = "UPDATE shelves SET depth = ?, entries = ?, stamp = ? WHERE id = ?"
            db.execute(query, (shelf.depth, shelf.entries, stamp, shelf.id))

    def _write_counts(self, db: sqlite3.Connection, shelf: _Shelf, change: Change) -> _Shelf:
        entries = shelf.entries
        for numbers, ids, counts in packing.lots(change.ids, change.counts, shelf.depth, _LOT):
            old = packing.from_blocks([block for _, block in self._blocks(db, shelf, numbers)])
            merged = packing.overlay(old, ids, counts)
            entries += (len(merged) - len(old)) // 2
            _put_blocks(db, shelf, dict.fromkeys(numbers, b"") | packing.to_blocks(merged, shelf.depth))
        return shelf._replace(entries=entries)

    def _resize(self, db: sqlite3.Connection, shelf: _Shelf, entries: int) -> _Shelf:
        """Split or join all blocks when their average size has left its range."""
        resized = shelf._replace(depth=(entries // _MOST_PER_BLOCK).bit_length())
        if shelf.depth - 1 <= resized.depth <= shelf.depth:
            return shelf
        for numbers in _all_numbers(shelf, max(512, 1 << max(shelf.depth - resized.depth, 0))):
            blocks = dict(self._blocks(db, shelf, numbers))
            ends = shelf.first_block + numbers[0], shelf.first_block + numbers[-1]
            db.execute("DELETE FROM blocks WHERE id BETWEEN ? AND ?", ends)
            _put_blocks(db, resized, packing.to_blocks(packing.from_blocks(blocks.values()), resized.depth))
        return resized


@contextmanager
def scratch_store(original: Store) -> Iterator[SqliteStore]:
    """Yield an empty, private, temporary store that goes by the original's name."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="spamfilter-") as folder:
        file = SqliteFile(os.path.join(folder, "snapshot"), f"the copy of {original.location} in {folder} (TMPDIR)")
        with closing(SqliteStore(file, original.user, original.location)) as copy:
            yield copy


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _all_numbers(shelf: _Shelf, lot: int = 512) -> Iterator[range]:
    numbers = range(1 << shelf.depth)
    return (numbers[first : first + lot] for first in numbers[::lot])


def _put_records(db: sqlite3.Connection, shelf: _Shelf, records: Mapping[str, bytes | None]) -> None:
    gone = []

    def kept() -> Iterator[tuple[int, str, bytearray]]:
        for key in records:
            if (value := records[key]) is None:
                gone.append((shelf.id, key))
            else:
                yield shelf.id, key, bytearray(value)  # for bytes, sqlite3 first makes a slow search for an adapter

    db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", kept())
    db.executemany("DELETE FROM records WHERE shelf = ? AND key = ?", gone)


def _put_blocks(db: sqlite3.Connection, shelf: _Shelf, blocks: dict[int, bytes]) -> None:
    base = shelf.first_block
    rows = ((base + number, bytearray(block)) for number, block in blocks.items())
    db.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?)", rows)
