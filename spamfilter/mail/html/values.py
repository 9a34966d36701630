"""Read the CSS declarations that decide whether text shows, each into numbers. tinycss2 does the parsing.

What cannot be known here, such as `var(--x)`, is `UNKNOWN`. That is NaN, so no comparison with it holds, and text is
hidden only by a comparison that holds.
"""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

Token = Any
Settings = dict[str, float | None]  # by property; None takes the parent's value

UNKNOWN = math.nan
CLEAR, CURRENT = -1.0, -2.0  # any other colour is 0xRRGGBB
NONE, INLINE, INLINE_BLOCK, BLOCK, FLEX, TABLE = range(6)  # of display
STATIC, RELATIVE, ABSOLUTE = range(3)  # of position
FAINTEST = 0.1  # the least opacity that shows
EM = 16.0

_LONGEST = 2000
_MOST_BRACKETS = 50  # with more, the parser could run out of stack
_HEX_COLOUR = re.compile("#[0-9a-f]{6}")
_INHERITED = frozenset({"color", "fill", "size", "visible", "line-height", "indent"})
_GLOBAL = frozenset({"inherit", "initial", "unset", "revert", "revert-layer"})
_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "em": EM, "rem": EM, "vw": 3.75, "vh": 6}
_TABLE_PARTS = "row cell row-group header-group footer-group caption column column-group".split()
_DISPLAYS = {
    "none": NONE,
    **dict.fromkeys(("inline", "contents", "ruby", "ruby-text", "math"), INLINE),
    "inline-block": INLINE_BLOCK,
    **dict.fromkeys(("block", "list-item", "flow-root", "flow"), BLOCK),
    **dict.fromkeys(("flex", "grid", "inline-flex", "inline-grid", "-webkit-box", "-webkit-flex"), FLEX),
    **dict.fromkeys(("-webkit-inline-box", "-webkit-inline-flex"), FLEX),
    **dict.fromkeys(("table", "inline-table", *[f"table-{part}" for part in _TABLE_PARTS]), TABLE),
}
_POSITIONS = {"static": STATIC, "sticky": STATIC, "relative": RELATIVE, "absolute": ABSOLUTE, "fixed": ABSOLUTE}
_OVERFLOWS = {"hidden": 1, "clip": 1, "visible": 0, "auto": 0, "scroll": 0, "overlay": 0}


def read(declaration: str) -> tuple[Settings, bool]:
    """Return what a declaration sets, which for most is nothing, and whether it is `!important`."""
    written, _, value = declaration.partition(":")
    written = written.strip().lower()
    if written not in _PROPERTIES and "\\" not in written and "/*" not in written:
        return {}, False
    if len(declaration) > _LONGEST or sum(map(declaration.count, "([{")) > _MOST_BRACKETS:
        return _read(f"{written[:50]}:var(--x){'!important' * ('important' in value.lower())}")
    value = value.strip().lower()
    if written in ("color", "background-color") and _HEX_COLOUR.fullmatch(value):  # most of the different values
        return {_PROPERTIES[written][0]: int(value[1:], 16)}, False
    return _read(f"{written}:{value}")


@lru_cache(maxsize=5000)
def _read(declaration: str) -> tuple[Settings, bool]:
    import tinycss2

    parsed = tinycss2.parse_one_declaration(declaration, skip_comments=True)
    if parsed.type != "declaration" or parsed.lower_name not in _PROPERTIES:
        return {}, False
    names, reader = _PROPERTIES[parsed.lower_name]
    tokens = [token for token in parsed.value if token.type != "whitespace"]
    if not tokens or any(token == "!" for token in tokens):
        return {}, False
    if _word(tokens[0]) in _GLOBAL or "var(" in declaration:
        inherits = _word(tokens[0]) in ("inherit", "unset")
        return {name: None if inherits and name in _INHERITED else UNKNOWN for name in names.split()}, parsed.important
    return dict(zip(names.split(), reader(tokens), strict=False)), parsed.important


def _word(token: Token) -> str:
    return token.lower_value if token.type == "ident" else ""


def _arguments(token: Token) -> list[Token]:
    return [each for each in token.arguments if each.type not in ("whitespace", "literal")]


