"""Find the messages in files, folders and pipes, in constant memory."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import chain, count
from typing import NamedTuple

from spamfilter.errors import SourceError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.mail.mbox import Splitter, is_mbox

STDIN = "-"
_CHUNK_BYTES = 1 << 19
_COMPRESSED = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_NOT_MAIL = (
    ((b"\xff\xfe", b"\xfe\xff"), "UTF-16 text; save it as UTF-8 or export the original message"),
    ((b"\x1f\x8b", b"\xfd7zXZ", b"BZh91AY"), "compressed; unpack it, or name it .gz, .bz2 or .xz"),
    ((b"PK\x03\x04",), "a zip archive; unpack it first"),
    ((b"!BDN", b"\xd0\xcf\x11\xe0"), "an Outlook file; export the mail as mbox or .eml"),
    ((b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"SQLite format"), "not mail"),
)
_BERKELEY_DB = b"\x62\x31\x05\x00", b"\x00\x05\x31\x62"
_WORDLIST_DUMP = re.compile(rb"(?:\S++ \d++ \d++ \d{8}\r?\n){3}")
_EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n(?=[\w-]+:|From )")
_HEADER_LINE = rb"(?:\xef\xbb\xbf)?\s*(?:.*\n){0,2}?[A-Za-z][\w.-]*:(?!//)"


class Mail(NamedTuple):
    source: str  # the file that it came from
    index: int  # type: ignore[assignment]  # its place among all the messages read, from 1
    raw: bytes


class Reader:
    """Reads sources as batches: the messages that are complete without waiting for more input."""

    def __init__(
        self,
        warn: Callable[[str], object] = lambda _: None,
        advance: Callable[[int], object] = lambda _: None,
        avoid: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._warn = warn  # told of each file that is passed over
        self._advance = advance  # told how many messages were read
        self._avoid = avoid  # asked about each name within a folder
        self._numbers = count(1)

    def batches(self, sources: Iterable[str]) -> Iterator[list[Mail]]:
        sources = list(sources) or [STDIN]
        for source in sources:
            if source != STDIN and not os.path.exists(source):
                raise SourceError(f"{source}: no such file or folder")
        for source in sources:
            for batch in self._folder(source) if source != STDIN and os.path.isdir(source) else self._file(source):
                yield batch
                self._advance(len(batch))

    def messages(self, sources: Iterable[str]) -> Iterator[Mail]:
        return chain.from_iterable(self.batches(sources))

    def _file(self, path: str, single: bool = False, must_look_like_mail: bool = False) -> Iterator[list[Mail]]:
        for raws in _split(path, single or path.lower().endswith(".eml"), must_look_like_mail):
            if raws:
                yield [Mail(path, next(self._numbers), raw) for raw in raws]

    def _folder(self, folder: str) -> Iterator[list[Mail]]:
        batch: list[Mail] = []
        size, found = 0, False
        for path, in_maildir in self._list(folder):
            try:
                for mails in self._file(path, single=in_maildir, must_look_like_mail=not in_maildir):
                    batch += mails
                    size, found = size + sum(len(mail.raw) for mail in mails), True
                    if size >= _CHUNK_BYTES:
                        yield batch
                        batch, size = [], 0
            except SourceError as error:
                self._warn(f"skipped {error}")
        if not found:
            raise SourceError(f"{folder}: no mail in this folder")
        if batch:
            yield batch

    def _list(self, folder: str, in_maildir: bool = False) -> Iterator[tuple[str, bool]]:
        """List files in natural order. Of a Maildir only cur and new count: its subfolders hold other mail."""
        try:
            with os.scandir(folder) as listing:
                entries = sorted((entry for entry in listing if not entry.name.startswith(".")), key=_natural_order)
        except OSError as error:
            self._warn(f"skipped {folder}: {error.strerror}")
            return
        boxes = {entry.name: entry.path for entry in entries if entry.name in ("cur", "new", "tmp") and entry.is_dir()}
        if "cur" in boxes or len(boxes) > 1:
            for name in sorted(boxes.keys() - {"tmp"}):
                yield from self._list(boxes[name], in_maildir=True)
            return
        for entry in entries:
            if not in_maildir and self._avoid(entry.name):
                self._warn(f"skipped {entry.path}: by its name it holds other mail; give it as a SOURCE to read it")
            elif entry.is_dir(follow_symlinks=False):
                yield from self._list(entry.path)
            elif entry.is_file():
                yield entry.path, in_maildir


def read_single(path: str) -> bytes:
    """Read a file that holds one message, whatever `From ` lines are in it."""
    return b"".join(chain.from_iterable(_split(path, single=True, must_look_like_mail=False)))


def _natural_order(entry: os.DirEntry[str]) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name)


def _split(path: str, single: bool, must_look_like_mail: bool) -> Iterator[list[bytes]]:
    chunks = _chunks(path)
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) > 4096 or start.lstrip().count(b"\n") >= 2:
            break
    if not start.strip():
        return
    _refuse_other_files(path, start, must_look_like_mail)
    if is_mbox(start) and not single:
        splitter = Splitter()
        yield from map(splitter.feed, chain([start], chunks))
        yield splitter.close()
        return
    message = bytearray(start)
    for chunk in chunks:
        if len(message) <= MAX_MESSAGE_BYTES:
            message += chunk
    if emlx := _EMLX_LENGTH.match(start):
        # The count is wrong once line ends have been converted, so the property list's own start comes first.
        plist = message.rfind(b"<?xml") if message.rstrip().endswith(b"</plist>") else -1
        message = message[emlx.end() : plist if plist >= 0 else emlx.end() + int(emlx[1])]
    yield [bytes(message)]


def _refuse_other_files(path: str, start: bytes, must_look_like_mail: bool) -> None:
    name = "standard input" if path == STDIN else path
    for marks, what in _NOT_MAIL:
        if start.startswith(marks):
            raise SourceError(f"{name}: this is {what}")
    if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
        raise SourceError(f"{name}: this is a tar archive; unpack it first")
    if start[12:16] in _BERKELEY_DB or _WORDLIST_DUMP.match(start, 0, 1000):
        raise SourceError(f"{name}: this looks like a bogofilter wordlist, which cannot be imported; learn from mail")
    if is_mbox(start) and b"\r" in start and b"\n" not in start:
        raise SourceError(f"{name}: its lines end in CR alone; convert it with `tr '\\r' '\\n'`")
    if must_look_like_mail and not (is_mbox(start) or re.match(_HEADER_LINE, start[:4096])):
        raise SourceError(f"{name}: it does not begin like mail")


def _chunks(path: str) -> Iterator[bytes]:
    """Yield bytes as soon as they are there."""
    try:
        with _open(path) as file:
            while chunk := file.read1(_CHUNK_BYTES):
                yield chunk
    except Exception as error:  # each decompressor has errors of its own
        raise SourceError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _open(path: str) -> io.BufferedIOBase:
    if path == STDIN:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if module := _COMPRESSED.get(os.path.splitext(path)[1].lower()):
        file: io.BufferedIOBase = import_module(module).open(path, "rb")
        return file
    return open(path, "rb")
