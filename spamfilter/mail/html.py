"""Read HTML in one pass, into what a person sees and what is kept from them. Compiled; the C types are in html.pxd."""

import re
from html import unescape

_BLOCKS = frozenset(
    """address article aside blockquote body br button caption center dd details div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 head header hr html img input li main nav ol option p pre section select summary
    table tbody td textarea tfoot th thead tr ul""".split()
)
_VOID = frozenset({"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"})
_CLOSED_BY_SIBLING = frozenset({"p", "li", "td", "th", "tr", "dd", "dt", "option"})
_UNSHOWN_END = {name: re.compile(f"</{name}", re.IGNORECASE) for name in ("script", "style", "title")}
_TARGET = re.compile(r"""[\s/"'](?:href|src|action)\s*+=\s*+(?:"([^"]*)|'([^']*)|([^\s>]*))""", re.IGNORECASE)
_GONE = re.compile(
    r"""display\s*+:\s*+none|visibility\s*+:\s*+hidden|opacity\s*+:\s*+0(?:\.0*+)?+(?!\d)|\shidden(?:[\s=/]|$)"""
)
_FONT_SIZE = re.compile(r"font-size\s*+:\s*+(?:(0(?:\.0*+)?+(?!\d)|1p[xt])|.)")
_LONG_NUMBER = re.compile(r"&#0*+(\d{0,8})\d*+(?<=\d)")

# How the text inside an element shows. A child can undo a tiny font, as newsletter layouts do, but nothing else.
_SHOWN, _TINY, _REMOVED = 0, 1, 2


class Page:
    """The text, hidden text, tags and links of one HTML document."""

    def __init__(self, source: str) -> None:
        self._shown: list[str] = []
        self._unshown: list[str] = []
        self._tags: list[str] = []
        self._open: list[str] = []  # elements from the outermost hidden one inward
        self._states: list[int] = []
        self._anchor = ""
        self._anchor_start = 0
        self.links: list[tuple[str, str]] = []  # target, and the text shown for it
        self._read(source)
        self._close_anchor()
        self.text = _unescape("".join(self._shown))
        self.hidden = _unescape(" ".join(self._unshown))
        self.markup = " ".join(self._tags)

    def _read(self, source: str) -> None:
        at = 0
        while at < len(source):
            opening = _next_tag(source, at)
            if opening > at:
                visible = not self._states or self._states[-1] == _SHOWN
                (self._shown if visible else self._unshown).append(source[at:opening])
            if opening == len(source):
                return
            if source[opening + 1] == "!" and source.startswith("--", opening + 2):
                self._tags.append("comment")
                at = source.find("-->", opening + 2) + 3
                if at < 3:
                    self._unshown.append(source[opening:])
                    return
            else:
                at = self._read_tag(source, opening + 1)

    def _read_tag(self, source: str, start: int) -> int:
        """Take in the tag whose name begins at `start`, and return where text resumes."""
        closing = source[start] == "/"
        start += closing
        name_end = start
        while name_end < len(source) and source[name_end] not in " \t\n\r\f/>":
            name_end += 1
        end = _tag_end(source, name_end)
        name = source[start:name_end].lower()
        if name == "a":
            self._close_anchor()
        if closing:
            self._leave(name)
        else:
            self._enter(name, source[name_end:end])
        if name in _BLOCKS and (not self._states or self._states[-1] != _REMOVED):
            self._shown.append("\n")
        if closing or name not in _UNSHOWN_END:
            return end + 1
        closer = _UNSHOWN_END[name].search(source, end)
        stop = closer.start() if closer else len(source)
        if name == "title" or not closer:
            self._unshown.append(source[end + 1 : stop])
        return stop

    def _enter(self, name: str, attributes: str) -> None:
        self._tags.append(name)
        if self._open and name in _CLOSED_BY_SIBLING and name == self._open[-1]:
            self._leave(name)
        state = self._states[-1] if self._states else _SHOWN
        if attributes:
            attributes = self._take_target(name, attributes).lower()
            self._tags.append(attributes)
            if state != _REMOVED and (":" in attributes or "hidden" in attributes):
                state = _styled(attributes, state)
        if (self._open or state != _SHOWN) and name not in _VOID and len(self._open) < 200:
            self._open.append(name)
            self._states.append(state)

    def _leave(self, name: str) -> None:
        if self._open and (name in self._open or name in _BLOCKS):
            while self._open:
                self._states.pop()
                if self._open.pop() == name:
                    return

    def _take_target(self, name: str, attributes: str) -> str:
        """Note where a link, image or form leads, and return the other attributes."""
        found = _TARGET.search(attributes) if name in ("a", "img", "area", "form", "iframe") else None
        if not found:
            return attributes
        target = _unescape(found[1] or found[2] or found[3] or "").strip()
        if name == "a":
            self._anchor, self._anchor_start = target, len(self._shown)
        else:
            self.links.append((target, ""))
        return attributes[: found.start()] + attributes[found.end() :]

    def _close_anchor(self) -> None:
        if self._anchor:
            self.links.append((self._anchor, _unescape("".join(self._shown[self._anchor_start :])).strip()))
            self._anchor = ""


def _styled(attributes: str, inherited: int) -> int:
    if ("none" in attributes or "hidden" in attributes or "opacity" in attributes) and _GONE.search(attributes):
        return _REMOVED
    size = _FONT_SIZE.search(attributes)
    if not size:
        return inherited
    return _TINY if size[1] else _SHOWN


def _next_tag(source: str, at: int) -> int:
    """Find the next `<` that opens a tag; one before a space or a digit is text."""
    while at < len(source) - 1:
        if source[at] == "<" and (source[at + 1] in "/!?" or 97 <= ord(source[at + 1]) | 32 <= 122):
            return at
        at += 1
    return len(source)


def _tag_end(source: str, at: int) -> int:
    """Find the `>` that ends a tag, passing over quoted values."""
    while at < len(source) and source[at] != ">":
        if source[at] in "\"'" and source[at - 1] == "=":
            at = max(at, source.find(source[at], at + 1))
        at += 1
    return at


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    if "&#" in text:  # `unescape` raises on a number of thousands of digits
        text = _LONG_NUMBER.sub(r"&#0\1", text)
    return unescape(text.replace("&nbsp;", " "))
