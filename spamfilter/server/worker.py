"""A worker process. Each connection has a thread, so that a slow client holds up only itself.

The thread that accepts a connection also serves it: waking another would take a quarter of the time of a reply.
"""

import errno
import mmap
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple
from weakref import WeakSet

from spamfilter.errors import describe
from spamfilter.server.conversation import TICK_SECONDS, Conversation, dismiss
from spamfilter.server.milter import MilterSession
from spamfilter.server.service import Service, log
from spamfilter.server.session import Session
from spamfilter.server.spamd import SpamdSession

Protocol = type[SpamdSession] | type[MilterSession]

# Threads of a worker that wait at each listener. With two, a lone client never waits for a thread to be found. With
# many, a worker that once had a burst would take every connection, and leave the other cores idle.
_WAITING = 2
_CLOSING = errno.EAGAIN, errno.EINVAL, errno.EBADF  # what `accept` says once any worker has begun to stop


class Limits(NamedTuple):
    connections: int
    idle_seconds: float | None  # None for each protocol's own


class Connections:
    """Each worker's count of open connections, in shared memory. A worker writes only its own slot."""

    def __init__(self, workers: int) -> None:
        self._open = memoryview(mmap.mmap(-1, 4 * workers)).cast("i")
        self._lock = threading.Lock()
        self._place = 0

    def join(self, place: int) -> None:
        self._place, self._open[place] = place, 0

    def admit(self, most: int) -> bool:
        """Count one more connection, unless there are already `most`."""
        with self._lock:
            admitted = sum(self._open) < most
            self._open[self._place] += admitted
        return admitted

    def release(self) -> None:
        with self._lock:
            self._open[self._place] -= 1


class Worker:
    def __init__(
        self, service: Service, limits: Limits, connections: Connections, listeners: Mapping[socket.socket, Protocol]
    ) -> None:
        self._service, self._limits, self._connections, self._listeners = service, limits, connections, listeners
        self._threads: WeakSet[threading.Thread] = WeakSet()
        self._waiting: Counter[socket.socket] = Counter()
        self._lock = threading.Lock()
        self._stopping = False

    def run(self, lifeline: socket.socket) -> None:
        """Serve until the lifeline's other end is closed, then finish the messages that have begun."""
        with self._lock:
            self._start(self._service.preload)
            for listener in [*self._listeners] * _WAITING:
                self._add_thread(listener)
        lifeline.recv(1)
        with self._lock:
            self._stopping = True
        for listener in self._listeners:
            self._close(listener)
        for thread in list(self._threads):
            thread.join()

    def _add_thread(self, listener: socket.socket) -> None:
        self._waiting[listener] += self._start(partial(self._attend, listener))

    def _start(self, task: Callable[[], None]) -> bool:
        """Run a task in a new thread, and say whether it started. With no pool, a burst holds no memory later."""
        thread = threading.Thread(target=task)
        try:
            thread.start()
        except RuntimeError as error:  # clients wait in the backlog for the next thread that is free
            log.warning("cannot start a thread: %s", error)
            return False
        self._threads.add(thread)
        return True

    def _attend(self, listener: socket.socket) -> None:
        """Accept and serve clients until the listener has enough other threads waiting."""
        protocol = self._listeners[listener]
        while True:
            session = protocol(self._service)
            if not (peer := _accept(listener)):
                session.close()
                return
            with self._lock:
                self._waiting[listener] -= 1
                if not self._waiting[listener] and not self._stopping:
                    self._add_thread(listener)
            self._serve(peer, session)
            with self._lock:
                if self._stopping or self._waiting[listener] >= _WAITING:
                    return
                self._waiting[listener] += 1

    def _serve(self, peer: socket.socket, session: Session) -> None:
        admitted = self._connections.admit(self._limits.connections)
        try:
            with closing(session):
                if admitted:
                    idle_seconds = self._limits.idle_seconds or session.idle_seconds
                    Conversation(peer, session, idle_seconds, lambda: self._stopping).run()
                else:
                    dismiss(peer, session, f"more than {self._limits.connections} connections")
        except Exception as error:
            log.warning("%s connection lost: %s", session.name, describe(error))
        finally:
            if admitted:
                self._connections.release()  # first, so that a client who sees the close finds its place free
            peer.close()

    def _close(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        for _ in range(self._limits.connections):  # those in the backlog believe that they are connected
            if not (peer := _accept(listener)):
                break
            self._start(partial(self._serve, peer, self._listeners[listener](self._service)))
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)  # on Linux this wakes the waiting threads; elsewhere closing does
        listener.close()


def _accept(listener: socket.socket) -> socket.socket | None:
    """Wait for a client. Return None once the daemon is stopping."""
    while True:
        try:
            return listener.accept()[0]
        except ConnectionError:  # the client has gone
            continue
        except OSError as error:
            if error.errno in _CLOSING:
                return None
            log.warning("cannot accept a connection: %s", describe(error))
            time.sleep(TICK_SECONDS)
