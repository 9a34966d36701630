"""Split a block of headers into names and values. Compiled; the C types are in headers.pxd.

The block is Latin-1 text, so that each character stands for one byte. Rules for broken blocks:

- A line like `name=value` continues the header before it if that ends in a semicolon.
- Other lines that are no header are skipped. If no header follows them, the body began without its blank line.
- A block that opens with such a line and has no everyday header is all body.
"""

Header = tuple[str, str]

_EVERYDAY = frozenset({"from", "to", "subject", "date", "received", "message-id", "content-type"})
_LONGEST_NAME = 200


def split_headers(block: str) -> tuple[list[Header], int]:
    """Return (lower-case name, unfolded value) pairs, and how much of the block they took."""
    headers: list[Header] = []
    start = taken = 0
    while start < len(block):
        end = _field_end(block, start)
        colon = _colon(block, start, end)
        if colon >= 0:
            headers.append((block[start:colon].rstrip().lower(), _unfold(block[colon + 1 : end])))
            taken = end + 1
        elif taken == start and headers and headers[-1][1].endswith(";") and _has_equals(block, start):
            name, value = headers.pop()
            headers.append((name, f"{value} {_unfold(block[start:end])}"[:4096]))
            taken = end + 1
        start = end + 1
    if _colon(block, 0, len(block)) < 0 and _EVERYDAY.isdisjoint(dict(headers)):
        return [], 0
    return headers, min(taken, len(block))


def _has_equals(block: str, start: int) -> bool:
    return "=" in block[start : start + 20]


def _unfold(value: str) -> str:
    return value.replace("\n", "").strip(" \t")


def _field_end(block: str, start: int) -> int:
    """Find the line break that no indented line follows."""
    end = block.find("\n", start)
    while 0 <= end < len(block) - 1 and block[end + 1] in " \t":
        end = block.find("\n", end + 1)
    return len(block) if end < 0 else end


def _colon(block: str, start: int, end: int) -> int:
    """Find the colon after a header's name, or return -1."""
    at, end = start, min(end, start + _LONGEST_NAME)
    while at < end and 32 < ord(block[at]) < 127 and block[at] not in ":<":
        at += 1
    if at == start:
        return -1
    while at < end and block[at] in " \t":
        at += 1
    if at < end and block[at] == ":" and not block.startswith("//", at + 1):
        return at
    return -1
