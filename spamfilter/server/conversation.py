"""Move bytes between a client and its session, enforcing the timeouts."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress

from spamfilter.server.service import log
from spamfilter.server.session import CHUNK_BYTES, Session

MESSAGE_PERIODS = 10  # a message must arrive within this many idle timeouts, however steadily it trickles
TICK_SECONDS = 1.0  # how often a waiting thread checks for shutdown


class Conversation:
    def __init__(self, peer: socket.socket, session: Session, idle_seconds: float, stopping: Callable[[], bool]):
        self._peer, self._session, self._idle_seconds, self._stopping = peer, session, idle_seconds, stopping
        self._heard = self._begun = time.monotonic()

    def run(self) -> None:
        self._peer.settimeout(min(TICK_SECONDS, self._idle_seconds))
        while not self._session.finished:
            try:
                data = self._peer.recv(CHUNK_BYTES)
            except TimeoutError:
                if self._stopping() and not self._session.busy:
                    return
            else:
                self._answer(data)
            if not self._session.finished and (complaint := self._overdue()):
                dismiss(self._peer, self._session, complaint)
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
        """Stop sending and drain the input. Closing on unread bytes would reset the client before it sees the reply."""
        deadline = time.monotonic() + 5 * TICK_SECONDS
        with suppress(OSError):
            self._peer.shutdown(socket.SHUT_WR)
            while self._peer.recv(CHUNK_BYTES) and time.monotonic() < deadline:
                pass


def _acknowledge(peer: socket.socket) -> None:
    """Send the TCP ACK at once. Postfix holds its next packet for it, and a delayed ACK takes 40 ms."""
    if hasattr(socket, "TCP_QUICKACK") and peer.family != socket.AF_UNIX:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def dismiss(peer: socket.socket, session: Session, reason: str) -> None:
    """Log the refusal and tell the client to try later, without blocking."""
    log.warning("%s refused: %s", session.name, reason)
    with suppress(OSError):
        peer.setblocking(False)
        peer.send(session.farewell(reason))
        peer.recv(CHUNK_BYTES)
