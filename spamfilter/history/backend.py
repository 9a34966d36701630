"""What a backend of the history provides. Every failure is a StoreError that names the location."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

MOST_DROPPED = 200  # at once, beyond the number added, so that lowering a bound holds no mail up
_ROW_BYTES = 8000  # allowed on average; real rows average 6 kB, and the largest are 500 kB
MOST_BYTES_DROPPED = MOST_DROPPED * _ROW_BYTES


def most_bytes(most: int) -> int:
    """Return how many bytes a history of `most` rows may take."""
    return max(most, 500) * _ROW_BYTES


class Item(NamedTuple):
    time: int
    alias: str
    row: bytes
    detail: bytes


class HistoryBackend(ABC):
    location: str

    @abstractmethod
    def add(self, items: Sequence[Item], oldest: int, most: int) -> None:
        """Add items, each a microsecond later if its time is taken.

        Then drop those before `oldest`, and the oldest of those beyond `most` rows or `most_bytes(most)`.
        """

    @abstractmethod
    def replace(self, item: Item) -> None:
        """Put an item in place of the one that has its time and alias, if that is still there."""

    @abstractmethod
    def page(self, before: int, size: int) -> list[tuple[int, bytes]]:
        """List the times and rows before a time, the newest first."""

    @abstractmethod
    def find(self, aliases: Sequence[str]) -> list[tuple[int, bytes]]:
        """List the times and rows that have those aliases, the newest first. An empty alias matches none."""

    @abstractmethod
    def detail(self, time: int) -> bytes | None: ...

    @abstractmethod
    def old_links(self, aliases: Sequence[str]) -> dict[str, list[str]]:
        """Return the digests that older releases noted for aliases: those under which a copy was taught.

        A link lasts as long as any row has its alias. None is written any more, since the ledger now keeps aliases.
        """

    @abstractmethod
    def clear(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Let go of the connection. The next use opens it again."""
