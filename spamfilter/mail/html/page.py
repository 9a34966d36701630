"""What a person sees of an HTML document, and how much is kept from them. Compiled; the C types are in page.pxd."""

import re

from spamfilter.mail.budget import Budget
from spamfilter.mail.html.cascade import Cascade
from spamfilter.mail.html.elements import Element
from spamfilter.mail.html.look import Look
from spamfilter.mail.html.scanner import Scanner
from spamfilter.mail.html.tree import TextSpan, Tree

_LONGEST_LABEL = 20  # pieces of a link's text that are kept
_REFRESH = r"(?i)\s*+[\d.]*+\s*+[;,]\s*+(?:url\s*+=\s*+)?['\"]?([^'\"]++)"


class Page:
    def __init__(self, source: str, budget: Budget) -> None:
        self.links: list[tuple[str, str]] = []  # target, and the text shown for it
        self.images: list[tuple[int, int]] = []  # the stated width and height of each that shows, or 0
        self.hidden_words = 0
        self._shown: list[str] = []
        self._labels: dict[int, list[str]] = {}  # the text of each link, by its `start`
        self._block = self._letters = 0
        self._is_first_line = self._is_parted = True
        with budget.boundary:
            self._read(Scanner(source, budget))
        self.text = "".join(self._shown)

    def _read(self, scanner: Scanner) -> None:
        tree = Tree(scanner)
        self._cascade = Cascade(tree, scanner.budget)
        span: TextSpan
        for span in tree.spans:
            if span.start == span.end:
                self._begin_block(span.element)
            elif not scanner.is_blank(span.start, span.end):
                self._add_text(scanner.text(span.start, span.end), self._cascade.look(span.element))
            elif not self._is_parted and not self._cascade.look(span.element).removed:
                self._shown.append(scanner.source[span.start : span.end])
                self._is_parted = True
        for element in tree.linking:
            self._add_link(element)

    def _begin_block(self, element: Element) -> None:
        if element.name == "br":
            if not self._cascade.look(element).removed:
                self._shown.append("\n")
                self._letters, self._is_first_line, self._is_parted = 0, False, True
        elif not self._is_parted and element.parent is not None:
            look = self._cascade.look(element)
            if look.takes_space() and look.block != self._cascade.look(element.parent).block:
                self._shown.append("\n\n")
                self._is_parted = True

    def _add_text(self, text: str, look: Look) -> None:
        same_block = look.block == self._block
        letters = len(text) + (self._letters if same_block else 0)
        shows = look.shows_text(letters, self._is_first_line or not same_block)
        if not shows:
            self.hidden_words += _count_words(text)
            if not look.takes_space():
                return
        if not same_block:
            self._shown.append("\n\n")
            self._block, self._is_first_line = look.block, True
        self._shown.append(text if shows else " ")
        self._letters, self._is_parted = letters, not shows
        if shows and look.link:
            label = self._labels.setdefault(look.link, [])
            if len(label) < _LONGEST_LABEL:
                label.append(text)

    def _add_link(self, element: Element) -> None:
        name = element.name
        target = element.get("href") or element.get("src") or element.get("action") or element.get("xlink:href")
        if name == "a":
            label = self._labels.get(element.start)
            if target and (label is not None or self._cascade.look(element).shows()):
                self.links.append((target.strip(), "".join(label).strip() if label else ""))
            return
        if name == "meta" and element.get("http-equiv").lower() == "refresh":
            refresh = re.match(_REFRESH, element.get("content"))
            target = refresh[1] if refresh else ""
        if target:
            self.links.append((target.strip(), ""))
            if name == "img" and self._cascade.look(element).shows():
                self.images.append((_pixels(element.get("width")), _pixels(element.get("height"))))


def _count_words(text: str) -> int:
    """Count runs of letters. Newsletters pad their hidden preview with spaces and signs, which are none."""
    words, length = 0, 0
    for char in text:
        length = length + 1 if char.isalpha() else 0
        words += length == 1 or (length % 2 == 1 and ord(char) >= 0x3040)  # Chinese has some two characters a word
    return words


def _pixels(written: str) -> int:
    digits = written.removesuffix("px")
    return int(digits) if digits.isdecimal() and len(digits) < 6 else 0
