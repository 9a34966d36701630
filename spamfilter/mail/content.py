"""Gather what a message's parts show: text, links and images. Compiled; the C types are in content.pxd."""

import re
from typing import Any

from spamfilter.mail.attachments.kinds import HTML, IMAGE, LINK, MAIL, NAMES, SNIFFED_BYTES, TEXT, image_size, kind_of
from spamfilter.mail.budget import Budget
from spamfilter.mail.decoding import decode_body, decode_header, find_charset
from spamfilter.mail.limits import MAX_ATTACHMENT_DEPTH, MAX_SOURCE_BYTES, MAX_TEXT
from spamfilter.mail.mime import ENCLOSED, Part, Walk
from spamfilter.mail.plain import is_borne_out, squeezed, without_armour, without_soft_breaks

_META_CHARSET = rb"""(?i)<(?:meta\s[^<>]{0,200}?charset|\?xml\s[^<>]{0,50}?encoding)\s*+=[\s"']*+([\w.:-]+)"""
_CAPTION = 40  # characters of text that mail may have and still be only an image
_MEASURED, _IMAGE_HEAD = 10, 1 << 18  # images, and the bytes of each that are searched for its size
_PER_REJOINED, _PER_COMPARED = 20, 10  # steps for a character of flowed text, and of HTML beside plain text


