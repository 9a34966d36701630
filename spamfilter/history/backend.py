"""What a backend of the history provides. Every failure is a StoreError that names the location."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

MOST_DROPPED = 200  # at once, beyond the number added, so that lowering a bound holds no mail up


class Item(NamedTuple):
    time: int
    alias: str
    row: bytes
    detail: bytes


class HistoryBackend(ABC):
    location: str

    @abstractmethod
    def add(self, items: Sequence[Item], oldest: int, most: int) -> None:
        """Add items, each a microsecond later if its time is taken. Drop those before `oldest`, or beyond `most`."""

    @abstractmethod
    def page(self, before: int, size: int) -> list[tuple[int, bytes]]:
        """List the times and rows before a time, the newest first."""

    @abstractmethod
    def detail(self, time: int) -> bytes | None: ...

    @abstractmethod
    def links(self, aliases: Sequence[str]) -> dict[str, str]:
        """Return the text that is noted for each alias that a row has. It is empty at first."""

    @abstractmethod
    def link(self, texts: Mapping[str, str]) -> None:
        """Note a text for each alias that a row has."""

    @abstractmethod
    def clear(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Let go of the connection. The next use opens it again."""
