"""Whether a media query holds where mail is read: on a desktop and on a phone, in a light theme."""

import re
from functools import lru_cache

NEVER, SOMETIMES, ALWAYS = 0, 1, 2

_SCREENS = (1280, 375)  # widths in pixels
_LONGEST = 500
_WIDTH = r"\(\s*(min|max)-(?:device-)?width\s*:\s*(\d+(?:\.\d+)?)(px|r?em|)\s*\)"


def applies(queries: str) -> int:
    """Judge a list of queries, in lower case."""
    return SOMETIMES if len(queries) > _LONGEST else _applies(queries)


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
