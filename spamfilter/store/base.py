"""What a backend provides: ordered records and a table of counts, which change together or not at all.

A `Store` is one namespace: the site's, or one user's. A store and those made from it belong to one thread.
Every failure is a StoreError that names the location.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from spamfilter._primitives.ints import Ints, zeros
from spamfilter.errors import StoreError

SITE = ""
NO_IDS = zeros(0)
BUSY_SECONDS = 60  # how long to wait for another process
REPAIR = "Run `spamfilter check --repair`"


class DamageError(StoreError):
    """The store is corrupt. The text says how to recover."""

    def __init__(self, location: str, why: str, remedy: str = "Run `spamfilter restore --force BACKUP`") -> None:
        super().__init__(location, why, remedy)
        self.why = why

    def __str__(self) -> str:
        return "{} is damaged: {}. {}, or learn again into a new store".format(*self.args)


def occupied(location: str) -> StoreError:
    return StoreError(f"{location} is not empty; add --force to replace all that it has learned")


class Change(NamedTuple):
    records: Mapping[str, bytes | None] = {}  # None deletes
    ids: Ints = NO_IDS  # ascending
    counts: Ints = NO_IDS  # the new values; 0 deletes


class Store(ABC):
    location: str  # fit to show: it holds no password
    user: str = SITE

    @abstractmethod
    def fetch(self, ids: Ints, keys: Sequence[str]) -> tuple[Ints, list[bytes | None]]:
        """Return counts (0 where there is none) and records, all from one moment."""

    @abstractmethod
    def keys(self, prefix: str, limit: int, after: str = "", reverse: bool = False) -> list[str]:
        """List keys with the prefix, in order or in reverse, resuming past the key `after`."""

    @abstractmethod
    def write(self, plan: Callable[[], Change]) -> None:
        """Commit what `plan` returns, as if no other writer ran since it was called. It may be called again."""

    @abstractmethod
    def all_counts(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield every id with its count, ascending, in batches of bounded size."""

    @abstractmethod
    def for_user(self, user: str) -> "Store":
        """Return a user's namespace in the same store. Any text is a valid name."""

    @abstractmethod
    def users(self) -> list[str]:
        """List, in order, the users whose namespaces have been written to, including SITE."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager["Store"]:
        """Freeze a view of every namespace, for long reads while others go on writing."""

    @abstractmethod
    def replace(self, changes: Iterable[tuple[str, Change]], force: bool) -> None:
        """Replace all content with these (user, change) pairs. If they raise, nothing changes.

        Without `force`, a store that holds anything is refused.
        """

    def reading(self) -> AbstractContextManager[object]:
        """Make a short burst of reads cheaper. It may hold writers up, so never wait inside it."""
        return nullcontext()

    def making_room(self) -> AbstractContextManager[object]:
        """Mark writes that together free space, which a full store should accept if it can."""
        return nullcontext()

    def preload(self) -> None:  # noqa: B027
        """Fill the cache of counts, if there is one and they all fit, ahead of the messages that will need it."""

    def compact(self) -> None:  # noqa: B027
        """Give freed space back."""

    def size(self) -> int | None:
        """Return the bytes that the store takes, if that can be known."""
        return None

    def close(self) -> None:  # noqa: B027
        """Close connections. The next use reopens them."""

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        return self.fetch(NO_IDS, keys)[1]

    def scan(self, prefix: str, page: int = 500, reverse: bool = False, after: str = "") -> Iterator[dict[str, bytes]]:
        """Yield the records with the prefix, a page at a time."""
        while keys := self.keys(prefix, page, after, reverse):
            yield {key: value for key, value in zip(keys, self.get(keys), strict=True) if value is not None}
            after = keys[-1]

    def dump(self) -> Iterator[Change]:
        """Yield changes of bounded size that rebuild the namespace, which must hold still."""
        yield from map(Change, self.scan("", 250))
        yield from (Change({}, ids, counts) for ids, counts in self.all_counts())