class Content:
    def __init__(self, default_charset: str, budget: Budget) -> None:
        self.links: list[tuple[str, str]] = []  # target, and the text shown for it
        self.archived: list[str] = []  # the names of the files in zip attachments
        self.hidden_words = 0
        self.plain_differs = False  # from the HTML that it is an alternative to
        self.only_image: tuple[int, int] | None = None  # its width and height, 0 if unknown, when there is no text
        self._budget = budget
        self._default_charset = self._header_charset = default_charset
        self._texts: list[str] = []
        self._images: list[tuple[int, int]] = []
        self._attached_images: list[Part] = []
        self._text_room, self._source_room = MAX_TEXT, MAX_SOURCE_BYTES

    def text(self) -> str:
        return "\n\n".join(self._texts)

    def add_text(self, text: str) -> None:
        text = without_armour(text) if "-----BEGIN PGP " in text else text
        if len(text) > self._text_room // 2:
            text = squeezed(text, self._text_room)
        self._budget.note_limit(len(text) > self._text_room)
        text = text[: self._text_room]
        self._text_room -= len(text)
        self._texts.append(text)

    def add_mail(self, walk: Walk, header_charset: str) -> None:
        self._walk, self._header_charset = walk, header_charset
        self._add_part(walk.parts[0], 0, None)
        if (self._images or self._attached_images) and _visible(self._texts, _CAPTION) < _CAPTION:
            self._images += [image_size(part.decoded(_IMAGE_HEAD)) for part in self._attached_images[:_MEASURED]]
            self.only_image = max(self._images, key=sum, default=(0, 0))

    def _add_part(self, part: Part, depth: int, set_aside: list[Part] | None) -> None:
        """`depth` counts the attachments around it. Given a list, texts go there and are not read."""
        with self._budget.boundary:
            if not part.children:
                self._add_leaf(part, depth, set_aside)
            elif set_aside is None and part.content_type == "multipart/alternative":
                self._add_alternatives(part.children, depth)
            else:
                self._add_children(part, depth, set_aside)

    def _add_children(self, part: Part, depth: int, set_aside: list[Part] | None) -> None:
        if set_aside is None and part.content_type == ENCLOSED:  # a client shows its subject above its text
            self.add_text(decode_header(dict(part.children[0].headers).get("subject", ""), self._header_charset))
        for child in part.children:
            self._add_part(child, depth, set_aside)

    def _add_alternatives(self, parts: list[Part], depth: int) -> None:
        """A client shows the last HTML. The others are read only if that shows nothing."""
        chosen, texts, images = None, len(self._texts), len(self._images)
        for part in parts:
            if _holds_html(part):
                chosen = part
        if chosen is not None:
            self._add_part(chosen, depth, None)
        shown = self._texts[texts:]
        is_paid = self._budget.spend(_PER_COMPARED * sum(map(len, shown)))
        others: list[Part] | None = [] if not is_paid or len(self._images) > images or _visible(shown, 1) else None
        for part in parts:
            if part is not chosen:
                self._add_part(part, depth, others)
        if others and others[0].content_type == "text/plain" and is_paid:
            self.plain_differs |= not is_borne_out(self._decoded(others[0]), " ".join(shown))

    def _add_leaf(self, part: Part, depth: int, set_aside: list[Part] | None) -> None:
        kind, name = TEXT if part.content else "", part.filename("utf-8")
        if part.content_type == "text/html":
            kind = HTML
        elif name or part.content_type != "text/plain":
            kind = (
                kind_of(part.content[:SNIFFED_BYTES] or part.decoded(2 * SNIFFED_BYTES), name, part.content_type)
                or kind
            )
        if kind == IMAGE:
            self._attached_images.append(part)
        elif kind in (TEXT, HTML) and set_aside is not None and not name:
            set_aside.append(part)
        elif kind == TEXT:
            text = self._decoded(part)
            if part.options.get("delsp", "").lower() == "yes" and self._budget.spare(_PER_REJOINED * len(text)):
                text = without_soft_breaks(text)
            self.add_text(text)
        elif kind == HTML:
            self._add_html(part.content or part.decoded(), part.options.get("charset", ""))
        elif kind:
            self._open(kind, part.content or part.decoded(), depth, part.options.get("charset", ""))

    def _decoded(self, part: Part) -> str:
        return decode_body(part.content, part.options.get("charset", ""), self._default_charset, self._budget)

    def _add_html(self, data: bytes, label: str) -> None:
        from spamfilter.mail.html.page import Page  # plain mail need not wait for it to be imported

        self._budget.note_limit(len(data) > self._source_room)
        data = data[: self._source_room]
        self._source_room -= len(data)
        source = decode_body(data, _html_label(data, label), self._default_charset, self._budget)
        page = Page(source, self._budget)
        self.add_text(page.text)
        self.links += page.links
        self._images += page.images
        self.hidden_words += page.hidden_words

    def _open(self, kind: str, data: bytes, depth: int, label: str = "") -> None:
        from spamfilter.mail.attachments.opener import open_attachment

        if depth >= MAX_ATTACHMENT_DEPTH:
            self._budget.note_limit()
            return
        charset = label if find_charset(label) else self._default_charset
        for what, value, note in open_attachment(kind, data, charset, self._budget):
            with self._budget.boundary:
                self._add_finding(what, value, note, depth + 1)

    def _add_finding(self, what: str, value: Any, note: str, depth: int) -> None:
        if what == TEXT:
            self.add_text(value)
        elif what == LINK:
            self.links.append((value, ""))
        elif what == NAMES:
            self.archived += value
        elif what == HTML:
            self._add_html(value, note)
        elif what == MAIL:
            for part in self._walk.unpacked(value):
                self._add_part(part, depth, None)
        elif (kind := kind_of(value[:SNIFFED_BYTES], note, "")) == HTML:
            self._add_html(value, "")
        elif kind and kind != IMAGE:
            self._open(kind, value, depth)


def charset_label(part: Part) -> str:
    label = part.options.get("charset", "")
    return _html_label(part.content, label) if part.content_type == "text/html" else label


def _html_label(data: bytes, label: str) -> str:
    if not find_charset(label):
        meta = re.search(_META_CHARSET, data[:8192])
        # A tag that could be read as ASCII is wrong to say UTF-16.
        if meta and not meta[1].lower().startswith((b"utf-16", b"unicode")):
            return meta[1].decode()
    return label


def _holds_html(part: Part) -> bool:
    for child in part.children:
        if _holds_html(child):
            return True
    return part.content_type == "text/html"


def _visible(texts: list[str], most: int) -> int:
    """Count letters and digits, up to a most."""
    count = 0
    for text in texts:
        for char in text:
            count += char.isalnum()
            if count == most:
                return count
    return count
