"""A worker process: it accepts connections and gives each a thread, so that a slow client holds up only itself."""

import mmap
import selectors
import socket
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import NamedTuple

from spamfilter.errors import describe
from spamfilter.server.milter import MilterSession
from spamfilter.server.service import Service, log
from spamfilter.server.session import CHUNK_BYTES, Session
from spamfilter.server.spamd import SpamdSession

Protocol = type[SpamdSession] | type[MilterSession]

MESSAGE_PERIODS = 10  # a message must arrive within this many idle timeouts, however steadily it trickles
_TICK_SECONDS = 1.0  # how often a waiting thread looks up from its client


class Limits(NamedTuple):
    connections: int
    idle_seconds: float | None  # None for each protocol's own


class Census:
    """How many connections each worker holds, in memory that they share. A worker writes only its own place."""

    def __init__(self, workers: int) -> None:
        self._open = memoryview(mmap.mmap(-1, 4 * workers)).cast("i")
        self._lock = threading.Lock()
        self._place = 0

    def join(self, place: int) -> None:
        self._place, self._open[place] = place, 0

    def total(self) -> int:
        return sum(self._open)

    def add(self, change: int) -> None:
        with self._lock:
            self._open[self._place] += change


class Worker:
    def __init__(self, service: Service, limits: Limits, census: Census) -> None:
        self._service, self._limits, self._census = service, limits, census
        self._threads = ThreadPoolExecutor(limits.connections)
        self._stopping = False

    def run(self, listeners: Mapping[socket.socket, Protocol], lifeline: socket.socket) -> None:
        """Serve until the lifeline's other end is closed, then finish the messages that have begun."""
        with selectors.DefaultSelector() as selector:
            for readable in (*listeners, lifeline):
                selector.register(readable, selectors.EVENT_READ, readable)
            while lifeline not in (ready := [key.data for key, _ in selector.select()]):
                for listener in ready:
                    self._accept(listener, listeners[listener])
        self._stopping = True
        for listener, protocol in listeners.items():
            for _ in range(self._limits.connections):  # those in the backlog believe that they are connected
                if not self._accept(listener, protocol):
                    break
            listener.close()
        self._threads.shutdown()

    def _accept(self, listener: socket.socket, protocol: Protocol) -> bool:
        try:
            peer, _ = listener.accept()
        except (BlockingIOError, ConnectionError):  # another worker was quicker, or the client has gone
            return False
        except OSError as error:
            log.warning("cannot accept a connection: %s", describe(error))
            time.sleep(_TICK_SECONDS)
            return False
        if self._census.total() >= self._limits.connections:
            with peer:
                _dismiss(peer, protocol, f"more than {self._limits.connections} connections")
        else:
            self._census.add(1)
            self._threads.submit(self._serve, peer, protocol)
        return True

    def _serve(self, peer: socket.socket, protocol: Protocol) -> None:
        try:
            with closing(protocol(self._service)) as session:
                idle_seconds = self._limits.idle_seconds or protocol.idle_seconds
                _Conversation(peer, session, idle_seconds, lambda: self._stopping).run()
        except Exception as error:
            log.warning("%s connection lost: %s", protocol.name, describe(error))
        finally:
            self._census.add(-1)  # first, so that a client who sees the close finds its place free
            peer.close()


class _Conversation:
    """Moves bytes between a client and its session, within the limits on time."""

    def __init__(self, peer: socket.socket, session: Session, idle_seconds: float, stopping: Callable[[], bool]):
        self._peer, self._session, self._idle_seconds, self._stopping = peer, session, idle_seconds, stopping
        self._heard = self._begun = time.monotonic()

    def run(self) -> None:
        self._peer.settimeout(min(_TICK_SECONDS, self._idle_seconds))
        while not self._session.finished:
            try:
                data = self._peer.recv(CHUNK_BYTES)
            except TimeoutError:
                if self._stopping() and not self._session.busy:
                    return
            else:
                self._answer(data)
            if not self._session.finished and (complaint := self._overdue()):
                _dismiss(self._peer, type(self._session), complaint)
                return
        self._hang_up()

    def _answer(self, data: bytes) -> None:
        was_busy = self._session.busy
        for reply in self._session.receive(data):
            self._send(reply)
            was_busy = False
        if not self._session.finished:
            _acknowledge(self._peer)
        self._heard = time.monotonic()
        if not was_busy:
            self._begun = self._heard

    def _send(self, reply: bytes) -> None:
        self._heard, unsent = time.monotonic(), memoryview(reply)
        while unsent:
            try:
                unsent, self._heard = unsent[self._peer.send(unsent) :], time.monotonic()
            except TimeoutError:
                if time.monotonic() - self._heard >= self._idle_seconds:
                    raise

    def _overdue(self) -> str:
        now, allowed = time.monotonic(), MESSAGE_PERIODS * self._idle_seconds
        if now - self._heard >= self._idle_seconds:
            return f"silent for {self._idle_seconds:g} seconds"
        if self._session.busy and now - self._begun >= allowed:
            return f"the message did not arrive within {allowed:g} seconds"
        return ""

    def _hang_up(self) -> None:
        """Read what the client is still sending: to close on unread bytes would reset it before it sees the reply."""
        deadline = time.monotonic() + 5 * _TICK_SECONDS
        with suppress(OSError):
            self._peer.shutdown(socket.SHUT_WR)
            while self._peer.recv(CHUNK_BYTES) and time.monotonic() < deadline:
                pass


def _acknowledge(peer: socket.socket) -> None:
    """Postfix holds its next packet until the last is acknowledged, which takes 40 ms if no reply carries the ACK."""
    if hasattr(socket, "TCP_QUICKACK") and peer.family != socket.AF_UNIX:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def _dismiss(peer: socket.socket, protocol: type[Session], reason: str) -> None:
    """It never waits for the client."""
    log.warning("%s refused: %s", protocol.name, reason)
    with suppress(OSError):
        peer.setblocking(False)
        peer.send(protocol.farewell(reason))
        peer.recv(CHUNK_BYTES)
