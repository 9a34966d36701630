"""The base class and message buffer that spamd and milter share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import ClassVar

from spamfilter.errors import SpamfilterError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

CHUNK_BYTES = 1 << 16
_IN_MEMORY_BYTES = 1 << 20


class ProtocolError(SpamfilterError):
    """The client's request is invalid."""


class Session(ABC):
    """One connection's protocol state: bytes in, replies out."""

    name: ClassVar[str]
    idle_seconds: ClassVar[float]
    busy = False  # a message has begun and is not yet answered
    finished = False

    @abstractmethod
    def receive(self, data: bytes) -> Iterator[bytes]:
        """Take the next bytes, or none once the client has stopped sending, and yield what to send."""

    @abstractmethod
    def close(self) -> None:
        """Release the buffers."""

    @staticmethod
    def farewell(reason: str) -> bytes:
        """Return the reply that tells a client to try again later."""
        return b""


class Spool:
    """A buffer for an incoming message. A large one spills to a temporary file, to bound memory."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self.size = 0

    def write(self, data: bytes) -> None:
        self.size += self._file.write(data)

    def scanned_part(self, most: int = MAX_MESSAGE_BYTES) -> bytes:
        """Return the first `most` bytes, and one more to show whether the message is longer."""
        self._file.seek(0)
        return self._file.read(min(self.size, most + 1))

    def chunks(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(lambda: self._file.read(CHUNK_BYTES), b"")

    def close(self) -> None:
        self._file.close()
