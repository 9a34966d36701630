"""What HTML says of each kind of element. Compiled; the C types are in tags.pxd."""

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
FRAME = 4096  # every page has one, whether or not it is written
EXCLUSIVE = 8192  # opening one closes an open one of its own sort
DRAWING = 16384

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
    FRAME: "html head body",
    EXCLUSIVE: "a button dd dt li nobr option table",
    DRAWING: "svg",
    LINKING: "a area base embed form frame iframe image img input link meta script source video",
}


def _kinds() -> dict[str, int]:
    kinds: dict[str, int] = {}
    for kind, names in _NAMES.items():
        for name in names.split():
            kinds[name] = kinds.get(name, 0) | kind
    return kinds


_KINDS = _kinds()


class Tag:
    def __init__(self, name: str, number: int = 0) -> None:
        self.name, self.kind = name, kind_of(name)
        self.number = number  # by which the scanner remembers it


def kind_of(name: str) -> int:
    return _KINDS.get(name, 0)
