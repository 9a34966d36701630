# cython: boundscheck=False, wraparound=False
"""Read HTML in one pass, into what a person sees and what is kept from them. Compiled; the C types are in html.pxd."""

import re
from array import array

from spamfilter._primitives import native
from spamfilter._primitives.memo import Memo

_BLOCK, _VOID, _CLOSED_BY_SIBLING, _UNSHOWN = 1, 2, 4, 8
_ELEMENTS = {
    _BLOCK: """address article aside blockquote body br button caption center dd details div dl dt fieldset figcaption
        figure footer form h1 h2 h3 h4 h5 h6 head header hr html img input li main nav ol option p pre section select
        summary table tbody td textarea tfoot th thead tr ul""",
    _VOID: "area base br col embed hr img input link meta source wbr",
    _CLOSED_BY_SIBLING: "dd dt li option p td th tr",
    _UNSHOWN: "script style title",
}
_GONE = r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|opacity\s*+:\s*+0(?:\.0*+)?+(?!\d)"
_FONT_SIZE = re.compile(r"font-size\s*+:\s*+(?:(0(?:\.0*+)?+(?!\d)|1p[xt])|.)")
_DEEPEST = 200  # elements followed within a hidden one
_OPENING_MARKUP = 3000  # characters of a page's tags that are kept; the rest repeats them
_LONGEST_ENTITY = 100  # `unescape` raises on a number of thousands of digits

# How the text inside an element shows. A child can undo a tiny font, as newsletter layouts do, but nothing else.
_SHOWN, _TINY, _REMOVED = 0, 1, 2


def _number(data: bytes, start: int, end: int) -> int:
    """Hash a name whatever its case, so that tags are told apart without making a string of each."""
    number = 0
    for at in range(start, end):
        number = (number * 131 + (data[at] | 32)) & _NUMBER_MASK
    return number


def _numbers(names: str) -> list[int]:
    return [_number(name, 0, len(name)) for name in names.encode().split()]


def _kind(name: int) -> int:
    row = 2 * (name % _ROWS)
    return _KINDS[row + 1] if _KINDS[row] == name else 0


def _kinds() -> "array[int]":
    """Tabulate each element's number and kind, in the row that its number gives."""
    table = array("Q", [0, 0]) * _ROWS
    for kind, names in _ELEMENTS.items():
        for name in _numbers(names):
            row = 2 * (name % _ROWS)
            assert table[row] in (0, name), "two elements share a row: choose another _ROWS"
            table[row], table[row + 1] = name, table[row + 1] | kind
    return table


_NUMBER_MASK = (1 << 56) - 1
_ROWS = 376
_KINDS = _kinds()
_A, _TITLE, _HIDDEN, _STYLE, _HREF, _SRC, _ACTION = _numbers("a title hidden style href src action")


