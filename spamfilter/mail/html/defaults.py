"""The style that an element has before any style sheet: a browser's own, and that of attributes such as `bgcolor`.

Compiled; the C types are in defaults.pxd.
"""

import re

from spamfilter._primitives.memo import Memo
from spamfilter.mail.html import tags
from spamfilter.mail.html.elements import Element

_UNKNOWN = "initial"  # values.py takes this keyword for a value that cannot be known
_CONTROL = f"color:{_UNKNOWN};background:{_UNKNOWN};font-size:{_UNKNOWN};"
_OWN = {
    **dict.fromkeys(("button", "select", "textarea", "mark", "math"), _CONTROL),
    **dict.fromkeys(("datalist", "rp"), "display:none;"),
    "h1": "font-size:2em;",
    "h2": "font-size:1.5em;",
    "h3": "font-size:1.17em;",
    "big": "font-size:larger;",
    "table": "text-indent:0;",
    "svg": _CONTROL + "text-shadow:0 0;",  # its text has a `fill`, and may be scaled
}
# Without a modern doctype a table does not inherit these. Some mail programs supply one.
_OLD_TABLE = f"font-size:{_UNKNOWN};color:{_UNKNOWN};"
_ANY_SIZE = f"font-size:{_UNKNOWN};"
_COLOUR = re.compile(r"#?([0-9a-fA-F]{6})|(#[0-9a-fA-F]{3}|[a-zA-Z]{3,20})")


def default_style(element: Element, body: Element, quirks: bool) -> str:
    """Return it as CSS declarations."""
    name = element.name
    style: str = _OWN.get(name, "")
    if element.kind & tags.GRID and quirks and name == "table":
        style += _OLD_TABLE
    if element.has("hidden"):
        style += "display:none;"
    if element.kind & tags.FORMATTING:
        if name == "font":
            style += _coloured("color", element, "color") + (_ANY_SIZE if element.has("size") else "")
        elif element.has("href") and name == "a":
            style += _coloured("color", body, "link") or "color:#00e;"
    elif element.kind & (tags.GRID | tags.CELL) or (element.kind & tags.FENCE and name in ("body", "marquee")):
        style += _coloured("background-color", element, "bgcolor")
        if element.get("background"):
            style += "background-image:url(a);"
        if element is body:
            style += _coloured("color", element, "text")
    return style


def _coloured(name: str, element: Element, attribute: str) -> str:
    written = element.get(attribute)
    declaration: str = _DECLARATIONS.get((name, written[:100])) if written else ""
    return declaration


def _declaration(wanted: tuple[str, str]) -> str:
    name, written = wanted[0], wanted[1].strip().lower()
    if written in ("", "transparent"):
        return ""
    colour = _COLOUR.fullmatch(written)
    return f"{name}:{_UNKNOWN if not colour else colour[2] or '#' + colour[1]};"


_DECLARATIONS = Memo(_declaration)
