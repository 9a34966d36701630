"""The spamd protocol: one request and one reply on each connection.

- Without a Content-length, the message ends when the client stops sending (Haraka).
- Before version 1.3 a reply has no Content-length, which Exim cannot parse. But at 1.2 one that holds the message has
  that and no `Spam:` line, as hMailServer expects. Points have exactly one decimal.
- Only a successful reply has a `Spam:` line, since spamc does not look at the status.
"""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from spamfilter.counts import HAM, SPAM, Label
from spamfilter.mail.stamp import REQUIRED, Stamp, head_for_spamc, stamped
from spamfilter.server.service import Forbidden, Service, TryLater, log
from spamfilter.server.session import CHUNK_BYTES, ProtocolError, Session, Spool

MAX_REQUEST_BYTES = 256 << 20  # the most that spamc sends; it applies before and after decompression
MAX_HEAD_BYTES = 64 << 10

_VERBS = frozenset("CHECK SYMBOLS REPORT REPORT_IFSPAM PROCESS HEADERS TELL PING SKIP".split())
_REQUEST_LINE = re.compile(rb"([A-Z_]{1,20}) SPAMC/(\d{1,3})\.(\d{1,3})\r?\n")
_LENGTH = re.compile(r"[0-9]{1,30}")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LABELS: dict[str, Label] = {"ham": HAM, "spam": SPAM}
_OK = "SPAMD/1.1 0 EX_OK"


class TooLarge(ProtocolError):
    def __init__(self) -> None:
        super().__init__(f"the message is larger than {MAX_REQUEST_BYTES >> 20} MiB")


_STATUSES = {TooLarge: os.EX_DATAERR, TryLater: os.EX_TEMPFAIL, Forbidden: os.EX_NOPERM}


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]  # by lower-case name

    def lists_local(self, header: str) -> bool:
        return "local" in self.headers.get(header, "").lower().replace(",", " ").split()


class _Body:
    """Collects a request's message, within the size limit."""

    def __init__(self, headers: dict[str, str], spool: Spool) -> None:
        length, compression = headers.get("content-length"), headers.get("compress", "").lower()
        if length is not None and not _LENGTH.fullmatch(length):
            raise ProtocolError("Content-length is not a number")
        if compression not in ("", "zlib"):
            raise ProtocolError("only zlib compression is supported")
        self._length = None if length is None else int(length)
        if (self._length or 0) > MAX_REQUEST_BYTES:
            raise TooLarge
        self._inflater = zlib.decompressobj() if compression else None
        self._spool, self._received = spool, 0

    def add(self, data: bytes, last: bool) -> bool:
        """Append data, and say whether the message is complete."""
        if self._length is not None:
            data = data[: self._length - self._received]
        self._received += len(data)
        for chunk in self._inflated(data):
            if max(self._spool.size + len(chunk), self._received) > MAX_REQUEST_BYTES:
                raise TooLarge
            self._spool.write(chunk)
        if not last and self._received != self._length:
            return False
        if self._length not in (None, self._received):
            raise ProtocolError("the message is shorter than its Content-length")
        if self._inflater and not self._inflater.eof:
            raise ProtocolError("the compressed message is cut short")
        return True

    def _inflated(self, data: bytes) -> Iterator[bytes]:
        if not self._inflater:
            yield data
            return
        try:
            while chunk := self._inflater.decompress(data, CHUNK_BYTES):
                yield chunk
                data = self._inflater.unconsumed_tail
        except zlib.error as error:
            raise ProtocolError("the message is not zlib data") from error
        if self._inflater.unused_data:
            raise ProtocolError("there is more after the compressed message")


