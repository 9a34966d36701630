"""What the two protocols have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import ClassVar

from spamfilter.errors import SpamfilterError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

CHUNK_BYTES = 1 << 16
_IN_MEMORY_BYTES = 1 << 20


class ProtocolError(SpamfilterError):
    """The client said something that cannot be answered."""


class Session(ABC):
    """One connection's conversation."""

    name: ClassVar[str]
    idle_seconds: ClassVar[float]
    busy = False  # a message has begun and is not yet answered
    finished = False

    @abstractmethod
    def receive(self, data: bytes) -> Iterator[bytes]:
        """Take the next bytes, or none once the client has stopped sending, and yield what to send."""

    @abstractmethod
    def close(self) -> None:
        """Drop what is held."""

    @staticmethod
    def farewell(reason: str) -> bytes:
        """Return what tells a client to try again later, before the daemon hangs up."""
        return b""


class Spool:
    """A message as it arrives. A large one goes to a nameless temporary file, so memory is bounded per connection."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self.size = 0

    def write(self, data: bytes) -> None:
        self.size += self._file.write(data)

    def scanned_part(self, most: int = MAX_MESSAGE_BYTES) -> bytes:
        """Return as much as is ever read of a message, and one byte more if there is more."""
        self._file.seek(0)
        return self._file.read(min(self.size, most + 1))

    def chunks(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(lambda: self._file.read(CHUNK_BYTES), b"")

    def close(self) -> None:
        self._file.close()
