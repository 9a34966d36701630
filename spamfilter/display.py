"""Make mail text safe to show."""

import re
import time
from bisect import bisect_left

# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Return one line that can neither steer a terminal nor break a row."""
    return text if text.isprintable() else re.sub(_UNSAFE, " ", text)


def fit(text: str, columns: int) -> str:
    """Pad or cut text to a width on the terminal, where a Chinese character takes two columns."""
    text = printable(text[: 4 * columns])
    if (used := _width(text)) > columns:
        kept = bisect_left(range(len(text) + 1), columns, key=lambda end: _width(text[:end])) - 1
        text, used = text[:kept] + "…", _width(text[:kept]) + 1
    return text + " " * (columns - used)


def _width(text: str) -> int:
    if text.isascii():  # which spares a slow import
        return len(text)
    from wcwidth import wcswidth

    return wcswidth(text)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def ago(when: float) -> str:
    seconds = time.time() - when
    units = [(size, unit) for size, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")) if seconds >= size]
    return f"{plural(int(seconds // units[0][0]), units[0][1])} ago" if units else "just now"
