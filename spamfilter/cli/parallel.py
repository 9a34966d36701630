"""Map batches over worker processes, yielding results in order as they are ready."""

import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import wait
from typing import Any, TypeVar

from spamfilter.errors import SpamfilterError

T = TypeVar("T")
R = TypeVar("R")

_work: Callable[[Any], Any]


def ordered_map(work: Callable[[T], R], items: Iterator[T], jobs: int) -> Iterator[R]:
    """Map over `jobs` processes. A thread reads the input, so that a slow pipe does not delay results."""
    # Forked workers inherit `work` with its warm cache, and start at once.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (work,))
    pool.submit(int).result()  # fork now, while there is only one thread
    pending: queue.Queue[Future[R] | BaseException | None] = queue.Queue(2 * jobs)

    def feed() -> None:
        try:
            for item in items:
                pending.put(pool.submit(_call, item))
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (result := pending.get()) is not None:
            if isinstance(result, BaseException):
                raise result
            yield result.result()
    except BrokenProcessPool as error:
        raise SpamfilterError("a worker process died; try again with --jobs 1") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _call(item: object) -> Any:
    return _work(item)
