"""A namespace's counts in SQLite, packed into blocks by id prefix: a row per feature is far too slow."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamfilter._primitives.ints import Ints, zeros
from spamfilter._primitives.loops import count_nonzero
from spamfilter.store.base import DamageError
from spamfilter.store.blocks import BlockCache, batches, from_blocks, overlay, to_blocks
from spamfilter.store.sqlite.file import BATCH, placeholders

CACHE_BYTES = 128 << 20
_MOST_PER_BLOCK = 160  # on average; 16 bytes each, so that a message reads and rewrites little
_MAX_DEPTH = 26  # ten thousand million features
_WIDEST_SPREAD = 2.0  # of blocks in the cache
_LOADED = 50  # blocks at a time; copies of so few reuse their memory, and fresh memory is slow to get
_BULK = 20_000  # a fetch of more ids than this is a scan, and is not cached


class Namespace(NamedTuple):
    """A row of `shelves`, the table of namespaces."""

    id: int
    depth: int
    entries: int
    stamp: int

    def is_possible(self) -> bool:
        if not all(isinstance(value, int) for value in self):
            return False
        return 0 <= self.depth <= _MAX_DEPTH and 0 <= self.entries <= 4 * _MOST_PER_BLOCK << self.depth

    @property
    def room(self) -> float:
        """How many times over it would fit in the cache."""
        return CACHE_BYTES / (18 * max(self.entries, 1))

    @property
    def first_block(self) -> int:
        return self.id << 37 | self.depth << 32


class SqliteCounts:
    """Each method that takes `db` works within the caller's transaction."""

    def __init__(self, location: str) -> None:
        self._location = location
        self.forget()

    def forget(self) -> None:
        self.cache = BlockCache(0)
        self.cached: Namespace | None = None  # whose blocks the cache holds

    def get(self, db: sqlite3.Connection, namespace: Namespace, ids: Ints) -> Ints:
        if 0 < len(ids) <= _BULK:
            return self._through_cache(db, namespace, ids, keep=True)
        counts = zeros(0)
        for first in range(0, len(ids), _BULK):
            counts += self._through_cache(db, namespace, ids[first : first + _BULK], keep=False)
        return counts

    def preload(self, db: sqlite3.Connection, namespace: Namespace) -> None:
        if namespace.room > _WIDEST_SPREAD:
            self._turn_to(namespace)
            try:
                self._load(db, namespace, self.cache.claim_others(1 << namespace.depth))
            except BaseException:
                self.forget()  # or the blocks that were claimed would count as empty
                raise

    def scan(self, db: sqlite3.Connection, namespace: Namespace) -> Iterator[tuple[Ints, Ints]]:
        for numbers in _all_numbers(namespace):
            pairs = self._pairs(db, namespace, numbers)
            yield pairs[::2], pairs[1::2]

    def put(self, db: sqlite3.Connection, namespace: Namespace, ids: Ints, counts: Ints) -> Namespace:
        """Write new counts for ascending ids, and return the namespace with its new depth and size."""
        # Splitting first spares a large batch from being written twice.
        namespace = self._resize(db, namespace, max(namespace.entries, count_nonzero(counts)))
        entries = namespace.entries
        for numbers, batch_ids, batch_counts in batches(ids, counts, namespace.depth, BATCH):
            old = self._pairs(db, namespace, numbers)
            merged = overlay(old, batch_ids, batch_counts)
            entries += (len(merged) - len(old)) // 2
            _put_blocks(db, namespace, dict.fromkeys(numbers, b"") | to_blocks(merged, namespace.depth))
        return self._resize(db, namespace._replace(entries=entries), entries)

    def _through_cache(self, db: sqlite3.Connection, namespace: Namespace, ids: Ints, keep: bool) -> Ints:
        self._turn_to(namespace)
        if not (numbers := self.cache.claim(ids)):
            return self.cache.get(ids)
        size, kept = self.cache.size(), False
        if keep and namespace.room > _WIDEST_SPREAD and 4 * len(numbers) < len(ids):
            # Most blocks are cached and all fit, so load more now: they would trickle in over hundreds of messages.
            numbers += self.cache.claim_others(BATCH - len(numbers))
        try:
            self._load(db, namespace, numbers)
            # Every block is as likely to be wanted as any other, so a full cache gains nothing by evicting.
            kept = keep and self.cache.size() <= CACHE_BYTES
            return self.cache.get(ids)
        finally:
            if not kept:
                self.cache.unload(numbers, size)

    def _turn_to(self, namespace: Namespace) -> None:
        if namespace != self.cached:
            self.cache = BlockCache(namespace.depth, spread=max(min(namespace.room, _WIDEST_SPREAD), 1.0))
            self.cached = namespace

    def _load(self, db: sqlite3.Connection, namespace: Namespace, numbers: list[int]) -> None:
        for first in range(0, len(numbers), _LOADED):
            self.cache.load(list(self._blocks(db, namespace, numbers[first : first + _LOADED])))

    def _resize(self, db: sqlite3.Connection, namespace: Namespace, entries: int) -> Namespace:
        """Split or join all blocks if, with so many entries, their average size is out of its range."""
        resized = namespace._replace(depth=(entries // _MOST_PER_BLOCK).bit_length())
        if namespace.depth - 1 <= resized.depth <= namespace.depth:
            return namespace
        for numbers in _all_numbers(namespace, max(512, 1 << max(namespace.depth - resized.depth, 0))):
            pairs = self._pairs(db, namespace, numbers)
            ends = namespace.first_block + numbers[0], namespace.first_block + numbers[-1]
            db.execute("DELETE FROM blocks WHERE id BETWEEN ? AND ?", ends)
            _put_blocks(db, resized, to_blocks(pairs, resized.depth))
        return resized

    def _pairs(self, db: sqlite3.Connection, namespace: Namespace, numbers: Sequence[int]) -> Ints:
        return from_blocks([block for _, block in self._blocks(db, namespace, numbers)])

    def _blocks(
        self, db: sqlite3.Connection, namespace: Namespace, numbers: Sequence[int]
    ) -> Iterator[tuple[int, bytes]]:
        base = namespace.first_block
        for first in range(0, len(numbers), BATCH):
            batch = [base + number for number in numbers[first : first + BATCH]]
            batch += batch[-1:] * (-len(batch) % 50)  # few different statements, so that they stay prepared
            query = f"SELECT * FROM blocks WHERE id IN ({placeholders(batch)}) ORDER BY id"
            for block_id, block in db.execute(query, batch):
                if not isinstance(block, bytes) or len(block) % 16:
                    raise DamageError(self._location, "a block of counts is cut short")
                yield block_id - base, block


def _all_numbers(namespace: Namespace, size: int = 512) -> Iterator[range]:
    numbers = range(1 << namespace.depth)
    return (numbers[first : first + size] for first in numbers[::size])


def _put_blocks(db: sqlite3.Connection, namespace: Namespace, blocks: dict[int, bytes]) -> None:
    base = namespace.first_block
    rows = ((base + number, block) for number, block in blocks.items())
    db.executemany("INSERT OR REPLACE INTO blocks VALUES (?, ?)", rows)
