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

    def keep(self, content: bytes | str) -> Callable[[], bytes | str]:
        """Return a function that gives the message back."""
        raw = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
        start = self._file.seek(self._size)
        self._size += self._file.write(raw)
        return partial(self._read, start, len(raw), isinstance(content, str))

    def _read(self, start: int, size: int, is_text: bool) -> bytes | str:
        self._file.seek(start)
        raw = self._file.read(size)
        return raw.decode("utf-8", "surrogatepass") if is_text else raw
