# cython: boundscheck=False, wraparound=False
"""Cut HTML into text and tags where a browser does. Compiled; the C types are in scanner.pxd."""

import re
import sys

from spamfilter._primitives import native
from spamfilter._primitives.memo import Memo

END, TEXT, OPENING, CLOSING, DECLARATION = 0, 1, 2, 3, 4
_LONGEST_ENTITY = 100  # `unescape` raises on a number of thousands of digits
_LONGEST_NAME = 100
_COMMENT_END = re.compile(r"--!?>")
_SHORT_NAME, _SLOTS = 12, 1021  # a short name fits a 64-bit number, at five bits a letter
_NAMES: list[tuple[int, str] | None] = [None] * _SLOTS


class Scanner:
    """After each `advance`, `start` and `end` bound the text, the declaration, or the attributes of the tag."""

    def __init__(self, source: str) -> None:
        self.source, self._length = source, len(source)
        self._narrow = source.encode("ascii", "replace")  # a byte a character, far quicker to scan
        self._data = self._narrow
        self._at = self.start = self.end = 0
        self.name = ""

    def advance(self) -> int:
        """Move to the next piece, past any comments, and return its kind."""
        while self._at < self._length:
            self.start = self._at
            self._at = self.end = self._next_tag(self.start)
            if self.end > self.start:
                return TEXT
            code = self._peek(self.start + 1)
            if _is_letter(code):
                return self._read_tag(self.start + 1, OPENING)
            if code == ord("/") and _is_letter(self._peek(self.start + 2)):
                return self._read_tag(self.start + 2, CLOSING)
            if code != ord("!") or self._peek(self.start + 2) != ord("-") or self._peek(self.start + 3) != ord("-"):
                self.end = self._find(ord(">"), self.start)
                self._at = self.end + 1
                return DECLARATION
            self._at = self._comment_end(self.start + 4)
        return END

    def closes_itself(self) -> bool:
        """Say whether the present tag ends in `/>`."""
        return self.end > self.start and self._peek(self.end - 1) == ord("/")

    def take_raw_text(self) -> None:
        """Make all before the present tag's closing tag the present piece: a script or style sheet holds no tags."""
        at = self.start = min(self._at, self._length)
        while (at := self._next_tag(at)) < self._length:
            if self._peek(at + 1) == ord("/") and self._name(at + 2, self._name_end(at + 2, -1)) == self.name:
                break
            at += 1
        self._at = self.end = at

    def take_character_data(self) -> None:
        """Make what the present `<![CDATA[` holds the present piece."""
        self.start += len("<![CDATA[")
        found = self.source.find("]]>", self.start)
        self.end = self._length if found < 0 else found
        self._at = self.end + len("]]>")

    def is_blank(self, start: int, end: int) -> bool:
        while start < end and self._data[start] <= 32:
            start += 1
        return start == end

    def attributes(self, start: int) -> dict[str, str]:
        """Read the attributes that begin there. Their entities are left as they are."""
        found: dict[str, str] = {}
        self._read_attributes(start, found)
        return found

    def _read_tag(self, start: int, kind: int) -> int:
        self.start = self._name_end(start, -1)
        self.name = self._name(start, self.start)
        self.end = self._read_attributes(self.start, None)
        self._at = self.end + 1
        return kind

    def _read_attributes(self, at: int, found: dict[str, str] | None) -> int:
        """Return where the tag ends. A quote that is never closed counts as none, where a browser drops the rest."""
        while self._peek(at := self._skip_space(at)) not in (ord(">"), -1):
            if self._peek(at) == ord("/"):
                at += 1
                continue
            key, key_end = at, self._name_end(at + 1, ord("="))
            value = value_end = at = self._skip_space(key_end)
            if self._peek(at) == ord("="):
                value = at = self._skip_space(at + 1)
                quote = self._peek(at)
                if quote in (ord('"'), ord("'")) and (value_end := self._find(quote, at + 1)) < self._length:
                    value, at = value + 1, value_end + 1
                else:
                    while not _is_space(self._peek(at)) and self._peek(at) not in (ord(">"), -1):
                        at += 1
                    value_end = at
            if found is not None:
                found.setdefault(self._name(key, key_end), self.source[value:value_end])
        return at

    def _comment_end(self, start: int) -> int:
        dash = self._peek(start) == ord("-")
        if self._peek(start + dash) == ord(">"):
            return start + dash + 1
        found = _COMMENT_END.search(self.source, start)
        return found.end() if found else self._length

    def _next_tag(self, start: int) -> int:
        """Find the next `<` that opens a tag; one before a space or a digit is text."""
        at = start - 1
        while (at := self._find(ord("<"), at + 1)) < self._length:
            code = self._peek(at + 1)
            if code in (ord("/"), ord("!"), ord("?")) or _is_letter(code):
                break
        return at

    def _name(self, start: int, end: int) -> str:
        """Return it in lower case. The usual names are remembered, which saves making and hashing a string."""
        number, at = 0, start
        while at < min(end, start + _SHORT_NAME) and _is_letter(self._data[at]):
            number, at = number << 5 | self._data[at] & 31, at + 1
        if at < end or not number:
            return self.source[start : min(end, start + _LONGEST_NAME)].lower()
        known = _NAMES[number % _SLOTS]
        if known is not None:
            known_number, name = known
            if known_number == number:
                return name
        name = sys.intern(self.source[start:end].lower())
        _NAMES[number % _SLOTS] = number, name
        return name

    def _name_end(self, at: int, stop: int) -> int:
        while not _is_space(code := self._peek(at)) and code not in (ord(">"), ord("/"), -1, stop):
            at += 1
        return at

    def _skip_space(self, at: int) -> int:
        while _is_space(self._peek(at)):
            at += 1
        return at

    def _peek(self, at: int) -> int:
        """Return a character's code, or -1 past the end."""
        return self._data[at] if at < self._length else -1

    def _find(self, code: int, start: int) -> int:
        """Find a character, or return the length."""
        return native.find_byte(self._data, code, start, self._length)


def _is_letter(code: int) -> bool:
    return ord("a") <= code | 32 <= ord("z")


def _is_space(code: int) -> bool:
    return code <= 32 and code in (32, 9, 10, 12, 13)


def unescape(text: str) -> str:
    """Do what `html.unescape` does, several times faster."""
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
    import html

    return html.unescape(text)


_ENTITIES = Memo(_entity)
