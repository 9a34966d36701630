"""A store that lives and dies with the process."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.table import Table
from spamfilter.store.base import SITE, Change, Store, occupied

_BATCH = 100_000


class _Namespace:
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

    def __init__(self, namespaces: defaultdict[str, _Namespace] | None = None, user: str = SITE) -> None:
        self._namespaces = defaultdict(_Namespace) if namespaces is None else namespaces
        self.user = user

    def fetch(self, ids: Ints, keys: Sequence[str]) -> tuple[Ints, list[bytes | None]]:
        namespace = self._namespaces[self.user]
        return namespace.counts.get(ids), [namespace.records.get(key) for key in keys]

    def keys(self, prefix: str, limit: int, after: str = "", reverse: bool = False) -> list[str]:
        keys = [key for key in self._namespaces[self.user].records if key.startswith(prefix)]
        if after:
            keys = [key for key in keys if (key < after if reverse else key > after)]
        return (heapq.nlargest if reverse else heapq.nsmallest)(limit, keys)

    def write(self, plan: Callable[[], Change]) -> None:
        self._namespaces[self.user].apply(plan())

    def all_counts(self) -> Iterator[tuple[Ints, Ints]]:
        counts = self._namespaces[self.user].counts
        ids = array("Q", sorted(counts.nonzero_ids()))
        for first in range(0, len(ids), _BATCH):
            yield (batch := ids[first : first + _BATCH]), counts.get(batch)

    def for_user(self, user: str) -> Store:
        return MemoryStore(self._namespaces, user)

    def users(self) -> list[str]:
        return sorted(user for user, namespace in self._namespaces.items() if namespace.records)

    @contextmanager
    def snapshot(self) -> Iterator[Store]:
        copy = MemoryStore(user=self.user)
        for user, namespace in self._namespaces.items():
            copy._namespaces[user].apply(Change(namespace.records, namespace.counts.ids(), namespace.counts.sums()))
        yield copy

    def replace(self, changes: Iterable[tuple[str, Change]], force: bool) -> None:
        if self.users() and not force:
            raise occupied(self.location)
        namespaces: defaultdict[str, _Namespace] = defaultdict(_Namespace)
        for user, change in changes:
            namespaces[user].apply(change)
        self._namespaces.clear()
        self._namespaces.update(namespaces)
