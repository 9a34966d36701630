"""Write a worker's verdicts to the history, in batches and from a thread of its own, so that no reply waits."""

import mmap
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing

from spamfilter.errors import describe
from spamfilter.history.history import History
from spamfilter.history.rows import Judgement
from spamfilter.server.shared import Shared
from spamfilter.settings import Settings
from spamfilter.store import open_store

_MOST_WAITING = 2000  # past this, the oldest are lost
_PAUSE_SECONDS = 0.05  # between batches
_IDLE_SECONDS = 2.0  # after which the history is closed, and the settings are looked at again
_PATIENCE = 5.0


class Recorder:
    """Queues verdicts and writes them. Make it before the workers are forked, so that one warning serves for all."""

    def __init__(self, shared: Shared, warn: Callable[[str], object], count_failure: Callable[[], object]) -> None:
        self._shared, self._warn, self._count_failure = shared, warn, count_failure
        self._is_failing = mmap.mmap(-1, 1)
        self._waiting: deque[Judgement] = deque(maxlen=_MOST_WAITING)
        self._arrived = threading.Event()
        self._stopping = False

    def __enter__(self) -> None:
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._arrived.set()
        self._thread.join()

    def add(self, records: Sequence[Judgement]) -> None:
        self._waiting.extend(records)
        if records and not self._arrived.is_set():
            self._arrived.set()

    def _run(self) -> None:
        while not self._stopping or self._waiting:
            self._run_with(self._shared.settings)

    def _run_with(self, settings: Settings) -> None:
        with closing(History(settings, open_store(settings.db).location, _PATIENCE)) as history:
            while not self._stopping or self._waiting:
                if not self._arrived.wait(0 if self._stopping else _IDLE_SECONDS):
                    history.close()
                if settings is not self._shared.settings:
                    return
                self._arrived.clear()
                if batch := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                    self._write(history, batch)
                    time.sleep(_PAUSE_SECONDS)

    def _write(self, history: History, batch: list[Judgement]) -> None:
        try:
            history.add(batch)
        except Exception as error:
            was_failing, self._is_failing[0] = self._is_failing[0], 1
            self._count_failure()
            if not was_failing:
                self._warn(f"the history cannot be written, but mail is still filtered: {describe(error)}")
        else:
            self._is_failing[0] = 0
