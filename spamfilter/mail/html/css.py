# cython: boundscheck=False, wraparound=False
"""Cut a style sheet into rules, and a rule into selectors and declarations. Compiled; the C types are in css.pxd.

A library reads the values (see values.py). To have it cut whole sheets would cost more than all the rest of scoring.
"""

import re
from functools import lru_cache

from spamfilter.mail.budget import Budget

NEVER, SOMETIMES, ALWAYS = 0, 1, 2

_DEEPEST = 10
_PER_LETTER, _PER_RULE, _PER_HEAD_LETTER = 5, 300, 100  # in steps; a head is cut into selectors or media queries
_GROUPS = ("@supports", "@layer", "@container", "@scope")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[", re.DOTALL)
_SCREENS = (1280, 375)  # widths in pixels
_LONGEST_QUERIES = 500
_WIDTH = r"\(\s*(min|max)-(?:device-)?width\s*:\s*(\d+(?:\.\d+)?)(px|r?em|)\s*\)"


def rules(sheet: str, certain: bool, budget: Budget) -> list[tuple[str, str, bool]]:
    """List the rules that may apply on a screen: selectors, declarations, and whether they apply on all."""
    found: list[tuple[str, str, bool]] = []
    _read_rules(sheet, certain, 0, found, budget)
    return found


def _read_rules(sheet: str, certain: bool, depth: int, found: list[tuple[str, str, bool]], budget: Budget) -> None:
    at = 0
    budget.spare(_PER_LETTER * len(sheet))
    while at < len(sheet) and not budget.ran_out:
        opening = _find(sheet, at, "{", ";")
        if not budget.spare(_PER_RULE + _PER_HEAD_LETTER * (opening - at)):
            return
        head = _without_comments(sheet[at:opening]).strip()
        if not head.startswith("@") and opening < len(sheet) and sheet[opening] == ";":
            opening, head = _find(sheet, opening, "{", "{"), ""  # a stray semicolon spoils the next rule
        if opening == len(sheet) or sheet[opening] == ";":
            at = opening + 1
            continue
        at = _find(sheet, opening + 1, "}", "}") + 1
        block = sheet[opening + 1 : at - 1]
        if not head.startswith("@"):
            found.append((head, block, certain))
        elif depth < _DEEPEST and (reach := _reach(head.lower())) != NEVER:
            _read_rules(block, certain and reach == ALWAYS, depth + 1, found, budget)


def _reach(head: str) -> int:
    if head.startswith("@media"):
        return applies(head[len("@media") :])
    return SOMETIMES if head.startswith(_GROUPS) else NEVER


def applies(queries: str) -> int:
    """Say whether media queries, in lower case, hold where mail is read: on a desktop and a phone, in a light theme."""
    return SOMETIMES if len(queries) > _LONGEST_QUERIES else _applies(queries)


@lru_cache(maxsize=500)
def _applies(queries: str) -> int:
    answers = {max(_holds(query.strip(), width) for query in queries.split(",")) for width in _SCREENS}
    return answers.pop() if len(answers) == 1 else SOMETIMES


def _holds(query: str, width: int) -> int:
    if query.startswith("not "):
        return ALWAYS - _holds(query[4:].replace("not ", "?"), width)
    return min(_is_met(term.strip(), width) for term in re.split(r"\sand\s", query.removeprefix("only ")))


def _is_met(term: str, width: int) -> int:
    if term in ("", "all", "screen"):
        return ALWAYS
    if bound := re.fullmatch(_WIDTH, term):
        pixels = float(bound[2]) * (16 if "em" in bound[3] else 1)
        return ALWAYS if (width >= pixels if bound[1] == "min" else width <= pixels) else NEVER
    return NEVER if term.isalpha() or re.fullmatch(r"\(\s*prefers-color-scheme\s*:\s*dark\s*\)", term) else SOMETIMES


def _without_comments(text: str) -> str:
    return _COMMENT.sub("", text) if "/" in text or "<" in text or ">" in text else text


def split(text: str, separator: str, most: int) -> list[str]:
    """Return the first pieces between the separators that are outside strings, comments and brackets."""
    pieces: list[str] = []
    at = 0
    while at < len(text) and len(pieces) < most:
        end = _find(text, at, separator, separator)
        pieces.append(text[at:end])
        at = end + 1
    return pieces


def _find(text: str, at: int, wanted: str, also_wanted: str) -> int:
    """Find either character outside strings, comments and brackets, or return the length."""
    length, depth = len(text), 0
    while at < length:
        char = text[at]
        if char in (wanted, also_wanted) and not depth:
            return at
        if char in "([{":
            depth += 1
        elif char in ")]}":
            depth -= depth > 0
        elif char == "\\":
            at += 1
        elif char in "\"'":
            at += 1
            while at < length and text[at] != char and text[at] != "\n":
                at += 2 if text[at] == "\\" else 1
        elif char == "/" and at + 1 < length and text[at + 1] == "*":
            end = text.find("*/", at + 2)
            at = length if end < 0 else end + 1
        at += 1
    return length
