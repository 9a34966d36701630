"""A store that lives and dies with the process."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.table import Table
from spamfilter.store.base import SITE, Change, Store, occupied

_LOT = 100_000


class _Shelf:
    def __init__(self) -> None:
        self.records: dict[str, bytes] = {}
        self.counts = Table()

    def apply(self, change: Change) -> None:
        for key, value in change.records.items():
            if value is None:
                self.records.pop(key, None)
            else:
                self.records[key] = value
        self.counts.put(change.ids, change.counts)


class MemoryStore(Store):
    location = ":memory:"

    def __init__(self, shelves: defaultdict[str, _Shelf] | None = None, user: str = SITE) -> None:
        self._shelves = defaultdict(_Shelf) if shelves is None else shelves
        self.user = user

    def fetch(self, ids: Ints, keys: Sequence[str]) -> tuple[Ints, list[bytes | None]]:
        shelf = self._shelves[self.user]
        return shelf.counts.get(ids), [shelf.records.get(key) for key in keys]

    def keys(self, prefix: str, limit: int, after: str = "", reverse: bool = False) -> list[str]:
        keys = [key for key in self._shelves[self.user].records if key.startswith(prefix)]
        if after:
            keys = [key for key in keys if (key < after if reverse else key > after)]
        return (heapq.nlargest if reverse else heapq.nsmallest)(limit, keys)

    def write(self, plan: Callable[[], Change]) -> None:
        self._shelves[self.user].apply(plan())

    def all_counts(self) -> Iterator[tuple[Ints, Ints]]:
        counts = self._shelves[self.user].counts
        ids = array("Q", sorted(counts.nonzero_ids()))
        for first in range(0, len(ids), _LOT):
            yield (lot := ids[first : first + _LOT]), counts.get(lot)

    def for_user(self, user: str) -> Store:
        return MemoryStore(self._shelves, user)

    def users(self) -> list[str]:
        return sorted(user for user, shelf in self._shelves.items() if shelf.records)

    @contextmanager
    def snapshot(self) -> Iterator[Store]:
        copy = MemoryStore(user=self.user)
        for user, shelf in self._shelves.items():
            copy._shelves[user].apply(Change(shelf.records, shelf.counts.ids(), shelf.counts.sums()))
        yield copy

    def replace(self, changes: Iterable[tuple[str, Change]], force: bool) -> None:
        if self.users() and not force:
            raise occupied(self.location)
        shelves: defaultdict[str, _Shelf] = defaultdict(_Shelf)
        for user, change in changes:
            shelves[user].apply(change)
        self._shelves.clear()
        self._shelves.update(shelves)
