"""Counters for Prometheus. Each process counts in a file of its own, and a request for them gets the sums."""

import collections
import os
import select
import socket
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from spamfilter.actions.lesson_count import LessonCount
from spamfilter.engine import Engine
from spamfilter.errors import StoreError
from spamfilter.server.shared import Shared

_BUCKETS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10
_CLIENT_SECONDS = 10
_MOST_CLIENTS = 20


class Metrics:
    """Counters that do nothing, for a daemon with metrics off."""

    def verdict(self, verdict: str, seconds: float) -> None:
        pass

    def failure(self, task: str) -> None:
        pass


class Prometheus(Metrics):
    def __init__(self) -> None:
        from prometheus_client import CollectorRegistry, Counter, Histogram
        from prometheus_client.multiprocess import MultiProcessCollector

        def counter(name: str, text: str, label: str, values: str) -> dict[str, Counter]:
            family = Counter(f"spamfilter_{name}", text, [label], registry=None)
            return {value: family.labels(value) for value in values.split()}

        self._verdicts = counter("verdicts", "Messages scored.", "verdict", "ham unsure spam")
        self._lessons = counter("lessons", "Lessons that changed a label.", "label", "ham spam forget")
        self._failures = counter("failures", "Tasks that failed.", "task", "scan learn history")
        text = "Time from the end of a message to its verdict."
        self._latency = Histogram("spamfilter_scan_seconds", text, buckets=_BUCKETS, registry=None)
        self._lesson_count, self._counted, self._counting = LessonCount(), collections.Counter[str](), threading.Lock()
        self._sums = CollectorRegistry()
        MultiProcessCollector(self._sums)

    def verdict(self, verdict: str, seconds: float) -> None:
        self._verdicts[verdict].inc()
        self._latency.observe(seconds)

    def _count_lessons(self, shared: Shared) -> None:
        """Bring the lessons up to date from the store, since `sync`, the page and any command may have taught it."""
        with self._counting, suppress(StoreError), closing(Engine(shared.settings)) as engine:
            counts = self._lesson_count.update(engine)
            for label, counter in self._lessons.items():
                counter.inc(counts[label] - self._counted[label])
            self._counted = counts.copy()

    def failure(self, task: str) -> None:
        self._failures[task].inc()

    def serve(self, listeners: Sequence[socket.socket], lifeline: socket.socket, shared: Shared) -> None:
        """Answer HTTP requests until the lifeline's other end is closed."""
        from prometheus_client import MetricsHandler

        handler, places = MetricsHandler.factory(self._sums), threading.Semaphore(_MOST_CLIENTS)

        def answer(peer: socket.socket) -> None:
            with peer, suppress(Exception):  # a client's nonsense must not reach the log as a traceback
                peer.settimeout(_CLIENT_SECONDS)
                self._count_lessons(shared)
                handler(peer, ("", 0), None)
            places.release()

        while lifeline not in (ready := select.select([lifeline, *listeners], [], [])[0]):
            with suppress(OSError):
                peer = ready[0].accept()[0]
                if places.acquire(blocking=False):
                    threading.Thread(target=answer, args=[peer], daemon=True).start()
                else:
                    peer.close()


@contextmanager
def counting() -> Iterator[Prometheus]:
    """Yield counters backed by a temporary folder, which must be set before the library is imported."""
    with tempfile.TemporaryDirectory(prefix="spamfilter-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield Prometheus()
