"""Send a large commit to the disk while it is being written, so that little is left to wait for at its end.

This changes nothing about a crash: SQLite syncs its journal before it writes a page, as any page may be flushed early.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from spamfilter.errors import StoreError

_PAUSE_SECONDS = 0.005

# To close any descriptor of a file drops every lock that the process has on it, SQLite's too. So these, by device and
# inode, stay open for as long as the file exists.
_descriptors: dict[tuple[int, int], int] = {}
_opening = threading.Lock()


@contextmanager
def writing_behind(path: str) -> Iterator[None]:
    """Sync the file from another thread each time that it has grown."""
    done, failures = threading.Event(), []

    def follow() -> None:
        try:
            descriptor = _descriptor(path)
            synced = os.fstat(descriptor).st_size
            while not done.wait(_PAUSE_SECONDS):
                if (size := os.fstat(descriptor).st_size) > synced:
                    os.fsync(descriptor)
                    synced = size
        except OSError as error:
            failures.append(error)

    follower = threading.Thread(target=follow)
    with suppress(RuntimeError):  # with no thread to be had, the commit only takes longer
        follower.start()
    try:
        yield
    finally:
        done.set()
        if follower.is_alive():
            follower.join()
    if failures:  # some systems report a failed write only once, so SQLite might not hear of it
        raise StoreError(f"{path} could not be written: {failures[0].strerror}") from failures[0]


def _descriptor(path: str) -> int:
    with _opening:
        for deleted in [file for file, descriptor in _descriptors.items() if not os.fstat(descriptor).st_nlink]:
            os.close(_descriptors.pop(deleted))
        facts = os.stat(path)
        if (file := (facts.st_dev, facts.st_ino)) not in _descriptors:
            _descriptors[file] = os.open(path, os.O_RDONLY)
        return _descriptors[file]
