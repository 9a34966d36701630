"""Forked workers that call one function.

Whatever a worker does not answer, because it was killed or the work raised, the caller does itself. So nothing is
lost, errors are raised where they would be without workers, and work must be safe to repeat.

Workers inherit the function; only items and results are pickled. They must not use a connection that the caller has
open. A store sees to that itself.
"""

import gc
import os
import pickle
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Generic, NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Pool(Generic[T, R]):
    """Make it while no other thread is at work: a fork copies the locks that they hold."""

    def __init__(self, work: Callable[[T], R], jobs: int) -> None:
        self._work = work
        self._tasks: SimpleQueue[tuple[T, SimpleQueue[bytes]] | None] = SimpleQueue()
        self._links: dict[int, socket.socket] = {}  # by process id
        self._threads: list[threading.Thread] = []
        self._alive: set[int] = set()
        try:
            for _ in range(jobs):
                self._fork()
            self._alive.update(self._links)
            for pid in self._links:
                (thread := threading.Thread(target=self._feed, args=[pid], daemon=True)).start()
                self._threads.append(thread)
        except (OSError, RuntimeError):  # the system allows no more files, processes or threads
            self.close()

    def submit(self, item: T, fallback: Callable[[T], R]) -> Callable[[], R]:
        """Queue an item. Return a function that waits for its result, or calls `fallback` if none comes."""
        if not self._alive:
            return lambda: fallback(item)
        answer: SimpleQueue[bytes] = SimpleQueue()
        self._tasks.put((item, answer))
        return lambda: pickle.loads(data) if (data := answer.get()) else fallback(item)

    def close(self) -> None:
        """Stop the workers at once, whatever they are doing."""
        for pid in self._links:
            with suppress(ProcessLookupError):  # where SIGCHLD is ignored, a dead child leaves no trace
                os.kill(pid, signal.SIGKILL)
            self._tasks.put(None)
        for thread in self._threads:
            thread.join()
        self._alive.clear()
        while self._links:
            pid, link = self._links.popitem()
            link.close()
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)

    def _fork(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            if not (pid := os.fork()):
                self._serve(theirs, [ours, *self._links.values()])
        self._links[pid] = ours

    def _serve(self, link: socket.socket, others: list[socket.socket]) -> NoReturn:
        """Be a worker until the caller is gone. Never clean up: all that was inherited is still the caller's."""
        try:
            gc.freeze()
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for other in others:
                other.close()
            while request := _receive(link):
                _send(link, self._work(pickle.loads(request)))
        finally:
            os._exit(0)

    def _feed(self, pid: int) -> None:
        """Hand tasks to one worker. If it dies, leave them to the others; the last gives them back to the caller."""
        while task := self._tasks.get():
            (item, answer), data = task, b""
            with suppress(Exception):
                if pid in self._alive:
                    _send(self._links[pid], item)
                    data = _receive(self._links[pid])
            answer.put(data)
            if not data:
                self._alive.discard(pid)
                if self._alive:
                    return


def _send(link: socket.socket, value: object) -> None:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    link.sendall(len(data).to_bytes(8))
    link.sendall(data)


def _receive(link: socket.socket) -> bytes:
    """Return the next pickle, or nothing if the other end has gone."""
    return _take(link, int.from_bytes(_take(link, 8)))


def _take(link: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (piece := link.recv(size - len(data), socket.MSG_WAITALL)):
            return b""
        data += piece
    return data