def _length(token: Token) -> float:
    """A number with no unit counts as pixels in some mail programs and as nothing in others."""
    if token.type == "dimension":
        return float(token.value * _PIXELS.get(token.lower_unit, UNKNOWN)) if token.value else 0
    return 0 if token.type in ("number", "percentage") and not token.value else UNKNOWN


def _ratio(token: Token) -> float:
    return float(
        token.value if token.type == "number" else token.value / 100 if token.type == "percentage" else UNKNOWN
    )


def _colour(token: Token) -> float:
    from tinycss2.color4 import parse_color

    colour = parse_color(token)
    if colour is None or isinstance(colour, str):
        return CURRENT if colour else UNKNOWN
    if colour.alpha < FAINTEST:
        return CLEAR
    if colour.alpha < 0.95 or colour.space not in ("srgb", "hsl", "hwb"):
        return UNKNOWN
    red, green, blue = (round(255 * min(1, max(0, each or 0))) for each in colour.to("srgb").coordinates)
    return float(red << 16 | green << 8 | blue)


def _size(token: Token) -> float:
    """Return pixels, or minus the ratio to the parent's size."""
    if token.type in ("dimension", "percentage") and token.value < 0:
        return UNKNOWN
    if token.type == "percentage":
        return -_ratio(token)
    if token.type == "dimension" and token.lower_unit in ("em", "ex", "ch"):
        return -float(token.value)
    return {"smaller": -0.83, "larger": -1.2}.get(_word(token), _length(token))


def _line_height(token: Token) -> float:
    return EM * _ratio(token) if token.type in ("number", "percentage") else _length(token)


def _single(reader: Callable[[Token], float]) -> Callable[[list[Token]], list[float]]:
    return lambda tokens: [reader(tokens[0]) if len(tokens) == 1 else UNKNOWN]


def _keyword(meanings: dict[str, int]) -> Callable[[list[Token]], list[float]]:
    """A browser ignores a word that it does not know, and so does this."""

    def reader(tokens: list[Token]) -> list[float]:
        if not all(_word(token) in meanings for token in tokens):
            return []
        return [meanings[_word(tokens[0])] if len(tokens) == 1 else UNKNOWN]

    return reader


def _sides(*wanted: int) -> Callable[[list[Token]], list[float]]:
    """Pick among top, right, bottom and left, of which the later may be left out."""

    def reader(tokens: list[Token]) -> list[float]:
        sides = [*tokens, tokens[1]] if len(tokens) == 3 else tokens * 4
        return [_length(sides[side]) for side in wanted]

    return reader


def _is_set(tokens: list[Token]) -> list[float]:
    return [_word(tokens[0]) not in ("none", "normal") and (len(tokens) > 1 or _length(tokens[0]) != 0)]


def _overflow(tokens: list[Token]) -> list[float]:
    return [_OVERFLOWS.get(_word(token), UNKNOWN) for token in (tokens[0], tokens[-1])]


def _font(tokens: list[Token]) -> list[float]:
    for at, token in enumerate(tokens[:-1]):
        if token.type in ("dimension", "percentage") or _length(token) == 0:
            if tokens[at + 1] != "/":
                return [_size(token), UNKNOWN]
            if at + 3 < len(tokens):  # without a family it is no font
                return [_size(token), _line_height(tokens[at + 2])]
    return [UNKNOWN, UNKNOWN]


def _background(tokens: list[Token]) -> list[float]:
    colours = [colour for colour in map(_colour, tokens) if not math.isnan(colour)]
    if len(tokens) == 1:
        return [colours[0] if colours else CLEAR if _word(tokens[0]) == "none" else UNKNOWN, 0]
    plain = all(token.type not in ("url", "function", "hash") or not math.isnan(_colour(token)) for token in tokens)
    return [colours[0] if len(colours) == 1 else UNKNOWN, not plain]


def _transform(tokens: list[Token]) -> list[float]:
    """Return the scale, and how far it moves to the right and down."""
    scale, right, down = 1.0, 0.0, 0.0
    for token in tokens:
        name, arguments = (token.lower_name, _arguments(token)) if token.type == "function" else ("", [])
        if arguments and name in ("scale", "scalex", "scaley", "scale3d"):
            scale *= min(abs(_ratio(each)) for each in arguments[:2])
        elif arguments and name in ("translate", "translatex", "translate3d"):
            right += _length(arguments[0])
            down += _length(arguments[1]) if len(arguments) > 1 else 0
        elif arguments and name == "translatey":
            down += _length(arguments[0])
        elif not name.startswith(("rotate", "skew")) and _word(token) != "none":
            return [UNKNOWN] * 3
    return [scale, right, down]


