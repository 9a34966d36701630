"""Find the messages in files, folders, tables and pipes, in constant memory."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

from spamfilter.errors import SourceError
from spamfilter.mail import exports
from spamfilter.mail.files import STDIN, describe_source, opened
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.mail.mbox import Splitter, is_mbox
from spamfilter.mail.texts import Texts

_CHUNK_BYTES = 1 << 19
_BATCH_ROWS = 500
_NOT_MAIL = (
    ((b"CRYPTED\x03",), "encrypted by Dovecot's mail_crypt; read the mail over IMAP, with `sync`"),
    ((b"Dovecot-LZ4",), "compressed by Dovecot with LZ4; read the mail over IMAP, with `sync`"),
    ((b"\x28\xb5\x2f\xfd",), "compressed with zstd; unpack it, or read the mail over IMAP, with `sync`"),
    ((b"\xff\xfe", b"\xfe\xff"), "UTF-16 text; save it as UTF-8 or export the original message"),
    ((b"\x1f\x8b", b"\xfd7zXZ", b"BZh91AY"), "compressed; unpack it, or name it .gz, .bz2 or .xz"),
    ((b"PK\x03\x04",), "a zip archive; unpack it first"),
    ((b"7z\xbc\xaf", b"Rar!\x1a"), "a 7z or RAR archive; unpack it first"),
    ((b"!BDN", b"\xd0\xcf\x11\xe0"), "an Outlook file; export the mail as mbox or .eml"),
    ((b"\xcf\xad\x12\xfe", b"JMF6"), "an Outlook Express mailbox; export the mail as mbox or .eml"),
    ((b"\x20\x06\x79\x19",), "a mailbox of The Bat!; export the mail as mbox or .eml"),
    ((b"BABYL OPTIONS:", b"Babyl Options:"), "a Babyl mailbox; convert it to mbox with `M-x unrmail` in Emacs"),
    ((b"*mbx*", b":msg:"), "an mbx or mix mailbox of UW IMAP; read the mail over IMAP, with `sync`"),
    ((b"#! rnews ", b"MAIL FROM:<", b"HELO ", b"EHLO "), "a batch of news or of SMTP; split it into messages first"),
    ((b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"SQLite format"), "not mail"),
)
# Only Dovecot's index says which folder a message is in, and whether it has been deleted.
_DBOX = "Dovecot's dbox format; read the mail over IMAP, with `sync`, or copy it to a Maildir with `doveadm backup`"
_DBOX_START = rb"\d M[0-9a-f]+ C[0-9a-f]+\r?\n|\d [^\n]{1,100}\n\x01\x02"
_TENEX_START = rb"[ \d]?\d-[A-Za-z]{3}-\d{2,4} [^,\n]{8,20},\d+;[0-7]{12}\r?\n"
_PEGASUS_START = rb"(?s)[^\0\n]{1,85}\0.{42,126}(?<=\A.{127}\0)[\w-]++:"
_SEPARATOR = rb"\n\x01{4}\r?\n|\n\r?\nFrom \S++ .{20,40}\r?\n[\w-]++:"  # of messages, in MMDF or an mbox
_MMDF_MARK = b"\x01" * 4
_MMDF_TAIL = 16  # bytes at the end of a chunk, in which a mark may have begun
_DELETED_NAME = r"\A(?:,+\d|#\d+#?\Z)|[:;!]2,[A-Za-z]*T[A-Za-z]*\Z"  # in MH, and in a Maildir
_BERKELEY_DB = b"\x62\x31\x05\x00", b"\x00\x05\x31\x62"
_WORDLIST_DUMP = re.compile(rb"(?:\S++ \d++ \d++ \d{8}\r?\n){3}")
_EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n(?=[\w-]+:|From )")
_HEADER_LINE = rb"(?:\xef\xbb\xbf)?\s*(?:.*\n){0,2}?[A-Za-z][\w.-]*:(?!//)"


class Mail(NamedTuple):
    source: str  # the file that it came from
    index: int  # type: ignore[assignment]  # its place among all the messages read, from 1
    raw: bytes | str  # mail, or plain text
    id: str | None = None  # from a table


class Reader:
    """Reads sources as batches: the messages that are complete without waiting for more input."""

    def __init__(
        self,
        warn: Callable[[str], object] = lambda _: None,
        advance: Callable[[int], object] = lambda _: None,
        avoid: Callable[[str], bool] = lambda _: False,
        avoid_label: Callable[[str], bool] = lambda _: False,
        with_deleted: bool = False,
        remote: Callable[[str], Iterable[list[bytes]]] | None = None,
        texts: Texts | None = None,
        is_spam: bool | None = None,
    ) -> None:
        self._warn = warn  # told of each file that is passed over
        self._advance = advance  # told how many messages were read
        self._avoid = avoid  # asked about each name within a folder
        self._avoid_label = avoid_label  # asked about each Gmail label in an export
        self._with_deleted = with_deleted
        self._remote = remote  # reads a folder on an IMAP server
        self._texts = texts or Texts()
        self._is_spam = is_spam  # rows of a table that say otherwise are passed over
        self._numbers = count(1)

    def batches(self, sources: Iterable[str]) -> Iterator[list[Mail]]:
        sources = list(sources) or [STDIN]
        for source in sources:
            check_source(source)
        for source in sources:
            for batch in self._source(source):
                yield from [batch] if batch else ()
                self._advance(len(batch))

    def messages(self, sources: Iterable[str]) -> Iterator[Mail]:
        return chain.from_iterable(self.batches(sources))

    def _source(self, source: str) -> Iterator[list[Mail]]:
        is_folder = source != STDIN and os.path.isdir(source)
        if self._texts.table_kind(source) and not is_folder and not is_remote(source):
            return self._table(source)
        self._texts.refuse_unused(source)
        if self._texts.text:
            paths = (path for path, _ in self._list(source)) if is_folder else [source]
            return ([Mail(path, next(self._numbers), self._texts.whole(path))] for path in paths)
        if not is_remote(source):
            return self._folder(source) if is_folder else self._file(source)
        if not self._remote:
            raise SourceError("a folder on an IMAP server cannot be read here")
        return ([Mail(source, next(self._numbers), raw) for raw in raws] for raws in self._remote(source) if raws)

    def _table(self, path: str) -> Iterator[list[Mail]]:
        batch: list[Mail] = []
        size = skipped = 0
        try:
            for row in self._texts._replace(warn=self._warn).rows(path):
                if None not in (row.is_spam, self._is_spam) and row.is_spam != self._is_spam:
                    skipped += 1
                    continue
                batch.append(Mail(path, next(self._numbers), row.text, row.id))
                if path == STDIN or len(batch) == _BATCH_ROWS or (size := size + len(row.text)) >= _CHUNK_BYTES:
                    yield batch
                    batch, size = [], 0
        except SourceError:
            yield batch
            raise
        yield batch
        if skipped:
            other = "ham" if self._is_spam else "spam"
            self._warn(f"skipped {skipped:,} of the rows in {describe_source(path)}: they are labelled {other}")

    def _file(self, path: str, single: bool = False, must_look_like_mail: bool = False) -> Iterator[list[Mail]]:
        skipped: Counter[str] = Counter()
        first, found = b"", 0
        for raws in _split(path, single or path.lower().endswith(".eml"), must_look_like_mail, unpack=single):
            first, found = first or b"".join(raws[:1]), found + len(raws)
            reasons = ["" if single else self._reason_to_skip(raw) for raw in raws]
            skipped.update(filter(None, reasons))
            if kept := [raw for raw, reason in zip(raws, reasons, strict=True) if not reason]:
                yield [Mail(path, next(self._numbers), raw) for raw in kept]
        if skipped and found == 1 and not must_look_like_mail:  # a message given by itself is meant, wherever it lay
            yield [Mail(path, next(self._numbers), first)]
            return
        if found == 1 and not single and not path.lower().endswith(".eml") and _is_headless_mailbox(first):
            self._warn(f"read {describe_source(path)} as one message; if it is a mailbox, its first line is missing")
        for reason, number in skipped.items():
            self._warn(f"skipped {number:,} of {found:,} messages in {describe_source(path)}: {reason}")

    def _reason_to_skip(self, raw: bytes) -> str:
        if not (notes := exports.notes(raw)):
            return ""
        if not self._with_deleted and exports.is_deleted(notes):
            return "Thunderbird has them marked as deleted or moved"
        label = next(filter(self._avoid_label, exports.gmail_labels(notes)), "")
        return label and f"Gmail has them in {label}"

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
                entries = sorted(
                    (entry for entry in listing if not entry.name.startswith(".")),
                    key=lambda entry: _natural_order(entry.name),
                )
        except OSError as error:
            self._warn(f"skipped {folder}: {error.strerror}")
            return
        boxes = {entry.name: entry.path for entry in entries if entry.name in ("cur", "new", "tmp") and entry.is_dir()}
        if "cur" in boxes or len(boxes) > 1:
            files = (
                file for name in sorted(boxes.keys() - {"tmp"}) for file in self._list(boxes[name], in_maildir=True)
            )
            # Reading a message moves it to cur and changes its flags, which must not change its row.
            yield from sorted(files, key=lambda file: _natural_order(os.path.basename(file[0]).partition(":")[0]))
            return
        if not self._with_deleted and (deleted := {e.name for e in entries if _is_deleted(e)}):
            self._warn(f"skipped {len(deleted):,} of the messages in {folder}: they are marked as deleted")
            entries = [entry for entry in entries if entry.name not in deleted]
        is_apples = any(entry.name == "Messages" and entry.is_dir() for entry in entries)
        for entry in entries:
            if is_apples and entry.name == "Attachments":
                self._warn(f"skipped {entry.path}: Apple Mail keeps attached files there")
            elif entry.name == "dbox-Mails":
                self._warn(f"skipped {entry.path}: this is {_DBOX}")
            elif not in_maildir and self._avoid(entry.name):
                self._warn(f"skipped {entry.path}: by its name it holds other mail; give it as a SOURCE to read it")
            elif entry.is_dir(follow_symlinks=False):
                yield from self._list(entry.path)
            elif entry.is_file():
                yield entry.path, in_maildir


def is_remote(source: str) -> bool:
    return source.lower().startswith(("imap://", "imaps://"))


def check_source(source: str) -> None:
    if source != STDIN and not is_remote(source) and not os.path.exists(source):
        raise SourceError(f"{source}: no such file or folder")


def read_single(path: str) -> bytes:
    """Read a file that holds one message, whatever `From ` lines are in it."""
    return b"".join(chain.from_iterable(_split(path, single=True, must_look_like_mail=False, unpack=path != STDIN)))


def _is_headless_mailbox(raw: bytes) -> bool:
    return not is_mbox(raw) and bool(re.search(_SEPARATOR, raw[:_CHUNK_BYTES]))


def _is_deleted(entry: os.DirEntry[str]) -> bool:
    return bool(re.search(_DELETED_NAME, entry.name)) and entry.is_file()


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _split(path: str, single: bool, must_look_like_mail: bool, unpack: bool) -> Iterator[list[bytes]]:
    chunks = _chunks(path, unpack)
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) > 4096 or start.lstrip().count(b"\n") >= 2:
            break
    if not start.strip():
        return
    if (unmarked := start.lstrip(b"\xef\xbb\xbf \r\n")).startswith(_MMDF_MARK):
        if single:
            raise SourceError(f"{describe_source(path)}: this is an MMDF mailbox, where one message is expected")
        yield from _mmdf(chain([unmarked], chunks))
        return
    _refuse_other_files(path, start, must_look_like_mail)
    if is_mbox(start) and not single:
        yield from exports.rejoined(_pieces(start, chunks))
        return
    message = bytearray(start)
    for chunk in chunks:
        if len(message) <= MAX_MESSAGE_BYTES:
            message += chunk
        elif path != STDIN:  # a pipe is drained for its writer's sake, but a small file may unpack without end
            break
    if emlx := _EMLX_LENGTH.match(start):
        # The count is wrong once line ends have been converted, so the property list's own start comes first.
        plist = message.rfind(b"<?xml") if message.rstrip().endswith(b"</plist>") else -1
        message = message[emlx.end() : plist if plist >= 0 else emlx.end() + int(emlx[1])]
    whole = [bytes(message)]
    del message  # which may be large, and would live until the next message is asked for
    yield whole


def _pieces(start: bytes, chunks: Iterator[bytes]) -> Iterator[list[bytes]]:
    splitter = Splitter(start)
    yield from map(splitter.feed, chain([start], chunks))
    yield splitter.close()


def _mmdf(chunks: Iterator[bytes]) -> Iterator[list[bytes]]:
    """Split at the four Ctrl-A that stand around each message."""
    message, tail = bytearray(), b""
    for chunk in chain(chunks, [b"\n"]):
        *ended, rest = re.split(_MMDF_MARK + rb" {0,8}[\r\n]", tail + chunk)
        whole = []
        for piece in ended:
            whole.append(bytes(message + piece).lstrip())
            message.clear()
        message += rest[:-_MMDF_TAIL] if len(message) <= MAX_MESSAGE_BYTES else b""
        tail = rest[-_MMDF_TAIL:]
        yield list(filter(None, whole))
    yield [last] if (last := bytes(message + tail).strip()) else []


def _refuse_other_files(path: str, start: bytes, must_look_like_mail: bool) -> None:
    name = describe_source(path)
    for marks, what in _NOT_MAIL:
        if start.startswith(marks):
            raise SourceError(f"{name}: this is {what}")
    if start[:1].isdigit() and re.match(_DBOX_START, start):
        raise SourceError(f"{name}: this is {_DBOX}")
    if b"-" in start[1:3] and re.match(_TENEX_START, start):
        raise SourceError(f"{name}: this is a Tenex or MTX mailbox; read the mail over IMAP, with `sync`")
    if start[127:128] == b"\0" and re.match(_PEGASUS_START, start):
        raise SourceError(f"{name}: this is a mailbox of Pegasus Mail; export the mail as mbox")
    if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
        raise SourceError(f"{name}: this is a tar archive; unpack it first")
    if start[12:16] in _BERKELEY_DB or _WORDLIST_DUMP.match(start, 0, 1000):
        raise SourceError(f"{name}: this looks like a bogofilter wordlist, which cannot be imported; learn from mail")
    if is_mbox(start) and b"\r" in start and b"\n" not in start:
        raise SourceError(f"{name}: its lines end in CR alone; convert it with `tr '\\r' '\\n'`")
    if must_look_like_mail and not (is_mbox(start) or re.match(_HEADER_LINE, start[:4096])):
        raise SourceError(f"{name}: it does not begin like mail")


def _chunks(path: str, unpack: bool) -> Iterator[bytes]:
    """Yield bytes as soon as they are there. With `unpack`, a file is decompressed whatever its name."""
    with opened(path, unpack) as file:
        while chunk := file.read1(_CHUNK_BYTES):
            yield chunk
