import errno
import os
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from spamfilter.errors import StoreError
from spamfilter.store import open_store, write_behind
from spamfilter.store.base import Change

TRY_TO_WRITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"


class SlowRecords(dict):
    """More than SQLite holds back. The last is given only once the file has been synced."""

    def __init__(self, synced):
        super().__init__({f"note/{number}": bytes(3000) for number in range(5000)})
        self._synced = synced

    def __getitem__(self, key):
        if key == "note/4999":
            assert self._synced.wait(60)
        return super().__getitem__(key)


@pytest.fixture
def large_change(monkeypatch):
    def make(failure=None):
        synced, sync = threading.Event(), os.fsync

        def watched(descriptor):
            synced.set()
            if failure:
                raise OSError(failure, os.strerror(failure))
            sync(descriptor)

        monkeypatch.setattr(os, "fsync", watched)
        return Change(SlowRecords(synced))

    return make


def test_the_writer_keeps_its_lock(db, large_change):
    with closing(open_store(str(db))) as store:
        with store._file.transaction(write=True):
            store.write(large_change)
            rival = subprocess.run([sys.executable, "-c", TRY_TO_WRITE, db], capture_output=True)
        assert b"database is locked" in rival.stderr
        assert len(store.keys("note/", 9999)) == 5000


def test_a_failed_sync_fails_the_commit(db, large_change):
    with closing(open_store(str(db))) as store:
        with pytest.raises(StoreError, match="could not be written: Input/output error"):
            store.write(lambda: large_change(errno.EIO))
        assert store.keys("", 1) == []


def test_a_deleted_file_is_let_go(tmp_path):
    for name in "abc":
        (path := tmp_path / name).touch()
        with write_behind.writing_behind(str(path)):
            pass
        path.unlink()
    assert sum(not os.fstat(descriptor).st_nlink for descriptor in write_behind._descriptors.values()) == 1
