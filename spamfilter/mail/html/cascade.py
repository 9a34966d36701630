"""Which declarations apply to an element, and which of them win. Compiled; the C types are in cascade.pxd.

A rule that may or may not apply, such as one for phones, makes each value that it would change unknown. So it can
reveal text, and never hide any.
"""

from spamfilter._primitives.memo import Memo
from spamfilter.mail.budget import Budget
from spamfilter.mail.html import css, values
from spamfilter.mail.html.defaults import default_style
from spamfilter.mail.html.elements import Element
from spamfilter.mail.html.look import Look, look_of, plain_look
from spamfilter.mail.html.selectors import Selector, bit_of, key_of
from spamfilter.mail.html.styles import Setting, Style
from spamfilter.mail.html.tree import Tree

_LONGEST_REMEMBERED, _LONGEST_REMEMBERED_SELECTOR = 1000, 80  # from one message to the next
_MOST_DECLARATIONS = 1000  # in one block
# In steps. Declarations and selectors are parsed in Python, and are paid for even if they are remembered.
_PER_DECLARATION, _PER_PARSED_LETTER, _LONGEST_PARSED = 500, 100, 2000
_PER_STYLED, _PER_KEY, _PER_CANDIDATE, _PER_MATCH, _PER_SETTING = 300, 10, 15, 100, 2


class Block:
    """What some declarations set. That is known only after `read`, so that they can be paid for first."""

    def __init__(self, text: str) -> None:
        self._unread = css.split(text, ";", _MOST_DECLARATIONS)
        self.normal: list[Setting] = []
        self.important: list[Setting] = []
        self.cost = len(text) + _PER_DECLARATION * len(self._unread)
        for declaration in self._unread:
            self.cost += _PER_PARSED_LETTER * min(len(declaration), _LONGEST_PARSED)
        self.is_whole = len(self._unread) < _MOST_DECLARATIONS

    def read(self) -> None:
        normal: dict[str, Setting] = {}
        important: dict[str, Setting] = {}
        if declarations := self._unread:
            for declaration in declarations:
                remembered = len(declaration) <= _LONGEST_REMEMBERED
                settings, is_important = _DECLARATIONS.get(declaration) if remembered else _declared(declaration)
                if settings:
                    (important if is_important else normal).update(settings)
            self.normal, self.important, self._unread = list(normal.values()), list(important.values()), []


def _declared(declaration: str) -> tuple[dict[str, Setting], bool]:
    settings, is_important = values.read(declaration)
    return {name: Setting(name, value) for name, value in settings.items()}, is_important


_DECLARATIONS = Memo(_declared, 10_000)
_BLOCKS = Memo(Block, 5000)
_SELECTORS = Memo(Selector, 5000)
_NO_BLOCK, _NO_SELECTOR = Block(""), Selector("")
_NO_MATCHES: list[tuple[int, int, bool, Block]] = []


class Rule:
    """It is read in full only when an element has the key of one of its selectors."""

    def __init__(self, selectors: list[str], declarations: str, certain: bool, order: int) -> None:
        self.selectors, self.declarations, self.certain, self.order = selectors, declarations, certain, order
        self.block: Block | None = None


class Cascade:
    def __init__(self, tree: Tree, budget: Budget) -> None:
        self._budget = budget
        self._rules: dict[str, list[tuple[str, Rule]]] = {}  # each selector and its rule, by its key
        self._blocks: dict[str, Block] = {}
        self._selectors: dict[str, Selector] = {}
        self._serial = 0
        self._plain = plain_look()
        self._style = Style()  # of the element at hand
        with budget.boundary:
            self._take(tree)

    def _take(self, tree: Tree) -> None:
        self._body, self._quirks = tree.body, tree.quirks
        for element, sheet in tree.sheets:
            queries = element.get("media")
            if not self._budget.spare(_PER_PARSED_LETTER * len(queries)):
                return
            reach = css.applies(queries.lower())
            if reach != css.NEVER and element.get("type").strip().lower() in ("", "text/css"):
                self._add_sheet(sheet, reach == css.ALWAYS)

    def look(self, element: Element) -> Look:
        """Return an element's look. After a fault, or once the budget is out, all that is not yet known shows."""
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
        try:  # for every element, `with` would be too slow
            if not self._budget.is_disturbed():
                self._gather(element)
        except Exception as error:
            if not self._budget.boundary.absorbs(error):
                raise
        if self._budget.is_disturbed():
            self._style.clear()
            outer = self._plain
        look = element.look = look_of(element, self._style, outer, self._serial)
        return look

    def _add_sheet(self, sheet: str, certain: bool) -> None:
        for head, declarations, sure in css.rules(sheet, certain, self._budget):
            selectors = css.split(head.lower() if self._quirks else head, ",", len(head))
            selectors = [selector.strip() for selector in selectors]
            self._serial += 1
            rule = Rule(selectors, declarations, sure, self._serial)
            for selector in selectors:
                self._rules.setdefault(key_of(selector) or self._selector(selector).key(), []).append((selector, rule))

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
        keys = element.keys(self._quirks)
        if not self._budget.spare(_PER_STYLED + _PER_KEY * len(keys)):
            return []
        for key in keys:
            element.lineage |= bit_of(key)
        for key in keys:
            for text, rule in self._rules.get(key, ()):
                if not self._budget.spare(_PER_CANDIDATE):
                    return []
                block = self._read(rule) if rule.block is None else rule.block
                if block.normal or block.important:
                    selector = self._selector(text)
                    if selector.matches(element, self._quirks, self._budget) and self._budget.spare(_PER_MATCH):
                        order = rule.order << 32 | len(matched)
                        matched.append((selector.specificity, order, rule.certain and selector.certain, block))
        if len(matched) > 1:
            matched.sort()
        return matched

    def _read(self, rule: Rule) -> Block:
        block = rule.block = self._block(rule.declarations)
        if len(rule.selectors) > 1 and (block.normal or block.important):
            for text in rule.selectors:  # a browser drops the whole rule for one selector that it cannot read
                rule.certain &= self._selector(text).certain
        return block

    def _block(self, text: str) -> Block:
        block = self._blocks.get(text)
        if block is None:
            block = _BLOCKS.get(text) if len(text) <= _LONGEST_REMEMBERED else Block(text)
            self._budget.ran_out |= not block.is_whole
            if not self._budget.spare(block.cost):
                return _NO_BLOCK
            block.read()
            self._blocks[text] = block
        return block

    def _selector(self, text: str) -> Selector:
        selector = self._selectors.get(text)
        if selector is None:
            if not self._budget.spare(_PER_DECLARATION + _PER_PARSED_LETTER * len(text)):
                return _NO_SELECTOR
            is_remembered = len(text) <= _LONGEST_REMEMBERED_SELECTOR
            selector = self._selectors[text] = _SELECTORS.get(text) if is_remembered else Selector(text)
        return selector

    def _apply(self, settings: list[Setting], certain: bool) -> None:
        self._budget.spare(_PER_SETTING * len(settings))
        self._style.apply(settings, certain)