class SpamdSession(Session):
    name = "spamd"
    idle_seconds = 30

    def __init__(self, service: Service) -> None:
        self._service = service
        self._head = b""
        self._begun: tuple[Request, _Body] | None = None
        self._message, self._reply = Spool(), Spool()

    def receive(self, data: bytes) -> Iterator[bytes]:
        self.busy = self.busy or bool(data)
        try:
            reply = self._advance(data) if self.busy else ()
        except (ProtocolError, Forbidden, TryLater) as error:
            if not isinstance(error, TryLater):
                log.warning("spamd refused: %s", error)
            reply = [_lines(f"SPAMD/1.0 {_STATUSES.get(type(error), os.EX_PROTOCOL)} {error}")]
        if reply is not None:
            self.finished = True
            yield from reply

    def close(self) -> None:
        self._message.close()
        self._reply.close()

    @staticmethod
    def farewell(reason: str) -> bytes:
        return _lines(f"SPAMD/1.0 {os.EX_TEMPFAIL} {reason}")

    def _advance(self, data: bytes) -> Iterable[bytes] | None:
        """Return the reply, or None while the request is incomplete."""
        last = not data
        if not self._begun:
            self._head += data
            if not (parsed := _parse_head(self._head, len(data))):
                return None
            request, data = parsed
            if request.verb in ("PING", "SKIP"):
                return [b"SPAMD/1.5 0 PONG\r\n"] if request.verb == "PING" else []
            self._begun = request, _Body(request.headers, self._message)
        request, body = self._begun
        if not body.add(data, last):
            return None
        return [self._tell(request)] if request.verb == "TELL" else self._judge(request)

    def _judge(self, request: Request) -> Iterable[bytes]:
        stamp = self._service.judge(self._message, [request.headers.get("user", "")], f"spamd {request.verb}")
        verdict = f"Spam: {stamp.is_spam} ; {stamp.points:.1f} / {REQUIRED}"
        if request.verb == "CHECK":
            return [_lines(_OK, verdict)]
        for piece in self._content(request, stamp):
            self._reply.write(piece)
        lines = [f"Content-length: {self._reply.size}", verdict]
        if request.version == (1, 2) and request.verb in ("PROCESS", "HEADERS"):
            del lines[1]
        elif request.version < (1, 3):
            del lines[0]
        chunks = self._reply.chunks()
        return chain([_lines(_OK, *lines) + next(chunks, b"")], chunks)

    def _content(self, request: Request, stamp: Stamp) -> Iterable[bytes]:
        if request.verb == "PROCESS":
            return stamped(self._message.chunks(), stamp.headers())
        if request.verb == "HEADERS":  # spamc adds all that follows the first blank line, even one before the headers
            return stamped(head_for_spamc(self._message.chunks()), stamp.headers())
        if request.verb == "SYMBOLS":
            return [stamp.symbols.encode(), b"\r\n" * (request.version < (1, 3))]
        return [_report(stamp)] if request.verb == "REPORT" or stamp.is_spam else []

    def _tell(self, request: Request) -> bytes:
        setting, removing = request.lists_local("set"), request.lists_local("remove")
        label = _LABELS.get(request.headers.get("message-class", "").lower())
        if setting == removing:
            raise ProtocolError("TELL needs one of Set: local and Remove: local")
        if setting and not label:
            raise ProtocolError("Message-class must be ham or spam")
        if not self._message.size:
            raise ProtocolError("the message is empty")
        user = request.headers.get("user", "")
        if self._service.tell(self._message, user, label if setting else None, "spamd TELL"):
            return _lines(_OK, "DidSet: local" if setting else "DidRemove: local")
        return _lines(_OK)


def _parse_head(head: bytes, fresh: int) -> tuple[Request, bytes] | None:
    """Return the request and what follows it, or None to wait. `fresh` bytes have just come; none means the end."""
    line = _REQUEST_LINE.match(head)
    if not line and fresh and len(head) < 64 and b"\n" not in head:
        return None
    if not line or (verb := line[1].decode()) not in _VERBS:
        raise ProtocolError("the request line is not understood")
    version = int(line[2]), int(line[3])
    if verb == "SKIP" or (verb == "PING" and (version < (1, 5) or not fresh)):  # these may end with no blank line
        return Request(verb, version, {}), b""
    if not (blank := _BLANK_LINE.search(head, max(len(head) - fresh - 2, 0), MAX_HEAD_BYTES)):
        if fresh and len(head) < MAX_HEAD_BYTES:
            return None
        raise ProtocolError(f"the request's headers do not end within {MAX_HEAD_BYTES >> 10} KiB")
    headers = {}
    for text in head[: blank.start()].decode(errors="surrogateescape").split("\n")[1:]:
        name, colon, value = text.partition(":")
        if not colon:
            raise ProtocolError("a header of the request has no colon")
        headers[name.strip().lower()] = value.strip()
    return Request(verb, version, headers), head[blank.end() :]


def _report(stamp: Stamp) -> bytes:
    """Return the body of a REPORT. It quotes no mail text, since Exim copies it into headers and replies."""
    if stamp.probability is None:
        return b"unscanned\n"
    return f"{stamp.verdict}, probability {stamp.probability:.6f}{', truncated' if stamp.truncated else ''}\n".encode()


def _lines(*lines: str) -> bytes:
    return "\r\n".join([*lines, "", ""]).encode()
