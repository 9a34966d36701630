"""Lock files that show whether a daemon or a sync on this machine is using a store."""

import errno
import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import platformdirs

from spamfilter._primitives.owner import give_to_owner

PROBE = "spamfilter doctor"  # the user of a message that only tries the daemon, and is not recorded


class Daemon(NamedTuple):
    is_running: bool
    addresses: list[str]  # each as `PROTOCOL ADDRESS`
    file: str


def beside(store: str, name: str) -> str:
    """Return the path of a file that goes with a store: beside it, or for Redis in the user's cache folder."""
    if os.path.isabs(store):
        return f"{os.path.realpath(store)}.{name}"
    return os.path.join(platformdirs.user_cache_dir("spamfilter"), f"{name}-{zlib.crc32(os.fsencode(store)):08x}")


def lock_within(descriptor: int, seconds: float, failure: str) -> None:
    """Lock a file for this process alone, or after so long raise TimeoutError with that text."""
    import fcntl

    deadline = time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if time.monotonic() > deadline:
            raise TimeoutError(errno.ETIMEDOUT, failure)
        time.sleep(0.002)


@contextmanager
def serving(store: str, addresses: list[str]) -> Iterator[None]:
    """Mark the store as served, by a lock that ends with the process. Failure to write the file is ignored."""
    import fcntl

    path = beside(store, "daemon")
    with ExitStack() as stack:
        with suppress(OSError):
            if not os.path.isabs(store):
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            file = stack.enter_context(open(path, "w", encoding="ascii"))
            give_to_owner(path)
            fcntl.flock(file, fcntl.LOCK_SH)
            print(json.dumps(addresses), file=file, flush=True)
        yield


def daemon_of(store: str) -> Daemon | None:
    """Return the daemon that last served the store, if any."""
    import fcntl

    try:
        with open(path := beside(store, "daemon"), "rb") as file:
            addresses = list(map(str, json.load(file)))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return Daemon(True, addresses, path)
    except (OSError, ValueError, TypeError):
        return None
    return Daemon(False, addresses, path)
