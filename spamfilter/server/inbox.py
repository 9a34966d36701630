"""Pass a job from a worker to another of the daemon's processes.

The worker sends one end of a fresh pipe through that process's inbox, a socket. So if either side dies, the other
sees that pipe close, and the inbox stays usable for the dead one's replacement.
"""

import os
import socket
from array import array
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from spamfilter.errors import SpamfilterError, StoreError, describe


def ask(inbox: socket.socket, job: object) -> Any:
    """Send a job, wait for it, and return its result."""
    ours, theirs = Pipe()
    with ours:
        with theirs:
            socket.send_fds(inbox, [b"."], [theirs.fileno()])
        try:
            ours.send(job)
            result = ours.recv()
        except (EOFError, ConnectionError):
            raise SpamfilterError("the process that had the message died") from None
    if isinstance(result, SpamfilterError):
        raise result
    return result


def notify(inbox: socket.socket, job: object) -> None:
    """Send a small job without waiting. Raise if the other process is far behind."""
    ours, theirs = Pipe()
    with ours, theirs:
        os.set_blocking(ours.fileno(), False)
        ours.send(job)
        passed = socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [theirs.fileno()])
        inbox.sendmsg([b"."], [passed], socket.MSG_DONTWAIT)  # `send_fds` drops its flags


def answer(inbox: socket.socket, work: Callable[[Any], object]) -> bool:
    """Wait for the next job, and do it. Return False once every worker has gone."""
    knock, pipes, _, _ = socket.recv_fds(inbox, 1, 1)
    for number in pipes:
        pipe: Connection[Any, Any] = Connection(number)
        with pipe, suppress(OSError, EOFError):  # the worker has died, or does not wait
            job = pipe.recv()
            try:
                result = work(job)
            except StoreError as error:
                result = StoreError(str(error))
            except Exception as error:
                result = SpamfilterError(describe(error))
            pipe.send(result)
    return bool(knock)
