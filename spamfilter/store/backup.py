"""One portable file that holds every namespace of a store. docs/reference/storage.md describes the format.

Each frame ends in a digest of the file so far, so nothing is used before it is verified, even from a pipe.
"""

import hashlib
import os
import re
import struct
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from spamfilter._primitives.ints import pack, unpack
from spamfilter._primitives.owner import give_to_owner
from spamfilter.errors import SpamfilterError
from spamfilter.store import records
from spamfilter.store.base import SITE, Change, DamageError, Store
from spamfilter.store.ledger import Ledger

VERSION = 1
MAGIC = b"spamfilter backup "
MAX_FRAME = 256 << 20

_USER, _RECORDS, _COUNTS, _END = b"U", b"R", b"C", b"E"
_FRAME = struct.Struct("<cI")  # kind, length
_RECORD = struct.Struct("<II")  # lengths of key and value


class Contents(NamedTuple):
    messages: int
    users: int  # besides the site


def backup(store: Store, path: str) -> Contents:
    """Write the store to the path. An earlier backup there stays until the new one is whole."""
    with _naming(path):
        target = os.path.realpath(path)
        _refuse_to_overwrite(store, target, path)
        with store.snapshot() as still:
            if not still.users():
                raise SpamfilterError(f"nothing has been learned in {store.location}, so there is nothing to back up")
            contents = _contents(still)
            with _replacing(target) as file:
                _write(file, _frames(still))
    return contents


def restore(store: Store, path: str, force: bool = False) -> Contents:
    """Make the backup the store's whole content, or change nothing."""
    with _naming(path), open(path, "rb") as file:
        if file.seekable():  # then a bad file need not hold up the filter
            for _ in _changes(file, path):
                pass
            file.seek(0)
        _refuse_newer(store)
        store.replace(_changes(file, path), force)
    return _contents(store)


def _contents(store: Store) -> Contents:
    users = store.users()
    messages = sum(Ledger(store.for_user(user)).state().totals.messages for user in users)
    return Contents(messages, len(set(users) - {SITE}))


def _refuse_newer(store: Store) -> None:
    for user in store.users():
        with suppress(DamageError):  # which is what restoring is for
            Ledger(store.for_user(user)).state()


def _refuse_to_overwrite(store: Store, target: str, path: str) -> None:
    own = os.path.realpath(store.location)
    if target in (own, f"{own}-journal"):
        raise SpamfilterError(f"{path} is the store itself; name another file for the backup")
    if os.path.isfile(target):
        with open(target, "rb") as file:
            if file.read(len(MAGIC)) in (MAGIC, b""):
                return
    if os.path.exists(target):
        raise SpamfilterError(f"{path} exists and is not a backup, so it is left alone; name another file")


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SpamfilterError(f"{path}: {error.strerror}") from error


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    """Yield a private file that takes the path's place once it is whole and on disk."""
    folder = os.path.dirname(path)
    descriptor, partial = tempfile.mkstemp(".partial", ".spamfilter-", folder)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        give_to_owner(partial)
        os.replace(partial, path)
    except BaseException:
        os.unlink(partial)
        raise
    with suppress(OSError):  # not every system can sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _frames(store: Store) -> Iterator[tuple[bytes, bytes]]:
    for user in store.users():
        yield _USER, user.encode("utf-8", "surrogatepass")
        for change in store.for_user(user).dump():
            if change.records:
                yield _RECORDS, b"".join(_packed_records(change.records))
            if change.ids:
                yield _COUNTS, pack(change.ids + change.counts)
    yield _END, b""


def _packed_records(values: Mapping[str, bytes | None]) -> Iterator[bytes]:
    for key, value in values.items():
        assert value is not None
        name = key.encode()
        yield from (_RECORD.pack(len(name), len(value)), name, value)


def _write(file: IO[bytes], frames: Iterator[tuple[bytes, bytes]]) -> None:
    heading = MAGIC + b"%d\n" % VERSION
    file.write(heading)
    digest = hashlib.sha256(heading)
    for kind, payload in frames:
        if len(payload) > MAX_FRAME:
            raise SpamfilterError(f"the store has a run of records over {MAX_FRAME >> 20} MiB, too large to back up")
        for part in (_FRAME.pack(kind, len(payload)), payload):
            file.write(part)
            digest.update(part)
        file.write(digest.digest())


def _read(file: IO[bytes], path: str) -> Iterator[tuple[bytes, bytes]]:
    def take(size: int) -> bytes:
        if len(data := file.read(size)) < size:
            raise ValueError("it is cut short")
        return data

    heading = file.readline(64)
    if not (version := re.fullmatch(MAGIC + rb"([1-9][0-9]*)\n", heading)):
        raise SpamfilterError(f"{path} is not a spamfilter backup; `spamfilter backup FILE` makes one")
    if int(version[1]) > VERSION:
        raise SpamfilterError(f"{path} was written by a newer spamfilter (backup {int(version[1])}); upgrade to use it")
    digest, kind = hashlib.sha256(heading), b""
    while kind != _END:
        kind, size = _FRAME.unpack(frame := take(_FRAME.size))
        if size > MAX_FRAME:
            raise ValueError("a frame is too long")
        digest.update(frame)
        digest.update(payload := take(size))
        if take(digest.digest_size) != digest.digest():
            raise ValueError("its checksum does not match")
        yield kind, payload
    if file.read(1):
        raise ValueError("there is more after its end")


def _changes(file: IO[bytes], path: str) -> Iterator[tuple[str, Change]]:
    user = SITE
    try:
        for kind, payload in _read(file, path):
            if kind == _USER:
                user = payload.decode("utf-8", "surrogatepass")
            elif kind == _RECORDS:
                values = dict(_unpacked_records(payload))
                records.load_state(values.get(records.STATE), path)  # refuses records and features that are newer
                yield user, Change(values)
            elif kind == _COUNTS and len(payload) % 16 == 0:
                words = unpack(payload)
                yield user, Change({}, words[: len(words) // 2], words[len(words) // 2 :])
            elif kind != _END:
                raise ValueError("a frame cannot be read")
    except (ValueError, struct.error, DamageError) as error:
        why = error.why if isinstance(error, DamageError) else error
        raise SpamfilterError(f"{path} is damaged: {why}. Nothing was restored; use another backup") from error


def _unpacked_records(payload: bytes) -> Iterator[tuple[str, bytes]]:
    end = 0
    while end < len(payload):
        key_size, value_size = _RECORD.unpack_from(payload, end)
        start = end + _RECORD.size
        end = start + key_size + value_size
        if end > len(payload):
            raise ValueError("a record is cut short")
        yield payload[start : start + key_size].decode(), payload[start + key_size : end]
