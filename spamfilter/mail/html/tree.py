"""Which element each piece of text is in, by the rules that browsers mend broken HTML with.

Compiled; the C types are in tree.pxd. The rules are those of the HTML standard's "in body" and "in table" modes that
decide an element's ancestors. Text keeps the order of the source.
"""

import re

from spamfilter.mail.html import scanner, tags
from spamfilter.mail.html.elements import Element, new_element
from spamfilter.mail.html.scanner import Scanner
from spamfilter.mail.html.tags import kind_of

_DEEPEST = 512  # as in Chromium, deeper elements become siblings
_MOST_REOPENED = 20
_PER_PIECE, _PER_ELEMENT = 150, 400  # in steps; an element's includes its look
_MODERN = re.compile(r"(?i)<!doctype\s+html(?:\s*$|.*?(?:xhtml|strict|html 4\.01.*\.dtd|legacy-compat))", re.DOTALL)


class TextSpan:
    """A stretch of the source that is text. An empty one marks where a block begins."""

    element: Element
    start: int
    end: int


class Tree:
    def __init__(self, source: Scanner) -> None:
        self.spans: list[TextSpan] = []
        self.linking: list[Element] = []
        self.sheets: list[tuple[Element, str]] = []
        self.quirks = True  # with no modern doctype, browsers keep some habits of the 1990s
        self.root = new_element("html", kind_of("html"), None)
        self.body = new_element("body", kind_of("body"), self.root)
        self._source, self._owed = source, 0  # steps for the elements that the last piece made
        self._open = [self.body]
        self._interrupted: list[Element] = []  # formatting that a block's end closed, and the next text reopens
        self._outside_fences: list[list[Element]] = []  # the same, for what is around each open fence
        self._drawings = 0  # open `svg` elements
        with source.budget.boundary:
            self._read()

    def _read(self) -> None:
        source = self._source
        while (piece := source.advance()) != scanner.END:
            searched = 0 if piece == scanner.TEXT else len(self._open) - self._floor()
            if not source.budget.spend(_PER_PIECE + searched + self._owed):
                return
            self._owed = 0
            if piece == scanner.TEXT:
                self._add_text()
            elif piece == scanner.DECLARATION:
                self._declare()
            elif piece == scanner.OPENING:
                self._start(source.tag.name, source.tag.kind)
            else:
                self._end(source.tag.name, source.tag.kind)

    def _declare(self) -> None:
        source = self._source
        text = source.source[source.start : min(source.end, source.start + 200)]
        if self._drawings and text.startswith("<![CDATA["):
            source.take_character_data()
            self._add_text()
        elif len(self._open) == 1 and not self.spans and _MODERN.match(text):
            self.quirks = False

    def _add_text(self) -> None:
        source = self._source
        if not source.is_blank(source.start, source.end):
            self._reopen()
        elif not self.spans or self._current().kind & tags.GRID:
            return
        self._add_run(self._parent(), source.start, source.end)

    def _add_run(self, element: Element, start: int, end: int) -> None:
        span = TextSpan.__new__(TextSpan)
        span.element, span.start, span.end = element, start, end
        self.spans.append(span)

    def _start(self, name: str, kind: int) -> None:
        source = self._source
        if kind & tags.FRAME:
            if name != "head":
                (self.root if name == "html" else self.body).add_attributes(source)
            return
        if kind & (tags.GRID | tags.CELL) and not _is_table(kind):
            parent = self._place_in_table(name, kind)
            if parent is None:
                return
        else:
            self._close_before(name, kind)
            parent = self._parent()
        element = self._new(name, kind, _within_depth(parent))
        element.take_attributes(source)
        if kind & tags.LINKING:
            self.linking.append(element)
        if kind & tags.BLOCK:
            self._add_run(element, 0, 0)
        if kind & tags.VOID or (source.closes_itself() and (self._drawings or kind & (tags.DRAWING | tags.RAW))):
            return
        if kind & (tags.RAW | tags.LITERAL):
            source.take_raw_text()
            if name == "style":
                self.sheets.append((element, source.source[source.start : source.end]))
            elif kind & tags.LITERAL:
                self._add_run(element, source.start, source.end)
        elif not self._current().kind & tags.GRID or name != "form":
            self._push(element)

    def _close_before(self, name: str, kind: int) -> None:
        """Close what cannot hold the element that is about to open."""
        if kind & tags.EXCLUSIVE:
            self._close_same(name)
        if kind & tags.ENDS_PARAGRAPH or (_is_table(kind) and not self.quirks):
            self._close_from(self._find("p", tags.FENCE))
            if kind & self._current().kind & tags.HEADING:
                self._close_from(len(self._open) - 1)
        elif not _is_table(kind) and not kind & tags.RAW:
            self._reopen()

    def _close_same(self, name: str) -> None:
        if name in ("a", "nobr"):
            self._end_formatting(name)
        elif name == "table":
            self._close_from(self._find(name, tags.CELL))
        elif name == "li":
            self._close_item("li", "li")
        elif name in ("dd", "dt"):
            self._close_item("dd", "dt")
        else:
            self._close_from(self._find(name, tags.FENCE))

    def _close_item(self, name: str, other_name: str) -> None:
        for at in range(len(self._open) - 1, self._floor(), -1):
            element = self._open[at]
            if element.name in (name, other_name):
                self._close_from(at)
                return
            if element.kind & tags.STRUCTURAL and element.name not in ("address", "div", "p"):
                return

    def _place_in_table(self, name: str, kind: int) -> Element | None:
        """Close the cell or row before, open any that were left out, and return the parent. Outside a table, None."""
        table = self._find("table", 0)
        if not table:
            return None
        level = 1 if name == "tr" else 2 if kind & tags.CELL and name != "caption" else 0
        kept = 0
        while kept < level and table + kept + 1 < len(self._open):
            element = self._open[table + kept + 1]
            if not element.kind & tags.GRID:
                break
            kept += 1
        self._close_from(table + kept + 1)
        for missing in range(kept, level):
            self._push(self._new("tr" if missing else "tbody", kind_of("tr"), self._current()))
        return self._current()

    def _end(self, name: str, kind: int) -> None:
        if kind & tags.FORMATTING:
            self._end_formatting(name)
            return
        if kind & (tags.GRID | tags.CELL):
            at = self._find(name, 0)
            at = at if at >= self._find("table", 0) else 0
        elif kind & tags.HEADING:
            at = self._find_heading()
        else:
            at = self._find(name, tags.FENCE if kind & tags.STRUCTURAL else tags.STRUCTURAL)
        if name == "li" and at and at < max(self._find("ul", tags.FENCE), self._find("ol", tags.FENCE)):
            return
        if at:
            self._close_from(at)
        elif name in ("p", "br"):
            self._add_run(self._new(name, kind, self._parent()), 0, 0)

    def _end_formatting(self, name: str) -> None:
        for at in range(len(self._interrupted) - 1, -1, -1):
            element = self._interrupted[at]
            if element.name == name:
                del self._interrupted[at]
                return
        at = self._find(name, tags.FENCE)
        if not at:
            return
        formatting, last_block = self._open[at], len(self._open) - 1
        while last_block > at and not self._at(last_block).kind & tags.STRUCTURAL:
            last_block -= 1
        self._close_from(last_block + 1)
        inside = self._open[at + 1 :]
        del self._open[at:]
        # In <b><p>one</b>two, the paragraph moves out of the bold, and what it holds so far gets a bold of its own.
        for element in inside:
            if element.kind & (tags.STRUCTURAL | tags.FORMATTING):
                self._open_copy(element)
            if element.kind & tags.STRUCTURAL:
                element.become(formatting, self._current(), self.quirks)

    def _reopen(self) -> None:
        if self._interrupted:
            for element in self._interrupted:
                self._open_copy(element)
            self._interrupted = []

    def _new(self, name: str, kind: int, parent: Element) -> Element:
        self._owed += _PER_ELEMENT
        return new_element(name, kind, parent)

    def _open_copy(self, element: Element) -> None:
        self._owed += _PER_ELEMENT
        self._open.append(element.copy(_within_depth(self._parent()), self.quirks))

    def _push(self, element: Element) -> None:
        self._open.append(element)
        self._drawings += element.kind & tags.DRAWING != 0
        if element.kind & tags.FENCE and not element.kind & tags.GRID:
            self._outside_fences.append(self._interrupted)
            self._interrupted = []

    def _close_from(self, at: int) -> None:
        """Close the open element at a place, and those inside it. The body, at 0, stays open."""
        while 0 < at < len(self._open):
            element = self._open.pop()
            self._drawings -= element.kind & tags.DRAWING != 0
            if element.kind & tags.FENCE and not element.kind & tags.GRID:
                self._interrupted = self._outside_fences.pop()
            elif element.kind & tags.FORMATTING and len(self._interrupted) < _MOST_REOPENED:
                self._interrupted.insert(0, element)

    def _find(self, name: str, barriers: int) -> int:
        """Return the place of the innermost open element of a name, or 0 if one of the barrier kinds comes first."""
        for at in range(len(self._open) - 1, self._floor(), -1):
            element = self._open[at]
            if element.name == name:
                return at
            if element.kind & barriers:
                break
        return 0

    def _find_heading(self) -> int:
        for at in range(len(self._open) - 1, self._floor(), -1):
            element = self._open[at]
            if element.kind & (tags.HEADING | tags.FENCE):
                return at if element.kind & tags.HEADING else 0
        return 0

    def _floor(self) -> int:
        return max(0, len(self._open) - _DEEPEST)

    def _at(self, at: int) -> Element:
        return self._open[at]

    def _current(self) -> Element:
        return self._at(len(self._open) - 1)

    def _parent(self) -> Element:
        """Return what holds the next element or text. What strays between a table's cells goes outside the table."""
        element = self._current()
        while element.kind & tags.GRID and element.parent is not None:
            element = element.parent
        return element


def _is_table(kind: int) -> bool:
    return kind & tags.GRID != 0 and kind & tags.FENCE != 0


def _within_depth(parent: Element) -> Element:
    return parent.parent if parent.depth >= _DEEPEST and parent.parent is not None else parent