class Page:
    """The text, hidden text, tags and links of one HTML document."""

    def __init__(self, source: str) -> None:
        self._source, self._length = source, len(source)
        self._narrow = source.encode("ascii", "replace")  # a byte a character, far quicker to scan
        self._data = self._narrow
        self._shown: list[str] = []
        self._unshown: list[str] = []
        self._tags: list[str] = []
        self._markup_room = _OPENING_MARKUP
        self._state = _SHOWN
        self._open: list[int] = []  # elements from the outermost hidden one inward
        self._outer_states: list[int] = []  # the state around each of those
        self._anchor, self._anchor_start = "", 0
        self.links: list[tuple[str, str]] = []  # target, and the text shown for it
        self._read()
        self._close_anchor()
        self.text = _unescape("".join(self._shown))
        self.hidden = _unescape(" ".join(self._unshown))
        self.markup = " ".join(self._tags)[:_OPENING_MARKUP]

    def _peek(self, at: int) -> int:
        """Return a character's code, or -1 past the end."""
        return self._data[at] if at < self._length else -1

    def _find(self, code: int, start: int) -> int:
        """Find a character, or return the length."""
        return native.find_byte(self._data, code, start, self._length)

    def _read(self) -> None:
        at = 0
        while at < self._length:
            opening = self._next_tag(at)
            if opening > at:
                (self._shown if self._state == _SHOWN else self._unshown).append(self._source[at:opening])
            if opening == self._length:
                return
            if self._peek(opening + 1) == ord("!") and self._source.startswith("--", opening + 2):
                self._add_markup("comment", 0, len("comment"))
                at = self._source.find("-->", opening + 2) + 3
                if at < 3:
                    self._unshown.append(self._source[opening:])
                    return
            else:
                at = self._read_tag(opening + 1)

    def _next_tag(self, start: int) -> int:
        """Find the next `<` that opens a tag; one before a space or a digit is text."""
        at = start - 1
        while (at := self._find(ord("<"), at + 1)) < self._length:
            code = self._peek(at + 1)
            if code in (ord("/"), ord("!"), ord("?")) or ord("a") <= code | 32 <= ord("z"):
                break
        return at

    def _read_tag(self, start: int) -> int:
        """Take in the tag whose name begins at `start`, and return where text resumes."""
        closing = self._peek(start) == ord("/")
        start += closing
        end = self._name_end(start)
        name = _number(self._data, start, end)
        kind = _kind(name)
        if name == _A:
            self._close_anchor()
        if closing:
            self._leave(name, kind)
            end = self._find(ord(">"), end)
        else:
            end = self._enter(name, kind, start, end)
        if kind & _BLOCK and self._state != _REMOVED:
            self._shown.append("\n")
        if closing or not kind & _UNSHOWN:
            return end + 1
        stop = self._closing_tag(name, end)
        if name == _TITLE or stop == self._length:
            self._unshown.append(self._source[end + 1 : stop])
        return stop

    def _closing_tag(self, name: int, at: int) -> int:
        while (at := self._next_tag(at)) < self._length:
            if self._peek(at + 1) == ord("/") and _number(self._data, at + 2, self._name_end(at + 2)) == name:
                break
            at += 1
        return at

    def _enter(self, name: int, kind: int, start: int, at: int) -> int:
        """Read the attributes from `at`, and return where the tag ends. Its text, less any URL, joins the markup."""
        if self._open and kind & _CLOSED_BY_SIBLING and name == self._open[len(self._open) - 1]:
            self._leave(name, kind)
        state = self._state
        while self._peek(at := self._skip_space(at)) not in (ord(">"), -1):
            key, key_end = at, self._name_end(at + 1)
            value = at = self._skip_space(key_end)
            if self._peek(at) == ord("="):
                value = self._skip_space(at + 1)
                at = self._value_end(value)
            attribute = _number(self._data, key, key_end)
            if attribute == _HIDDEN:
                state = _REMOVED
            elif attribute == _STYLE and state != _REMOVED:
                state = _styled(self._source[value:at].lower(), state)
            elif attribute in (_HREF, _SRC, _ACTION):
                self._link(name, _unescape(self._source[value:at].strip("\"' \t\n")))
                self._add_markup(self._source, start, key)
                start = at
        self._add_markup(self._source, start, at)
        if (self._open or state != _SHOWN) and not kind & _VOID and len(self._open) < _DEEPEST:
            self._open.append(name)
            self._outer_states.append(self._state)
            self._state = state
        return at

    def _add_markup(self, text: str, start: int, end: int) -> None:
        if self._markup_room >= 0:
            self._tags.append(text[start:end])
            self._markup_room -= end - start + 1

    def _leave(self, name: int, kind: int) -> None:
        if self._open and (kind & _BLOCK or name in self._open):
            while self._open:
                self._state = self._outer_states.pop()
                if self._open.pop() == name:
                    return

    def _link(self, name: int, target: str) -> None:
        if name == _A and not self._anchor:
            self._anchor, self._anchor_start = target, len(self._shown)
        else:
            self.links.append((target, ""))

    def _close_anchor(self) -> None:
        if self._anchor:
            self.links.append((self._anchor, _unescape("".join(self._shown[self._anchor_start :])).strip()))
            self._anchor = ""

    def _skip_space(self, at: int) -> int:
        while 0 <= self._peek(at) <= 32:
            at += 1
        return at

    def _name_end(self, at: int) -> int:
        while self._peek(at) > 32 and self._peek(at) not in (ord(">"), ord("/"), ord("=")):
            at += 1
        return at

    def _value_end(self, at: int) -> int:
        """A quote that is never closed counts as none, where a browser would drop the rest."""
        quote = self._peek(at)
        if quote in (ord('"'), ord("'")) and (end := self._find(quote, at + 1)) < self._length:
            return end + 1
        while self._peek(at) > 32 and self._peek(at) != ord(">"):
            at += 1
        return at


def _styled(style: str, inherited: int) -> int:
    if ("none" in style or "hidden" in style or "opacity" in style) and re.search(_GONE, style):
        return _REMOVED
    size = _FONT_SIZE.search(style)
    if not size:
        return inherited
    return _TINY if size[1] else _SHOWN


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    pieces: list[str] = []
    end = 0
    while (start := text.find("&", end)) >= 0:
        pieces.append(text[end:start])
        end, stop = start + 1, min(len(text), start + _LONGEST_ENTITY)
        while end < stop and (text[end].isalnum() or text[end] == "#"):
            end += 1
        end += end < stop and text[end] == ";"
        pieces.append(_ENTITIES.get(text[start:end]))
    pieces.append(text[end:])
    return "".join(pieces)


def _entity(text: str) -> str:
    from html import unescape

    return unescape(text)


_ENTITIES = Memo(_entity)
