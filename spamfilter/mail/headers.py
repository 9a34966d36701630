# cython: boundscheck=False, wraparound=False
"""Split a block of headers into names and values. Compiled; the C types are in headers.pxd.

Values are Latin-1 text, so that each character stands for one byte. Rules for broken blocks:

- A line like `name=value` continues the header before it if that ends in a semicolon.
- Other lines that are no header are skipped. If no header follows them, the body began without its blank line.
- A block that opens with such a line and has no everyday header is all body.
"""

from spamfilter._primitives import native
from spamfilter._primitives.memo import Memo

Header = tuple[str, str]

_EVERYDAY = frozenset({"from", "to", "subject", "date", "received", "message-id", "content-type"})
_LONGEST_NAME = 200
_NAMES = Memo(lambda spelling: spelling.decode().rstrip().lower())


def read_head(raw: bytes, start: int, end: int, limit: int) -> tuple[list[Header], int]:
    """Return the (lower-case name, value) pairs at `start` in canonical bytes, and where the body begins.

    Headers past the first `limit` bytes are passed over.
    """
    headers: list[Header] = []
    data, stop, value = raw, min(end, len(raw), start + limit), ""
    at = taken = start
    while at < stop and data[at] != ord("\n"):
        field_end = _field_end(data, at, stop)
        colon = _colon(data, at, field_end)
        if colon >= 0:
            value = _trimmed(data, colon + 1, field_end)
            headers.append((_NAMES.get(data[at:colon]), value))
            taken = field_end + 1
        elif taken == at and value.endswith(";") and _opens_with_parameter(data, at, stop):
            value = f"{value} {_trimmed(data, at, field_end)}"[:4096]
            headers.append((headers.pop()[0], value))
            taken = field_end + 1
        at = field_end + 1
    if at > start and _colon(data, start, stop) < 0 and not _has_everyday(headers):
        return [], start
    if taken >= stop and headers:  # they run up to the limit, or to the end
        blank = raw.find(b"\n\n", stop - 1, end)
        return headers, stop if blank < 0 else blank + 2
    met_blank_line = taken == at < stop
    return headers, taken + 1 if met_blank_line else taken


def is_plain(raw: bytes, end: int) -> bool:
    """Say whether the headers before `end` need no decoding: no 8-bit byte, escape or encoded word."""
    data, odd, end = raw, 0, min(end, len(raw))
    for at in range(end):  # no branches, so that the compiler takes many bytes at a time
        odd |= (data[at] > 127) | (data[at] == 27)
    for at in range(end - 1):
        odd |= (data[at] == ord("=")) & (data[at + 1] == ord("?"))
    return not odd


def unfold(value: str) -> str:
    """Values keep the line breaks of their folds until they are shown or decoded."""
    return value.replace("\n", "") if "\n" in value else value


def _has_everyday(headers: list[Header]) -> bool:
    return any(header[0] in _EVERYDAY for header in headers)


def _trimmed(data: bytes, start: int, end: int) -> str:
    while start < end and data[start] in b" \t\n":
        start += 1
    while start < end and data[end - 1] in b" \t\n":
        end -= 1
    return data[start:end].decode("latin-1")


def _opens_with_parameter(data: bytes, start: int, stop: int) -> bool:
    return b"=" in data[start : min(start + 20, stop)].partition(b"\n\n")[0]


def _field_end(data: bytes, start: int, stop: int) -> int:
    """Find the line break that no indented line follows."""
    end = native.find_byte(data, ord("\n"), start, stop)
    while end + 1 < stop and data[end + 1] in b" \t":
        end = native.find_byte(data, ord("\n"), end + 1, stop)
    return end


def _colon(data: bytes, start: int, end: int) -> int:
    """Find the colon after a header's name, or return -1."""
    at, end = start, min(end, start + _LONGEST_NAME)
    while at < end and 32 < data[at] < 127 and data[at] not in b":<":
        at += 1
    if at == start:
        return -1
    while at < end and data[at] in b" \t":
        at += 1
    is_url = at + 2 < end and data[at + 1] == data[at + 2] == ord("/")
    return at if at < end and data[at] == ord(":") and not is_url else -1
