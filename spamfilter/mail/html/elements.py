"""An element of a page, and what HTML says of each kind. Compiled; the C types are in elements.pxd."""

from typing import Any

from spamfilter.mail.html.scanner import Scanner, unescape

BLOCK = 1  # stands apart from the text around it
VOID = 2  # has no content
RAW = 4  # holds no tags, and shows nothing
LITERAL = 8  # holds no tags, and shows what it holds
FORMATTING = 16  # outlives the block that it was opened in
STRUCTURAL = 32  # a closing tag of inline markup does not reach past it
FENCE = 64  # nor does any other, but those of tables
ENDS_PARAGRAPH = 128
GRID = 256  # a table, or a part of one that holds cells and no text
CELL = 512
HEADING = 1024
LINKING = 2048

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_SECTIONS = f"""address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure
    footer form header hgroup hr li listing main menu nav ol p pre section summary ul xmp {_HEADINGS}"""
_TABLES = "table tbody tfoot thead tr caption td th"
_NAMES = {
    BLOCK: f"{_SECTIONS} {_TABLES} body br button html img input legend marquee option select text textarea",
    VOID: "area base basefont bgsound br col colgroup embed frame hr img input keygen link meta param source track wbr",
    RAW: "iframe noembed noframes script style template title",
    LITERAL: "plaintext textarea xmp",
    FORMATTING: "a b big code em font i nobr s small strike strong tt u",
    STRUCTURAL: f"{_SECTIONS} {_TABLES} applet body button html marquee noscript object select",
    FENCE: "applet body caption marquee object table td th",
    ENDS_PARAGRAPH: _SECTIONS,
    GRID: "table tbody tfoot thead tr",
    CELL: "caption td th",
    HEADING: _HEADINGS,
    LINKING: "a area base embed form frame iframe image img input link meta script source video",
}


def _kinds() -> dict[str, int]:
    kinds: dict[str, int] = {}
    for kind, names in _NAMES.items():
        for name in names.split():
            kinds[name] = kinds.get(name, 0) | kind
    return kinds


_KINDS = _kinds()


def kind_of(name: str) -> int:
    return _KINDS.get(name, 0)


class Element:
    """Make one with `new_element`. Its attributes are read when they are first asked for, as many never are."""

    name: str
    kind: int
    parent: "Element | None"
    depth: int
    look: Any  # a `Look`, once the cascade has worked it out
    _scanner: Scanner | None
    _start: int
    _attributes: dict[str, str] | None
    _keys: dict[str, None] | None

    def attributes(self) -> dict[str, str]:
        if self._attributes is None:
            self._attributes = {} if self._scanner is None else self._scanner.attributes(self._start)
        return self._attributes

    def get(self, name: str) -> str:
        """Return an attribute's value, or "" if there is none."""
        return unescape(self.attributes().get(name, ""))

    def keys(self, any_case: bool) -> dict[str, None]:
        """Return what a selector may call it: `*`, `p`, `#id`, `.class`."""
        if self._keys is None:
            self._keys = {"*": None, self.name: None}
            if given := self.get("id"):
                self._keys["#" + (given.lower() if any_case else given)] = None
            if given := self.get("class"):
                for name in (given.lower() if any_case else given).split():
                    self._keys["." + name] = None
        return self._keys

    def copy(self, parent: "Element | None") -> "Element":
        element = new_element(self.name, self.kind, parent, None, 0)
        element._attributes = self.attributes()
        return element

    def become(self, other: "Element", parent: "Element") -> None:
        """Turn into a copy of another, and keep the children."""
        self.name, self.kind, self._attributes, self.parent = other.name, other.kind, other.attributes(), parent


def new_element(name: str, kind: int, parent: Element | None, scanner: Scanner | None, start: int) -> Element:
    """Compiled, this takes a fraction of the time that `__init__` would."""
    element = Element.__new__(Element)
    element.name, element.kind, element.parent = name, kind, parent
    element.depth = 0 if parent is None else parent.depth + 1
    element._scanner, element._start = scanner, start
    element.look = element._attributes = element._keys = None
    return element