def _clips_all(token: Token) -> float:
    if token.type != "function" or not (arguments := _arguments(token)):
        return 0
    if token.lower_name == "rect" and len(arguments) == 4:
        top, right, bottom, left = map(_length, arguments)
        return bottom - top < 3 or right - left < 3
    if token.lower_name == "inset":
        top, right, bottom, left = ((arguments + arguments[1:2]) if len(arguments) == 3 else arguments * 4)[:4]
        across = [
            (one, other) for one, other in ((top, bottom), (left, right)) if "percentage" in (one.type, other.type)
        ]
        return any(_ratio(one) + _ratio(other) >= 1 for one, other in across)
    if token.lower_name == "polygon":
        return all(_length(each) == 0 for each in arguments)
    return token.lower_name in ("circle", "ellipse") and _length(arguments[0]) == 0


def _filter(tokens: list[Token]) -> list[float]:
    token = tokens[0]
    if len(tokens) == 1 and token.type == "function" and token.lower_name == "opacity" and _arguments(token):
        return [_ratio(_arguments(token)[0]), 0]
    return [1, token.type == "function" and token.lower_name != "alpha"]


_LENGTHS = "width height max-width max-height min-width min-height left top right bottom"
_EDGES = "margin-left margin-top padding-left padding-right padding-bottom"
# For each property: the settings that it gives, and what reads them.
_PROPERTIES: dict[str, tuple[str, Callable[[list[Token]], list[float]]]] = {
    **{name: (name, _single(_length)) for name in f"{_LENGTHS} {_EDGES}".split()},
    "display": ("display", _keyword(_DISPLAYS)),
    "visibility": ("visible", _keyword({"visible": 1, "hidden": 0, "collapse": 0})),
    "content-visibility": ("content", _keyword({"visible": 1, "auto": 1, "hidden": 0})),
    "opacity": ("opacity", _single(_ratio)),
    "filter": ("filter-opacity filtered", _filter),
    "color": ("color", _single(_colour)),
    "-webkit-text-fill-color": ("fill", _single(_colour)),
    "background": ("paper picture", _background),
    "background-color": ("paper", _single(_colour)),
    "background-image": ("picture", _is_set),
    "box-shadow": ("inset-shadow", lambda tokens: ["inset" in map(_word, tokens)]),
    **{
        f"{maker}background-clip": ("cut-out", lambda tokens: ["text" in map(_word, tokens)])
        for maker in ("", "-webkit-")
    },
    "text-shadow": ("shadow", _is_set),
    **dict.fromkeys(("-webkit-text-stroke", "-webkit-text-stroke-color"), ("stroke", _is_set)),
    "mix-blend-mode": ("blended", _is_set),
    "font-size": ("size", _single(_size)),
    "font": ("size line-height", _font),
    "line-height": ("line-height", _single(_line_height)),
    "zoom": ("zoom", _single(lambda token: _ratio(token) or 1)),
    "overflow": ("overflow-x overflow-y", _overflow),
    **{name: (name, _keyword(_OVERFLOWS)) for name in ("overflow-x", "overflow-y")},
    "padding": ("padding-right padding-bottom padding-left", _sides(1, 2, 3)),
    "margin": ("margin-top margin-left", _sides(0, 3)),
    "inset": ("top right bottom left", _sides(0, 1, 2, 3)),
    "text-indent": ("indent", _single(_length)),
    "position": ("position", _keyword(_POSITIONS)),
    "float": ("floats", _is_set),
    **dict.fromkeys(("transform", "-webkit-transform"), ("scale move-x move-y", _transform)),
    "scale": ("own-scale", lambda tokens: [min(abs(_ratio(token)) for token in tokens[:2])]),
    "clip": ("clip", _single(_clips_all)),
    **dict.fromkeys(("clip-path", "-webkit-clip-path"), ("clip-path", _single(_clips_all))),
    **dict.fromkeys(("animation", "animation-name", "-webkit-animation"), ("animated", _is_set)),
    "all": ("display visible color size animated", lambda _: []),
}
