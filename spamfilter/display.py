"""Make mail text safe to show."""

import re
import unicodedata

# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Return one line that can neither steer a terminal nor break a row."""
    return text if text.isprintable() else re.sub(_UNSAFE, " ", text)


def fit(text: str, columns: int) -> str:
    """Pad or cut text to a width on the terminal, where a Chinese character takes two columns."""
    text = printable(text[: 2 * columns])
    widths = [1] * len(text) if text.isascii() else [_width(char) for char in text]
    if sum(widths) <= columns:
        return text + " " * (columns - sum(widths))
    while sum(widths) >= columns:
        widths.pop()
    return text[: len(widths)] + "…" + " " * (columns - 1 - sum(widths))


def _width(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
