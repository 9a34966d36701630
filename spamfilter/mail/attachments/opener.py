"""Have attachments read in a helper process, which can be held to a time and a size and can crash harmlessly.

A helper starts when a file first needs one, and then serves message after message.
"""

import atexit
import marshal
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator

from spamfilter.mail.attachments.kinds import DONE, UNREAD, Finding
from spamfilter.mail.budget import Budget

_LEAST_SECONDS = 0.1  # with less, it is not worth asking
HUNG_SECONDS = 10.0  # of silence; a helper that works keeps its own time
_PER_FINDING = 2000  # steps, besides one for each of its bytes


def open_attachment(kind: str, data: bytes, charset: str, budget: Budget) -> list[Finding]:
    """Return what a file holds, as far as the budget pays for it. Note there whatever was not read."""
    findings: list[Finding] = []
    budget.ran_out |= budget.spare_seconds() < _LEAST_SECONDS
    if not budget.spare(_PER_FINDING):
        return findings
    with budget.boundary:
        for what, value, note in _take_helper().ask(kind, data, charset, budget):
            if what != UNREAD:
                findings.append((what, value, note))
            elif value:
                budget.boundary.note(f"{kind} attachment: {value}")
            else:
                budget.note_limit()
    return findings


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

    def ask(self, kind: str, data: bytes, charset: str, budget: Budget) -> Iterator[Finding]:
        """Yield a file's findings. The helper is idle again if it came to their end, and is stopped otherwise."""
        seconds, is_done = max(budget.spare_seconds(), _LEAST_SECONDS), False
        try:
            self._link.settimeout(HUNG_SECONDS)
            self._link.sendall(marshal.dumps((kind, len(data), charset, seconds)))
            self._link.sendall(data)
            while not is_done and budget.spare(_PER_FINDING + (size := int.from_bytes(self._take(8)))):
                what, value, note = marshal.loads(self._take(size))
                if is_done := what == DONE:
                    seconds = value
                else:
                    yield what, value, note
        except ConnectionError:
            if (status := self.process.wait()) != -signal.SIGPROF:
                yield UNREAD, f"its reader died with status {status}", ""
        finally:
            budget.note_helper(seconds)
            budget.ran_out |= not is_done
            if is_done:
                IDLE.append(self)
            else:
                self.stop()

    def stop(self) -> None:
        self._link.close()
        self.process.kill()
        self.process.wait()

    def _take(self, size: int) -> bytearray:
        taken = bytearray()
        while len(taken) < size:
            if not (piece := self._link.recv(min(size - len(taken), 1 << 20))):
                raise ConnectionError
            taken += piece
        return taken


IDLE: list[_Helper] = []  # threads share it: each helper is taken out while it works


def _take_helper() -> _Helper:
    while True:
        try:
            helper = IDLE.pop()
        except IndexError:
            return _Helper()
        if helper.process.poll() is None:
            return helper
        helper.stop()


@atexit.register
def _stop_helpers() -> None:
    while IDLE:
        IDLE.pop().stop()


os.register_at_fork(after_in_child=IDLE.clear)
