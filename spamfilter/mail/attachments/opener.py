"""Have attachments read in a helper process, which can be held to a time and a size and can crash harmlessly.

A helper starts when a file first needs one, and then serves message after message.
"""

import atexit
import marshal
import os
import socket
import subprocess
import sys
import time

from spamfilter.mail.attachments.kinds import UNREAD, Finding
from spamfilter.mail.limits import MAX_ATTACHMENT_SECONDS, MAX_ATTACHMENTS


class Opener:
    """Opens one message's attachments, within the limits that they share."""

    def __init__(self) -> None:
        self._files_left = MAX_ATTACHMENTS
        self._deadline = time.monotonic() + MAX_ATTACHMENT_SECONDS

    def open(self, kind: str, data: bytes, charset: str) -> list[Finding]:
        self._files_left -= 1
        if self._files_left >= 0 and time.monotonic() < self._deadline:
            try:
                helper = _take_helper()
                findings = helper.ask(marshal.dumps((kind, data, charset)), self._deadline)
            except OSError:
                pass
            else:
                _IDLE.append(helper)
                return findings
        return [(UNREAD, None, "")]


class _Helper:
    def __init__(self) -> None:
        self._link, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "spamfilter.mail.attachments.helper"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C is for its parent
            )

    def ask(self, request: bytes, deadline: float) -> list[Finding]:
        """After any failure the helper is stopped, and must not be used again."""
        try:
            self._wait_until(deadline)
            self._link.sendall(request)
            findings: list[Finding] = marshal.loads(self._take(int.from_bytes(self._take(8, deadline)), deadline))
        except BaseException:
            self.stop()
            raise
        return findings

    def stop(self) -> None:
        self._link.close()
        self.process.kill()
        self.process.wait()

    def _take(self, size: int, deadline: float) -> bytearray:
        taken = bytearray()
        while len(taken) < size:
            self._wait_until(deadline)
            if not (piece := self._link.recv(min(size - len(taken), 1 << 20))):
                raise ConnectionError("the helper has ended")
            taken += piece
        return taken

    def _wait_until(self, deadline: float) -> None:
        self._link.settimeout(max(deadline - time.monotonic(), 0.001))


_IDLE: list[_Helper] = []  # threads share it: each helper is taken out while it works


def _take_helper() -> _Helper:
    while True:
        try:
            helper = _IDLE.pop()
        except IndexError:
            return _Helper()
        if helper.process.poll() is None:
            return helper
        helper.stop()


@atexit.register
def _stop_helpers() -> None:
    while _IDLE:
        _IDLE.pop().stop()


os.register_at_fork(after_in_child=_IDLE.clear)
