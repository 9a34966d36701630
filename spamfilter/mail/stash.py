"""Put messages aside to read a few of them again, when their source may be a pipe and too large for memory."""

import tempfile
import weakref
from collections.abc import Callable
from functools import partial


class Stash:
    """A private file without a name, which lasts as long as any message in it can be asked for."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._size = 0
        weakref.finalize(self, self._file.close)

    def keep(self, raw: bytes) -> Callable[[], bytes]:
        """Return a function that gives the message back."""
        start = self._file.seek(self._size)
        self._size += self._file.write(raw)
        return partial(self._read, start, len(raw))

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)
