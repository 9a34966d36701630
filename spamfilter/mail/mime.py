"""Walk a MIME tree into a list of parts. It never raises, and decodes a part that holds no text only when asked.

Compiled; the C types are in mime.pxd.
"""

import re

from spamfilter._primitives.memo import Memo
from spamfilter.mail.decoding import decode_header, decode_transfer, parameters
from spamfilter.mail.headers import Header, read_head
from spamfilter.mail.identity import canonical
from spamfilter.mail.limits import MAX_DEPTH, MAX_HEADER_BYTES, MAX_MESSAGE_BYTES, MAX_PARTS, MAX_SOURCE_BYTES

ENCLOSED = "message/rfc822"
_CONTENT_TYPE = re.compile(r"""[\s"']*+([\w.+-]{1,40})\s*+/\s*+([\w.+-]{1,100})""", re.ASCII)
_DELIMITER_END = re.compile(rb"(--)?[ \t]*+(?:\n|\Z)")
_MAX_NEAR_DELIMITERS = 50 * MAX_PARTS
_LONGEST_LINE = 1000
_LEAST_HEADER_ROOM = 4096
_WORST_EXPANSION = 3  # quoted-printable spends three bytes on one


class Part:
    def __init__(self, headers: list[Header], raw: bytes, body: int, end: int, default_type: str) -> None:
        self.headers = headers
        self.body = body  # where it begins
        self.children: list[Part] = []
        self._raw, self._end = raw, end
        self.content = b""  # the transfer-decoded body, if it is text
        self._describe(default_type)

    def _describe(self, default_type: str) -> None:
        declared = disposition = encoding = ""
        for name, value in self.headers:
            if not name.startswith("content-"):
                continue
            if name == "content-type":
                declared = declared or value
            elif name == "content-disposition":
                disposition = disposition or value
            elif name == "content-transfer-encoding":
                encoding = encoding or value[:40].lower()
        kind, options = _USUAL_TYPES.get(declared) if len(declared) < 100 else _read_type(declared)
        self.content_type: str = kind or default_type
        # The parameters of Content-Type and Content-Disposition. Parts share them, so never change them.
        self.options: dict[str, str] = parameters(disposition) | options if "=" in disposition else options
        self.encoding = encoding

    def filename(self, charset: str) -> str:
        name = self.options.get("filename") or self.options.get("name")
        return decode_header(name, charset) if name else ""

    def decoded(self, most: int = MAX_MESSAGE_BYTES) -> bytes:
        """Undo the transfer encoding of the body's first bytes."""
        return decode_transfer(self._raw[self.body : min(self._end, self.body + most)], self.encoding)


class Walk:
    """One message's parts in reading order, the message itself first."""

    def __init__(self, raw: bytes) -> None:
        self.parts: list[Part] = []
        self.truncated = len(raw) > MAX_MESSAGE_BYTES
        self._enclosed: list[Part] = []
        self._header_room = MAX_HEADER_BYTES
        self._text_room = MAX_SOURCE_BYTES
        self._decoding_room = MAX_MESSAGE_BYTES
        self._near_delimiters = 0
        self.raw = canonical(raw)
        self._visit(self.raw, 0, len(self.raw), 0, None, True)

    def attached_messages(self) -> list[bytes]:
        """Return the messages forwarded inside this one, but not those inside them."""
        return [part.decoded() for part in self._enclosed]

    def _visit(self, raw: bytes, start: int, end: int, depth: int, parent: Part | None, outermost: bool) -> None:
        if depth > MAX_DEPTH or len(self.parts) >= MAX_PARTS:
            self.truncated = True
            return
        headers, body = read_head(raw, start, end, self._header_room)
        # Headers cut at the limit end at their last whole line, a little short of it.
        self.truncated |= body - start > self._header_room - _LONGEST_LINE
        in_digest = parent is not None and parent.content_type == "multipart/digest"
        part = Part(headers, raw, body, end, ENCLOSED if in_digest else "text/plain")
        if self._header_room == _LEAST_HEADER_ROOM:  # past the limit, headers are read only to find the text
            part.headers = []
            self.truncated = True
        self._header_room = max(self._header_room - (body - start), _LEAST_HEADER_ROOM)
        self.parts.append(part)
        if parent is not None:
            parent.children.append(part)
        kind = part.content_type
        if kind.startswith("multipart/"):
            spans = self._spans(raw, body, end, part.options.get("boundary", ""))
            for span_start, span_end in spans:
                self._visit(raw, span_start, span_end, depth + 1, part, outermost)
            if not spans:
                self._read_text(part, raw, body, end)
        elif kind in (ENCLOSED, "message/global") or _is_saved_mail(part):
            self._read_enclosed(part, raw, body, end, depth, outermost)
        elif kind.startswith(("text/", "message/")):
            self._read_text(part, raw, body, end)

    def _read_enclosed(self, part: Part, raw: bytes, start: int, end: int, depth: int, outermost: bool) -> None:
        part.content_type = ENCLOSED
        if outermost:
            self._enclosed.append(part)
        if "base64" in part.encoding or "quoted-printable" in part.encoding:
            self._decoding_room -= end - start
            if self._decoding_room < 0:
                self.truncated = True
                return
            raw = canonical(part.decoded())
            start, end = 0, len(raw)
        self._visit(raw, start, end, depth + 1, part, False)

    def _read_text(self, part: Part, raw: bytes, start: int, end: int) -> None:
        stop = min(end, start + _WORST_EXPANSION * self._text_room)
        content = decode_transfer(raw[start:stop], part.encoding)
        self.truncated |= stop < end or len(content) > self._text_room
        part.content = content[: self._text_room] if len(content) > self._text_room else content
        self._text_room -= max(len(part.content), (stop - start) // _WORST_EXPANSION)

    def _spans(self, raw: bytes, start: int, end: int, boundary: str) -> list[tuple[int, int]]:
        """List where each part of a multipart lies. The closing delimiter may be missing."""
        delimiter = b"\n--" + boundary.rstrip().encode("latin-1")
        spans, opened, at = [], -1, max(start - 1, 0)
        while boundary and (found := raw.find(delimiter, at, end)) >= 0:
            at = found + len(delimiter)
            self._near_delimiters += 1
            if self._near_delimiters > _MAX_NEAR_DELIMITERS:
                self.truncated = True
                break
            if not (line := _DELIMITER_END.match(raw, at, end)):
                continue
            if opened >= 0:
                spans.append((opened, max(found, opened)))
            if line[1]:
                return spans
            opened = line.end()
        return [*spans, (opened, end)] if opened >= 0 else spans


def _is_saved_mail(part: Part) -> bool:
    name = part.filename("utf-8")
    return bool(name) and name.lower().endswith(".eml")


def _read_type(declared: str) -> tuple[str, dict[str, str]]:
    kind = _CONTENT_TYPE.match(declared)
    return f"{kind[1]}/{kind[2]}".lower() if kind else "", parameters(declared)


_USUAL_TYPES = Memo(_read_type)  # most parts have one of a few short values
