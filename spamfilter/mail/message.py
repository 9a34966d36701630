"""A message as its reader sees it: decoded headers, and content. Compiled; the C types are in message.pxd."""

import re
import zlib

from spamfilter.mail.addresses import is_from_outside, message_ids
from spamfilter.mail.budget import Budget
from spamfilter.mail.content import Content, charset_label
from spamfilter.mail.decoding import decode_header, find_charset
from spamfilter.mail.headers import Header, is_plain
from spamfilter.mail.identity import identity_of, own_headers, text_identity
from spamfilter.mail.limits import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES
from spamfilter.mail.mime import Part, Walk

_QUOTED_ID = r"(?im)^[> \t]*+(?:Original-)?Message-ID:\s*+(<[^<>]{1,998}+>)"
_BOUNCE_PARTS, _BOUNCE_BYTES = 10, 1 << 16  # that are searched for the returned message's headers


class Message:
    """Any bytes are read as mail, and a string as plain text. It never raises."""

    def __init__(
        self, source: bytes | str, default_charset: str = "utf-8", budget: Budget | None = None, whole: bool = True
    ) -> None:
        """Read a message. With `whole` off, read only its headers, which is enough for its digest and alias."""
        self.budget = budget or Budget()
        self.headers: list[Header] = []  # without those that filters and stores add
        self.undecoded_headers: list[Header] = []
        # What says who sent it: the undecoded headers, and all before the first blank line as it was written. That is
        # longer than the limit if some was not read.
        self.arrival_headers: list[Header] = []
        self.head = b""
        self.first: dict[str, str] = {}  # the first value of each header
        self.charset = default_charset  # that of raw bytes in headers
        self.was_wrapped = False  # in another filter's report
        self.content = Content(default_charset, self.budget)
        self.budget.spend(min(len(source), MAX_MESSAGE_BYTES))  # it is held in any case
        self._source = source if isinstance(source, str) else Walk(source, self.budget)
        self.parts: list[Part] = [] if isinstance(self._source, str) else self._source.parts
        with self.budget.boundary:
            if isinstance(self._source, str):
                self.content.add_text(self._source)
            else:
                self._read(self._source, whole)
        self.text = self.content.text()

    def identity(self) -> str:
        """Return what `identity` or `text_identity` would, without reading the message again."""
        if isinstance(self._source, str):
            return text_identity(self._source)
        return identity_of(self.undecoded_headers, self._source.raw[self.parts[0].body :])

    def alias(self) -> str:
        """Return a name that stays the same while mail servers add headers, or "" if no header tells it apart.

        It is no secure digest. But to match another message's, one must know its body.
        """
        naming = "message-id" if "message-id" in self.first else "date"
        if isinstance(self._source, str) or (naming not in self.first and "from" not in self.first):
            return ""
        named = "".join([self.first.get(name, "") for name in (naming, "from", "subject")])
        head, body = "".join(named.split()).encode(errors="replace"), memoryview(self._source.raw)[self.parts[0].body :]
        return f"{zlib.crc32(head):08x}{zlib.crc32(body):08x}"

    def is_bounce(self) -> bool:
        """Say whether it presents itself as a mail server's report on another message."""
        if self.first.get("return-path") == "<>" or (self.parts and self.parts[0].content_type == "multipart/report"):
            return True
        sender = self.first.get("from", "").lower()
        return "mailer-daemon" in sender or "postmaster" in sender or "x-failed-recipients" in self.first

    def returned_ids(self) -> list[str]:
        """List the Message-IDs of the mail that it attaches, or whose headers it quotes."""
        headers = [header for part in self.parts[1:_BOUNCE_PARTS] for header in part.headers]
        for part in self.parts[:_BOUNCE_PARTS]:
            quoted = re.findall(_QUOTED_ID, part.content[:_BOUNCE_BYTES].decode("latin-1"))
            headers += [("message-id", each) for each in quoted]
        return message_ids(headers, ("message-id",))

    def _read(self, walk: Walk, whole: bool) -> None:
        outer = walk
        with self.budget.boundary:
            if len(walk.parts) > 2 and (original := _original_in(walk)):
                walk, self.was_wrapped = Walk(original, self.budget), True
        self._source, self.parts = walk, walk.parts
        self.headers = self.undecoded_headers = self.arrival_headers = own_headers(walk.parts[0].headers)
        arrived = walk
        if self.was_wrapped and _is_checked(outer):  # then the server has seen the wrapper's From, and not the other
            arrived, self.arrival_headers = outer, own_headers(outer.parts[0].headers)
        blank = arrived.raw.find(b"\n\n", max(arrived.parts[0].body - 2, 0), MAX_HEADER_BYTES)
        self.head = arrived.raw[: MAX_HEADER_BYTES + 1 if blank < 0 else blank]
        with self.budget.boundary:
            self._decode_headers(walk)
        for name, value in self.headers:
            self.first.setdefault(name, value)
        if whole:
            self.content.add_mail(walk, self.charset)

    def _decode_headers(self, walk: Walk) -> None:
        for part in walk.parts:
            if part.content:  # raw bytes in headers are taken to be in the charset of the first text
                self.charset = _header_charset(charset_label(part)) or self.charset
                break
        if not is_plain(walk.raw, walk.parts[0].body):
            self.headers = [_decoded(header, self.charset) for header in self.headers]


def _original_in(walk: Walk) -> bytes:
    """Return the mail that SpamAssassin's `report_safe` has wrapped in a report, or nothing if this is no wrapper.

    A sender could put spam in the report and something harmless in the original. So a wrapper counts only if it was
    made here: it has come over no network but ours.
    """
    whole = walk.parts[0]
    if len(whole.children) != 2 or whole.children[1].options.get("x-spam-type") != "original":
        return b""
    if any(name == "received" and is_from_outside(value) for name, value in whole.headers):
        return b""
    return whole.children[1].decoded()


def _is_checked(wrapper: Walk) -> bool:
    """Say whether a server has checked the wrapper's own sender. To a milter, a forged wrapper shows no hop yet."""
    return any(name == "authentication-results" for name, _ in wrapper.parts[0].headers)


def _header_charset(label: str) -> str:
    declared = find_charset(label)
    return label if declared and not declared.name.startswith("utf-16") else ""


def _decoded(header: Header, charset: str) -> Header:
    name, value = header
    plain = value.isascii() and "\x1b" not in value and ("?" not in value or "=?" not in value)
    return header if plain else (name, decode_header(value, charset))
