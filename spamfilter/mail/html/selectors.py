"""Read a CSS selector, and match it against an element. Compiled; the C types are in selectors.pxd.

Tags, classes, ids, attributes, descendants and children are matched exactly. A selector with anything else, such as a
sibling or `:nth-child`, is matched without that part, and is then not `certain`.
"""

import re

from spamfilter.mail.budget import Budget
from spamfilter.mail.html.elements import Element
from spamfilter.mail.html.scanner import mark_of

_LONGEST, _MOST_STEPS = 1000, 30
_PER_KEY, _PER_TEST, _PER_SPLIT_LETTER = 5, 30, 30  # in steps of the budget
_ID, _CLASS, _TAG = 1 << 20, 1 << 10, 1  # what each adds to specificity
_ESCAPE = r"\\(?:([0-9a-fA-F]{1,6})\s?|(.))"
_NAME = r"(?!-?\d)(?:[\w-]|[^\x00-\x7f]|\\[0-9a-fA-F]{1,6}\s?|\\.|(?!))++"
_PIECE = re.compile(
    rf"""(?P<key>[.#]?{_NAME}|\*)|\s*+(?P<combinator>[>+~])\s*+|(?P<space>\s++)
    |(?P<pseudo>::?[\w-]++)(?:\((?:[^()]|\([^()]*+\)|(?!))*+\))?
    |\[\s*+(?P<attribute>{_NAME})\s*+(?:(?P<test>[~|^$*]?=)\s*+(?P<value>"[^"]*+"|'[^']*+'|{_NAME})\s*+)?\]""",
    re.VERBOSE,
)
_NOT_AT_REST = frozenset("hover focus active visited before after selection placeholder marker".split())


class Step:
    """What one element must be: `p.note[lang]`."""

    def __init__(self, outer: "Step | None", is_child: bool) -> None:
        self.outer, self.is_child = outer, is_child
        self.keys: list[str] = []
        self.tests: list[tuple[str, str, str]] = []  # attribute, operator and value

    def bits(self) -> int:
        bits = 0 if self.outer is None else self.outer.bits()
        for key in self.keys:
            bits |= bit_of(key)
        return bits

    def matches(self, element: Element, any_case: bool, budget: Budget) -> bool:
        keys = element.keys(any_case)
        if not budget.spare(_PER_KEY * (1 + len(self.keys))):
            return False
        for key in self.keys:
            if key not in keys:
                return False
        for name, operator, wanted in self.tests:
            if name not in element.attributes():
                return False
            value = element.get(name)
            if not budget.spare(_PER_TEST + len(value) * (_PER_SPLIT_LETTER if operator == "~=" else 1)):
                return False
            if not _passes(value.lower() if any_case else value, operator, wanted):
                return False
        if self.outer is None:
            return True
        ancestor = element.parent
        while ancestor is not None and not budget.ran_out:
            if self.outer.matches(ancestor, any_case, budget):
                return True
            ancestor = None if self.is_child else ancestor.parent
        return False


def bit_of(key: str) -> int:
    return mark_of(ord(key[len(key) // 2]) + ord(key[-1]), len(key))


def _passes(value: str, operator: str, wanted: str) -> bool:
    if operator in ("", "="):
        return not operator or value == wanted
    if operator == "~=":
        return wanted in value.split()
    if operator == "|=":
        return (value + "-").startswith(wanted + "-")
    if operator == "*=":
        return bool(wanted) and wanted in value
    return bool(wanted) and (value.startswith(wanted) if operator == "^=" else value.endswith(wanted))


class Selector:
    def __init__(self, text: str) -> None:
        self.last = Step(None, False)
        self.specificity = 0
        self.certain = True
        self.at_rest = True  # whether it styles the text of a page that no one is touching
        self.understood = len(text) <= _LONGEST and self._read(text)
        if not self.understood:
            self.certain = self.at_rest = False
        self._needs = self.last.bits()

    def key(self) -> str:
        """Return one key that an element must have to match."""
        return self.last.keys[-1] if self.last.keys else "*"

    def matches(self, element: Element, any_case: bool, budget: Budget) -> bool:
        """The element's lineage rules most selectors out, with no search among its ancestors."""
        return self.at_rest and not self._needs & ~element.lineage and self.last.matches(element, any_case, budget)

    def _read(self, text: str) -> bool:
        at = steps = 0
        while at < len(text) and (piece := _PIECE.match(text, at)):
            at = piece.end()
            if key := piece["key"]:
                self._add_key(key)
            elif piece["pseudo"]:
                self._add_pseudo(piece["pseudo"].lstrip(":").lower())
            elif piece["attribute"]:
                value = _unescaped((piece["value"] or "").strip("\"'"))
                self.last.tests.append((_unescaped(piece["attribute"]).lower(), piece["test"] or "", value))
                self.specificity += _CLASS
            elif piece.start() == 0 or at == len(text) or (steps := steps + 1) > _MOST_STEPS:
                return False
            elif piece["combinator"] in ("+", "~"):  # siblings have the same ancestors
                self.last, self.certain = Step(self.last.outer, self.last.is_child), False
            else:
                self.last = Step(self.last, piece["combinator"] == ">")
        return 0 < at == len(text)

    def _add_key(self, key: str) -> None:
        if key != "*":
            self.last.keys.append(_unescaped(key if key[0] in ".#" else key.lower()))
            self.specificity += _ID if key[0] == "#" else _CLASS if key[0] == "." else _TAG

    def _add_pseudo(self, name: str) -> None:
        self.specificity += _CLASS
        if name == "root":
            self.last.keys.append("html")
        elif name in ("link", "any-link"):
            self.last.keys.append("a")
            self.last.tests.append(("href", "", ""))
        elif name in _NOT_AT_REST:
            self.at_rest = False
        else:
            self.certain = False


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(_ESCAPE, lambda found: found[2] or chr(min(int(found[1], 16), 0x10FFFF)), text)


def key_of(text: str) -> str:
    """Return a selector's `key` if its end plainly shows it, or else "". Most need not be read any further."""
    start = len(text)
    while start > 0 and (text[start - 1].isalnum() or text[start - 1] in "-_"):
        start -= 1
    if start < len(text) and "\\" not in text:
        if start == 0 or text[start - 1] in " >":
            return text[start:].lower()
        if text[start - 1] in ".#":
            return text[start - 1 :]
    return ""
