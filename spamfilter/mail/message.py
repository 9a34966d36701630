"""A message as its reader sees it: decoded headers, text, links and attachments. Compiled."""

import re
from typing import NamedTuple

from spamfilter.mail.decoding import decode_header, decode_text, find_charset
from spamfilter.mail.headers import Header
from spamfilter.mail.html import Page
from spamfilter.mail.identity import own_headers
from spamfilter.mail.limits import MAX_TEXT_BYTES
from spamfilter.mail.mime import ENCLOSED_TYPES, Part, Walk

_META_CHARSET = re.compile(rb"""<meta\s[^<>]{0,200}?charset\s*+=[\s"']*+([\w.:-]+)""", re.IGNORECASE)
_SOFT_BREAK = r" (?<!\n-- )\n>* ?"


class Message(NamedTuple):
    headers: list[Header]  # without those that filters and stores add
    first: dict[str, str]  # the first value of each header
    text: str
    pages: list[Page]
    parts: list[Part]
    charset: str  # that of raw bytes in headers
    truncated: bool


def read_message(raw: bytes, default_charset: str = "utf-8") -> Message:
    """Read any bytes as mail. It never raises."""
    walk = Walk(raw)
    labels = [_label(part) for part in walk.parts]
    charset = _header_charset(walk.parts, labels) or default_charset
    texts, pages = [], []
    enclosed = False
    for part, label in zip(walk.parts, labels, strict=True):
        if enclosed:  # a client shows the subject of a forwarded message above its text
            texts.append(decode_header(dict(part.headers).get("subject", ""), charset))
        enclosed = part.content_type in ENCLOSED_TYPES
        if not part.content:
            continue
        text = decode_text(part.content, label, default_charset)
        if part.content_type == "text/html":
            pages.append(Page(text))
            text = pages[-1].text
        elif part.options.get("delsp", "").lower() == "yes":
            text = re.sub(_SOFT_BREAK, "", text.replace("\r\n", "\n"))
        texts.append(text)
    headers = [_decoded(header, charset) for header in own_headers(walk.parts[0].headers)]
    return Message(headers, dict(reversed(headers)), "\n\n".join(texts), pages, walk.parts, charset, walk.truncated)


def read_text(text: str) -> Message:
    """Wrap plain text that is not mail."""
    return Message([], {}, text[:MAX_TEXT_BYTES], [], [], "utf-8", len(text) > MAX_TEXT_BYTES)


def _label(part: Part) -> str:
    label = part.options.get("charset", "")
    if part.content_type == "text/html" and not find_charset(label):
        meta = _META_CHARSET.search(part.content, 0, 8192)
        # A tag that could be read as ASCII is wrong to say UTF-16.
        if meta and not meta[1].lower().startswith((b"utf-16", b"unicode")):
            return meta[1].decode()
    return label


def _header_charset(parts: list[Part], labels: list[str]) -> str:
    """Raw bytes in headers are taken to be in the charset of the first text."""
    for part, label in zip(parts, labels, strict=True):
        if part.content:
            declared = find_charset(label)
            return label if declared and not declared.name.startswith("utf-16") else ""
    return ""


def _decoded(header: Header, charset: str) -> Header:
    name, value = header
    plain = value.isascii() and "\x1b" not in value and ("?" not in value or "=?" not in value)
    return header if plain else (name, decode_header(value, charset))
