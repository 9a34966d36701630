# cython: boundscheck=False, wraparound=False
"""Split a block of headers into names and values. Compiled; the C types are in headers.pxd.

Values are Latin-1 text, so that each character stands for one byte. Rules for broken blocks:

- A line like `name=value` continues the header before it if that ends in a semicolon.
- Other lines that are no header are skipped. If no header follows them, the body began without its blank line.
- A block that opens with such a line and has no everyday header is all body.
"""

Header = tuple[str, str]

_EVERYDAY = frozenset({"from", "to", "subject", "date", "received", "message-id", "content-type"})
_LONGEST_NAME = 200


def split_headers(block: bytes) -> tuple[list[Header], int]:
    """Return (lower-case name, value) pairs, and how much of the block they took."""
    headers: list[Header] = []
    text, length, value = block.decode("latin-1"), len(block), ""
    start = taken = 0
    while start < length:
        end = _field_end(block, start, length)
        colon = _colon(block, start, end)
        if colon >= 0:
            value = _trimmed(block, text, colon + 1, end)
            headers.append((_trimmed(block, text, start, colon).lower(), value))
            taken = end + 1
        elif taken == start and value.endswith(";") and "=" in text[start : start + 20]:
            value = f"{value} {_trimmed(block, text, start, end)}"[:4096]
            headers.append((headers.pop()[0], value))
            taken = end + 1
        start = end + 1
    if _colon(block, 0, length) < 0 and _EVERYDAY.isdisjoint(dict(headers)):
        return [], 0
    return headers, min(taken, length)


def unfold(value: str) -> str:
    """Values keep the line breaks of their folds until they are shown or decoded."""
    return value.replace("\n", "")


def _trimmed(block: bytes, text: str, start: int, end: int) -> str:
    while start < end and block[start] in b" \t\n":
        start += 1
    while start < end and block[end - 1] in b" \t\n":
        end -= 1
    return text[start:end]


def _field_end(block: bytes, start: int, length: int) -> int:
    """Find the line break that no indented line follows."""
    for end in range(start, length):
        if block[end] == ord("\n") and (end + 1 == length or block[end + 1] not in b" \t"):
            return end
    return length


def _colon(block: bytes, start: int, end: int) -> int:
    """Find the colon after a header's name, or return -1."""
    at, end = start, min(end, start + _LONGEST_NAME)
    while at < end and 32 < block[at] < 127 and block[at] not in b":<":
        at += 1
    if at == start:
        return -1
    while at < end and block[at] in b" \t":
        at += 1
    is_url = at + 2 < end and block[at + 1] == block[at + 2] == ord("/")
    return at if at < end and block[at] == ord(":") and not is_url else -1
