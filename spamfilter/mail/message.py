"""A message as its reader sees it: decoded headers, text, links and attachments. Compiled."""

import re

from spamfilter.mail.decoding import decode_header, decode_text, find_charset
from spamfilter.mail.headers import Header, is_plain
from spamfilter.mail.html import Page
from spamfilter.mail.identity import identity_of, own_headers, text_identity
from spamfilter.mail.limits import MAX_TEXT_BYTES
from spamfilter.mail.mime import ENCLOSED, Part, Walk

_META_CHARSET = re.compile(rb"""<meta\s[^<>]{0,200}?charset\s*+=[\s"']*+([\w.:-]+)""", re.IGNORECASE)
_SOFT_BREAK = r" (?<!\n-- )\n>* ?"


class Message:
    """Any bytes are read as mail, and a string as plain text. It never raises."""

    def __init__(self, content: bytes | str, default_charset: str = "utf-8") -> None:
        self.headers: list[Header] = []  # without those that filters and stores add
        self.first: dict[str, str] = {}  # the first value of each header
        self.parts: list[Part] = []
        self.pages: list[Page] = []
        self.charset = default_charset  # that of raw bytes in headers
        self._source: Walk | str
        if isinstance(content, str):
            self._source, self.text, self.truncated = content, content[:MAX_TEXT_BYTES], len(content) > MAX_TEXT_BYTES
        else:
            walk = Walk(content)
            self._source, self.parts, self.truncated = walk, walk.parts, walk.truncated
            self._read_texts(default_charset)
            self._read_headers(walk.raw, walk.parts[0])

    def identity(self) -> str:
        """Return what `identity` or `text_identity` would, without reading the message again."""
        if isinstance(self._source, str):
            return text_identity(self._source)
        return identity_of(self._undecoded, self._source.raw[self.parts[0].body :])

    def _read_texts(self, default_charset: str) -> None:
        labels = [_label(part) for part in self.parts if part.content]
        if labels:  # raw bytes in headers are taken to be in the charset of the first text
            self.charset = _header_charset(labels[0]) or default_charset
        texts, enclosed = [], False
        for part in self.parts:
            if enclosed:  # a client shows the subject of a forwarded message above its text
                texts.append(decode_header(dict(part.headers).get("subject", ""), self.charset))
            enclosed = part.content_type == ENCLOSED
            if part.content:
                texts.append(self._shown(part, decode_text(part.content, labels.pop(0), default_charset)))
        self.text = "\n\n".join(texts)

    def _shown(self, part: Part, text: str) -> str:
        if part.content_type == "text/html":
            page = Page(text)
            self.pages.append(page)
            return page.text
        if "delsp" in part.options and part.options["delsp"].lower() == "yes":
            return re.sub(_SOFT_BREAK, "", text.replace("\r\n", "\n"))
        return text

    def _read_headers(self, raw: bytes, whole: Part) -> None:
        self.headers = self._undecoded = own_headers(whole.headers)
        if not is_plain(raw, whole.body):
            self.headers = [_decoded(header, self.charset) for header in self.headers]
        for name, value in self.headers:
            self.first.setdefault(name, value)


def _label(part: Part) -> str:
    label = part.options.get("charset", "")
    if part.content_type == "text/html" and not find_charset(label):
        meta = _META_CHARSET.search(part.content, 0, 8192)
        # A tag that could be read as ASCII is wrong to say UTF-16.
        if meta and not meta[1].lower().startswith((b"utf-16", b"unicode")):
            return meta[1].decode()
    return label


def _header_charset(label: str) -> str:
    declared = find_charset(label)
    return label if declared and not declared.name.startswith("utf-16") else ""


def _decoded(header: Header, charset: str) -> Header:
    name, value = header
    plain = value.isascii() and "\x1b" not in value and ("?" not in value or "=?" not in value)
    return header if plain else (name, decode_header(value, charset))
