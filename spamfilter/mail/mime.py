"""Walk a MIME tree into a flat list of parts. It never raises, and never decodes a part that holds no text.

Compiled; the C types are in mime.pxd.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from spamfilter.mail.decoding import decode_header, decode_transfer, parameters
from spamfilter.mail.headers import Header
from spamfilter.mail.identity import canonical, read_head
from spamfilter.mail.limits import MAX_DEPTH, MAX_HEADER_BYTES, MAX_MESSAGE_BYTES, MAX_PARTS, MAX_TEXT_BYTES

ENCLOSED_TYPES = ("message/rfc822", "message/global")
_CONTENT_TYPE = re.compile(r"""[\s"']*+([\w.+-]{1,40}/[\w.+-]{1,100})""", re.ASCII)
_DELIMITER_END = re.compile(rb"(--)?[ \t]*+(?:\n|\Z)")
_MAX_NEAR_DELIMITERS = 50 * MAX_PARTS
_LONGEST_LINE = 1000
_LEAST_HEADER_ROOM = 4096
_WORST_EXPANSION = 3  # quoted-printable spends three bytes on one


class Part(NamedTuple):
    content_type: str
    options: Mapping[str, str]  # the parameters of Content-Type and Content-Disposition
    encoding: str
    headers: list[Header]
    content: bytes  # the transfer-decoded body of a text part, else empty

    def filename(self, charset: str) -> str:
        name = self.options.get("filename") or self.options.get("name")
        return decode_header(name, charset) if name else ""


class Walk:
    """One message's parts in reading order, the message itself first."""

    def __init__(self, raw: bytes) -> None:
        self.parts: list[Part] = []
        self.truncated = len(raw) > MAX_MESSAGE_BYTES
        self._enclosed: list[tuple[bytes, int, int, str]] = []
        self._header_room = MAX_HEADER_BYTES
        self._text_room = MAX_TEXT_BYTES
        self._decoding_room = MAX_MESSAGE_BYTES
        self._near_delimiters = 0
        raw = canonical(raw)
        self._visit(raw, 0, len(raw), 0, "text/plain", outermost=True)

    def attached_messages(self) -> list[bytes]:
        """Return the messages forwarded inside this one, but not those inside them."""
        return [decode_transfer(raw[start:end], encoding) for raw, start, end, encoding in self._enclosed]

    def _visit(self, raw: bytes, start: int, end: int, depth: int, default_type: str, outermost: bool) -> None:
        if depth > MAX_DEPTH or len(self.parts) >= MAX_PARTS:
            self.truncated = True
            return
        headers, body = read_head(raw, start, end, self._header_room)
        # Headers cut at the limit end at their last whole line, a little short of it.
        self.truncated |= body - start > self._header_room - _LONGEST_LINE
        part = _describe(headers, default_type)
        if self._header_room == _LEAST_HEADER_ROOM:  # past the limit, headers are read only to find the text
            part = part._replace(headers=[])
            self.truncated = True
        self._header_room = max(self._header_room - (body - start), _LEAST_HEADER_ROOM)
        kind = part.content_type
        if kind.startswith("multipart/"):
            if spans := list(self._spans(raw, body, end, part.options.get("boundary", ""))):
                self.parts.append(part)
                inner_type = ENCLOSED_TYPES[0] if kind == "multipart/digest" else "text/plain"
                for span_start, span_end in spans:
                    self._visit(raw, span_start, span_end, depth + 1, inner_type, outermost)
            else:
                self._read_text(part, raw, body, end)
        elif kind in ENCLOSED_TYPES or part.filename("utf-8").lower().endswith(".eml"):
            self._read_enclosed(part._replace(content_type=ENCLOSED_TYPES[0]), raw, body, end, depth, outermost)
        elif kind.startswith(("text/", "message/")):
            self._read_text(part, raw, body, end)
        else:
            self.parts.append(part)

    def _read_enclosed(self, part: Part, raw: bytes, start: int, end: int, depth: int, outermost: bool) -> None:
        self.parts.append(part)
        if outermost:
            self._enclosed.append((raw, start, end, part.encoding))
        if "base64" in part.encoding or "quoted-printable" in part.encoding:
            self._decoding_room -= end - start
            if self._decoding_room < 0:
                self.truncated = True
                return
            raw = canonical(decode_transfer(raw[start:end], part.encoding))
            start, end = 0, len(raw)
        self._visit(raw, start, end, depth + 1, "text/plain", outermost=False)

    def _read_text(self, part: Part, raw: bytes, start: int, end: int) -> None:
        stop = min(end, start + _WORST_EXPANSION * self._text_room)
        content = decode_transfer(raw[start:stop], part.encoding)
        self.truncated |= stop < end or len(content) > self._text_room
        content = content[: self._text_room]
        self._text_room -= max(len(content), (stop - start) // _WORST_EXPANSION)
        self.parts.append(Part(part.content_type, part.options, part.encoding, part.headers, content))

    def _spans(self, raw: bytes, start: int, end: int, boundary: str) -> Iterator[tuple[int, int]]:
        """Yield where each part of a multipart lies. The closing delimiter may be missing."""
        delimiter = b"\n--" + boundary.rstrip().encode("latin-1")
        opened = None
        at = max(start - 1, 0)
        while boundary and (found := raw.find(delimiter, at, end)) >= 0:
            at = found + len(delimiter)
            self._near_delimiters += 1
            if self._near_delimiters > _MAX_NEAR_DELIMITERS:
                self.truncated = True
                break
            if not (line := _DELIMITER_END.match(raw, at, end)):
                continue
            if opened is not None:
                yield opened, max(found, opened)
            if line[1]:
                return
            opened = line.end()
        if opened is not None:
            yield opened, end


def _describe(headers: list[Header], default_type: str) -> Part:
    declared = disposition = encoding = ""
    for name, value in headers:
        if name == "content-type":
            declared = declared or value
        elif name == "content-disposition":
            disposition = disposition or value
        elif name == "content-transfer-encoding":
            encoding = encoding or value[:40].lower()
    kind, options = (_usual_type if len(declared) < 60 else _read_type)(declared)
    if "=" in disposition:
        options = parameters(disposition) | options
    return Part(kind or default_type, options, encoding, headers, b"")


def _read_type(declared: str) -> tuple[str, dict[str, str]]:
    kind = _CONTENT_TYPE.match(declared)
    return kind[1].lower() if kind else "", parameters(declared)


_usual_type = lru_cache(maxsize=256)(_read_type)  # most parts have one of a few short values
