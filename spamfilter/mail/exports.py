"""What mail programs note about each message in the mboxes that they write. Compiled; the C types are in exports.pxd.

A note counts only among the first headers, where the program puts it. Further down, the sender may have written it.
"""

import re
from collections.abc import Iterable, Iterator

from spamfilter._primitives import native
from spamfilter.mail.decoding import decode_header
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

_NOTES = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+From .*+\n"
    rb"((?:X-(?:Mozilla-|GM-|Gmail-|Account-Key|UIDL).*+\n(?:[ \t].*+\n|(?!))*+|(?!))++)",
    re.I,
)
_MOZILLA_STATUS = rb"(?im)^X-Mozilla-Status(2?): *+([0-9a-f]{4,8})\b"
_DELETED_BIT = {b"": 0x0008, b"2": 0x0020_0000}  # expunged, and marked as deleted on an IMAP server
_GMAIL_LABELS = rb"(?im)^X-Gmail-Labels:(.*+(?:\n[ \t].*+|(?!))*+)"
_CONTENT_LENGTH = re.compile(rb"\nContent-[Ll]ength: *+(\d{1,9}) *+\r?\n")
_LONGEST_HEAD = 1 << 16  # in which Content-Length is looked for
_BLANK_LINE = (0, -1, -2)  # one may follow the body, uncounted
_MOST_PIECES = 100  # so that a wrong length holds up few messages


def notes(raw: bytes) -> bytes:
    """Return the header lines that a mail program put first, if any."""
    found = _NOTES.match(raw)
    return found[1] if found else b""


def is_deleted(notes: bytes) -> bool:
    """Thunderbird keeps a message that was deleted or moved until the folder is compacted."""
    return any(int(bits, 16) & _DELETED_BIT[which] for which, bits in re.findall(_MOZILLA_STATUS, notes))


def gmail_labels(notes: bytes) -> list[str]:
    """Google Takeout puts all mail in one mbox, and names its folders here."""
    found = re.search(_GMAIL_LABELS, notes)
    text = decode_header(found[1].decode("latin-1").replace("\r", ""), "utf-8") if found else ""
    return [quoted or plain.strip() for quoted, plain in re.findall(r'\s*"([^"]*)"|([^,]+)', text)]


def rejoined(batches: Iterable[list[bytes]]) -> Iterator[list[bytes]]:
    """Undo the splits within a body that Content-Length counts, as in mboxcl2, where `From ` is never escaped.

    Such lengths are often stale, so one is believed only if it ends exactly where a message does, with the line ends
    as they are or as they were before a copy made them CRLF.
    """
    held: list[bytes] = []
    missing = returns = 0  # bytes of the first held message's body, and the CRs in what is held of it
    for batch in batches:
        whole, waiting = [], batch[::-1]
        while waiting:
            piece = waiting.pop()
            if held:
                missing, returns = missing - len(piece), returns + piece.count(b"\r\n")
            else:
                missing, returns = _missing_bytes(piece)
            held.append(piece)
            fits = missing in _BLANK_LINE or missing + returns in _BLANK_LINE
            if not fits and missing + returns > 0 and len(held) < _MOST_PIECES:
                continue
            if len(held) > 1 and not fits:
                waiting += held[:0:-1]
                del held[1:]
            whole.append(b"".join(held))
            held = []
        yield whole
    yield held


def _missing_bytes(raw: bytes) -> tuple[int, int]:
    data, at, end, length = raw, -1, min(len(raw), _LONGEST_HEAD), None
    while (at := native.find_byte(data, ord("\n"), at + 1, end)) < end - 1:
        if data[at + 1] == ord("C"):
            length = length or _CONTENT_LENGTH.match(raw, at)
        elif data[at + 1] in b"\r\n" and raw.startswith((b"\n\n", b"\n\r\n"), at):
            if not length or int(length[1]) > MAX_MESSAGE_BYTES:
                break
            body = raw.index(b"\n", at + 1) + 1
            return body + int(length[1]) - len(raw), raw.count(b"\r\n", body)
    return 0, 0
