"""Make mail text safe to show."""

import re
import time
from bisect import bisect_left

# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_LOOKALIKES = "[\u0250-\u058f\u13a0-\u167f\u1d00-\u1dff\u2000-\u2dff]"  # Greek, Cyrillic and others with Latin shapes


def printable(text: str) -> str:
    """Return one line that can neither steer a terminal nor break a row."""
    return text if text.isprintable() else re.sub(_UNSAFE, " ", text)


def in_own_script(text: str) -> str:
    """Spell out the Punycode domains in a text, as `例子.中国`. One that could pass for a Latin name stays as it is."""

    def spell(domain: re.Match[str]) -> str:
        try:
            labels = [
                each[4:].encode().decode("punycode") if each[:4] == "xn--" else each for each in domain[0].split(".")
            ]
        except UnicodeError:
            return domain[0]
        name, is_latin = ".".join(labels), labels[-1].isascii()
        is_honest = name.isprintable() and not name.isascii()
        return name if is_honest and not (is_latin and re.search(_LOOKALIKES, name)) else domain[0]

    return re.sub(r"(?a)(?<![\w.-])[\w.-]++(?!@)", spell, text) if "xn--" in text else text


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
