"""Which declarations apply to an element, and which of them win. Compiled; the C types are in cascade.pxd.

A rule that may or may not apply, such as one for phones, makes each value that it would change unknown. So it can
reveal text, and never hide any.
"""

from spamfilter._primitives.memo import Memo
from spamfilter.mail.html import css, media, values
from spamfilter.mail.html.defaults import default_style
from spamfilter.mail.html.elements import Element
from spamfilter.mail.html.look import Look, look_of, plain_look
from spamfilter.mail.html.selectors import Selector, bit_of, key_of, selector_of
from spamfilter.mail.html.styles import Setting, Style
from spamfilter.mail.html.tree import Tree
from spamfilter.mail.limits import Room

_LONGEST_REMEMBERED = 1000
_MOST_DECLARATIONS = 1000  # in one block


class Block:
    """What some declarations set."""

    def __init__(self, text: str) -> None:
        normal: dict[str, Setting] = {}
        important: dict[str, Setting] = {}
        declarations = css.split(text, ";", _MOST_DECLARATIONS)
        self.length = len(declarations)
        for declaration in declarations:
            remembered = len(declaration) <= _LONGEST_REMEMBERED
            settings, is_important = _DECLARATIONS.get(declaration) if remembered else _declared(declaration)
            if settings:
                (important if is_important else normal).update(settings)
        self.normal, self.important = list(normal.values()), list(important.values())


def _declared(declaration: str) -> tuple[dict[str, Setting], bool]:
    settings, is_important = values.read(declaration)
    return {name: Setting(name, value) for name, value in settings.items()}, is_important


_DECLARATIONS = Memo(_declared, 10_000)
_BLOCKS = Memo(Block, 5000)
_NO_MATCHES: list[tuple[int, int, bool, Block]] = []


class Rule:
    """It is read in full only when an element has the key of one of its selectors."""

    def __init__(self, selectors: list[str], declarations: str, certain: bool, order: int) -> None:
        self.selectors, self.declarations, self.certain, self.order = selectors, declarations, certain, order
        self.block: Block | None = None


class Cascade:
    def __init__(self, tree: Tree, room: Room) -> None:
        self._room = room
        self._rules: dict[str, list[tuple[str, Rule]]] = {}  # each selector and its rule, by its key
        self._blocks: dict[str, Block] = {}
        self._serial = 0
        self._plain = plain_look()
        self._style = Style()  # of the element at hand
        self._take(tree)

    def _take(self, tree: Tree) -> None:
        self._body, self._quirks = tree.body, tree.quirks
        for element, sheet in tree.sheets:
            reach = media.applies(element.get("media").lower())
            if reach != media.NEVER and element.get("type").strip().lower() in ("", "text/css"):
                self._add_sheet(sheet, reach == media.ALWAYS)

    def look(self, element: Element) -> Look:
        """Return an element's look. Once a limit is passed, all that is not yet known shows."""
        if element.look is None:
            unknown, ancestor = [], element.parent
            while ancestor is not None and ancestor.look is None:
                unknown.append(ancestor)
                ancestor = ancestor.parent
            outer: Look = self._plain if ancestor is None else ancestor.look
            for ancestor in reversed(unknown):
                outer = self._work_out(ancestor, outer)
            self._work_out(element, outer)
        look: Look = element.look
        return look

    def _work_out(self, element: Element, outer: Look) -> Look:
        self._serial += 1
        self._style.clear()
        if self._room.style_steps < 0 or self._room.style_pieces < 0:
            outer = self._plain
        else:
            self._gather(element)
        look = element.look = look_of(element, self._style, outer, self._serial)
        return look

    def _add_sheet(self, sheet: str, certain: bool) -> None:
        for head, declarations, sure in css.rules(sheet, certain, self._room.style_pieces + 1):
            selectors = css.split(head.lower() if self._quirks else head, ",", self._room.style_pieces + 1)
            selectors = [selector.strip() for selector in selectors]
            self._room.style_pieces -= 1 + len(selectors)
            self._serial += 1
            rule = Rule(selectors, declarations, sure, self._serial)
            for selector in selectors:
                self._rules.setdefault(key_of(selector), []).append((selector, rule))

    def _gather(self, element: Element) -> None:
        """Work out its style."""
        if usual := default_style(element, self._body, self._quirks):
            self._apply(self._block(usual).normal, True)
        matched = self._matched(element) if self._rules else _NO_MATCHES
        own = self._block(inline) if (inline := element.get("style")) else None
        for _, _, certain, block in matched:
            self._apply(block.normal, certain)
        if own is not None:
            self._apply(own.normal, True)
        for _, _, certain, block in matched:
            self._apply(block.important, certain)
        if own is not None:
            self._apply(own.important, True)

    def _matched(self, element: Element) -> list[tuple[int, int, bool, Block]]:
        """List the blocks of the rules that match, the weakest first."""
        matched: list[tuple[int, int, bool, Block]] = []
        element.lineage = 0 if element.parent is None else element.parent.lineage
        for key in element.keys(self._quirks):
            element.lineage |= bit_of(key)
        for key in element.keys(self._quirks):
            self._room.style_steps -= 1
            for text, rule in self._rules.get(key, ()):
                if self._room.style_steps < 0:
                    return []
                self._room.style_steps -= 1
                block = self._read(rule) if rule.block is None else rule.block
                if block.normal or block.important:
                    selector = selector_of(text)
                    if selector.matches(element, self._quirks, self._room):
                        order = rule.order << 32 | len(matched)
                        matched.append((selector.specificity, order, rule.certain and selector.certain, block))
        if len(matched) > 1:
            matched.sort()
        return matched

    def _read(self, rule: Rule) -> Block:
        block = rule.block = self._block(rule.declarations)
        if len(rule.selectors) > 1 and (block.normal or block.important):
            for text in rule.selectors:  # a browser drops the whole rule for one selector that it cannot read
                selector: Selector = selector_of(text)
                rule.certain &= selector.certain
        return block

    def _block(self, text: str) -> Block:
        block = self._blocks.get(text)
        if block is None:
            block = self._blocks[text] = _BLOCKS.get(text) if len(text) <= _LONGEST_REMEMBERED else Block(text)
            self._room.style_pieces -= block.length
            if block.length == _MOST_DECLARATIONS:
                self._room.style_pieces = -1
        return block

    def _apply(self, settings: list[Setting], certain: bool) -> None:
        self._room.style_steps -= len(settings)
        self._style.apply(settings, certain)
