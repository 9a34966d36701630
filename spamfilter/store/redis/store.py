"""The store on Redis or Valkey. A namespace is four keys with one hash tag, so a cluster shards by user.

A commit is one script, which takes effect only if the namespace still has the stamp that the writer first saw. That
alone makes writing safe. Writers also take turns by a lease, or a long plan would never win against many short ones.
"""

import os
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from spamfilter._primitives.ints import Ints, pack, unpack, zeros
from spamfilter.errors import StoreError
from spamfilter.store.base import BUSY_SECONDS, SITE, Change, DamageError, Store, occupied
from spamfilter.store.blocks import batches, from_blocks, overlay, to_blocks
from spamfilter.store.redis import scripts
from spamfilter.store.redis.link import RedisLink

T = TypeVar("T")

LEASE_SECONDS: tuple[float, ...] = (10, 20, 40, 40)  # for each attempt; a killed writer holds others up for that long
_BATCH = 20_000  # ids or keys in one script, during which the server answers nobody else
_BATCH_RECORDS = 1000
_BATCH_BLOCKS = 4000
_LIVE, _STAGED = "spamfilter", "spamfilter:staged"
_RESTORES = "spamfilter:restores"


class _Overtaken(Exception):
    """Another writer has committed since the stamp was read."""


class RedisStore(Store):
    def __init__(self, link: RedisLink, user: str = SITE, area: str = _LIVE) -> None:
        self.location, self.user = link.location, user
        self._link, self._area = link, area
        self._name = quote(user, safe="@", errors="surrogatepass")
        *self._keys, self._lease_key = (f"{area}:{{user={self._name}}}:{part}" for part in (*scripts.PARTS, "lease"))
        self._stamp: bytes | None = None  # while it is set, every read must find it
        self._keep_lease: Callable[[], object] = lambda: None
        self._making_room = False

    def fetch(self, ids: Ints, keys: Sequence[str]) -> tuple[Ints, list[bytes | None]]:
        n_batches = max(-(-len(ids) // _BATCH), -(-len(keys) // _BATCH_RECORDS), 1)

        def read() -> tuple[Ints, list[bytes | None]]:
            counts, found = zeros(0), []
            for at in range(n_batches):
                some_ids, some_keys = (
                    ids[at * _BATCH : (at + 1) * _BATCH],
                    keys[at * _BATCH_RECORDS : (at + 1) * _BATCH_RECORDS],
                )
                packed, values = self._read(scripts.FETCH, pack(some_ids), *some_keys)
                counts += unpack(packed)
                found += values
            return counts, found

        return read() if n_batches == 1 else self._at_one_moment(read)

    def keys(self, prefix: str, limit: int, after: str = "", reverse: bool = False) -> list[str]:
        low, high = b"[" + prefix.encode(), b"(" + prefix.encode() + b"\xff"
        command, start, end = ("ZREVRANGEBYLEX", high, low) if reverse else ("ZRANGEBYLEX", low, high)
        found: list[str] = []
        while (wanted := min(limit - len(found), _BATCH)) > 0:
            (batch,) = self._read(scripts.KEYS, command, b"(" + after.encode() if after else start, end, wanted)
            found += [key.decode(errors="replace") for key in batch]
            if len(batch) < wanted:
                break
            after = found[-1]
        return found

    def write(self, plan: Callable[[], Change]) -> None:
        self._in_turn(lambda: self._commit(plan()))

    def all_counts(self) -> Iterator[tuple[Ints, Ints]]:
        (fields,) = self._read(scripts.FIELDS)
        size = scripts.FIELD_BYTES
        numbers = sorted(int.from_bytes(fields[at : at + size], "little") for at in range(0, len(fields), size))
        for first in range(0, len(numbers), _BATCH_BLOCKS):
            pairs = unpack(self._blocks(numbers[first : first + _BATCH_BLOCKS]))
            yield pairs[::2], pairs[1::2]

    def for_user(self, user: str) -> Store:
        return self if user == self.user else RedisStore(self._link, user)

    def users(self) -> list[str]:
        return [user for user in self._enrolled(_LIVE) if self._link.call("EXISTS", *self._namespace(user)._keys)]

    @contextmanager
    def snapshot(self) -> Iterator[Store]:
        """Copy to a local file, sparing the server's memory. Each namespace is from a moment of its own."""
        from spamfilter.store.sqlite.store import scratch_store

        def copy_namespace(namespace: Store) -> None:
            copy.load((namespace.user, change) for change in namespace.dump())

        with scratch_store(self) as copy:
            restores = self._link.call("GET", _RESTORES)
            for namespace in map(self._namespace, self.users()):
                namespace._at_one_moment(partial(copy_namespace, namespace))
            if self._link.call("GET", _RESTORES) != restores:
                raise StoreError(f"{self.location} was restored while it was being read; try again")
            yield copy

    def replace(self, changes: Iterable[tuple[str, Change]], force: bool) -> None:
        """Build the new content beside the old, then rename it into place."""
        if self.users() and not force:
            raise occupied(self.location)
        self._discard_staged()
        staged: dict[str, RedisStore] = {}
        try:
            for user, change in changes:
                if user not in staged:
                    staged[user] = self._namespace(user, _STAGED)
                    staged[user]._stamp = b""
                staged[user]._commit(change)
            self._swap({user: namespace._stamp or b"" for user, namespace in staged.items()}, force)
        except _Overtaken:
            raise StoreError(f"{self.location} is being restored by another process") from None
        except BaseException:
            with suppress(StoreError):  # else the next restore clears up
                self._discard_staged()
            raise

    @contextmanager
    def making_room(self) -> Iterator[None]:
        self._making_room = True
        try:
            yield
        finally:
            self._making_room = False

    def close(self) -> None:
        self._link.close()

    def _namespace(self, user: str, area: str = _LIVE) -> "RedisStore":
        return RedisStore(self._link, user, area)

    def _enrol(self) -> None:
        """List the namespace before it is written, since in a cluster the list cannot share its commit."""
        self._link.call("SADD", f"{self._area}:users", self._name)

    def _enrolled(self, area: str) -> list[str]:
        names = self._link.call("SMEMBERS", f"{area}:users")
        return sorted({SITE, *(unquote(name.decode(), errors="surrogatepass") for name in names)})

    def _read(self, script: str, *args: str | bytes | int) -> list[Any]:
        self._keep_lease()
        stamp, *reply = self._link.run(script, self._keys, *args)
        if self._stamp is not None and stamp != self._stamp:
            raise _Overtaken
        return list(reply)

    def _blocks(self, numbers: Iterable[int]) -> bytes:
        blocks: bytes = self._read(scripts.BLOCKS, b"".join(map(_field, numbers)))[0]
        return blocks

    def _at_one_moment(self, read: Callable[[], T]) -> T:
        """Make several reads as one. Only if a writer spoils the first try are writers kept waiting."""
        if self._stamp is not None:
            return read()
        with suppress(_Overtaken), self._pinned():
            return read()
        return self._in_turn(read)

    def _in_turn(self, work: Callable[[], T]) -> T:
        for seconds in LEASE_SECONDS:
            with suppress(_Overtaken), self._lease(seconds), self._pinned():
                return work()
        raise StoreError(f"{self.location} was changed by others during each of {len(LEASE_SECONDS)} attempts")

    @contextmanager
    def _pinned(self) -> Iterator[None]:
        (self._stamp,) = self._link.run(scripts.STAMP, self._keys)
        try:
            yield
        finally:
            self._stamp = None

    @contextmanager
    def _lease(self, seconds: float) -> Iterator[None]:
        """Wait for this writer's turn. Reads renew it, so it lapses only if the writer dies or stalls."""
        hold = partial(self._link.run, scripts.LEASE, [self._lease_key], os.urandom(16))
        deadline = time.monotonic() + BUSY_SECONDS
        while not hold(int(1000 * seconds)):
            if time.monotonic() > deadline:
                raise StoreError(f"{self.location} has been locked by another process for {BUSY_SECONDS} seconds")
            time.sleep(random.uniform(0.001, 0.02))
        renewed = time.monotonic()

        def renew() -> None:
            nonlocal renewed
            if time.monotonic() > renewed + seconds / 10:
                hold(int(1000 * seconds))
                renewed = time.monotonic()

        self._keep_lease = renew
        try:
            yield
        finally:
            self._keep_lease = lambda: None
            with suppress(StoreError):
                hold(0)

    def _commit(self, change: Change) -> None:
        if not change.records and not change.ids:
            return
        assert self._stamp is not None
        lists = *_deletions_and_pairs(change.records), *_deletions_and_pairs(self._merged_blocks(change))
        if not self._making_room:  # then the namespace is listed already, and a full server would refuse this
            self._enrol()
        script, stamp = scripts.COMMIT_WHEN_FULL if self._making_room else scripts.COMMIT, os.urandom(16)
        if self._link.run(script, self._keys, self._stamp, stamp, *map(len, lists), *chain(*lists)) != [stamp]:
            raise _Overtaken
        self._stamp = stamp

    def _merged_blocks(self, change: Change) -> dict[bytes, bytes | None]:
        """Merge here, because the same work in Lua would keep every other client waiting."""
        if not change.ids:
            return {}
        blocks: dict[bytes, bytes | None] = {}
        for numbers, ids, counts in batches(change.ids, change.counts, scripts.DEPTH, _BATCH_BLOCKS):
            merged = overlay(from_blocks([self._blocks(numbers)]), ids, counts)
            kept = to_blocks(merged, scripts.DEPTH)
            if not kept.keys() <= set(numbers):
                raise DamageError(self.location, "a count lies in the wrong block")
            blocks.update((_field(number), kept.get(number)) for number in numbers)
        return blocks

    def _swap(self, stamps: dict[str, bytes], force: bool) -> None:
        for user in stamps:
            self._namespace(user)._enrol()
        users = self._enrolled(_LIVE)
        self._link.call("INCR", _RESTORES)
        # A cluster has no step that spans its nodes, so there the namespaces go one by one.
        for group in [[user] for user in users] if self._link.is_cluster() else [users]:
            keys = [key for user in group for area in (_LIVE, _STAGED) for key in self._namespace(user, area)._keys]
            self._link.run(scripts.SWAP, keys, "force" if force else "", *(stamps.get(user, b"") for user in group))
        self._link.call("INCR", _RESTORES)
        self._link.call("UNLINK", f"{_STAGED}:users")

    def _discard_staged(self) -> None:
        for user in {*self._enrolled(_STAGED), *self._enrolled(_LIVE)}:
            self._link.call("UNLINK", *self._namespace(user, _STAGED)._keys)
        self._link.call("UNLINK", f"{_STAGED}:users")


def _field(number: int) -> bytes:
    return number.to_bytes(scripts.FIELD_BYTES, "little")


def _deletions_and_pairs(values: Mapping[Any, bytes | None]) -> tuple[list[Any], list[Any]]:
    gone = [key for key, value in values.items() if value is None]
    return gone, [item for pair in values.items() if pair[1] is not None for item in pair]
