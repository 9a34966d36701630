"""What stays the same of a message however it was stored, and the digest that names it. Compiled."""

import re
from itertools import chain

from spamfilter.mail.headers import Header, split_headers
from spamfilter.mail.limits import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES

# Filters and mail stores add these. They tell the label or the reader's habits, and differ between copies.
_ADDED_NAMES = frozenset(
    """status x-status x-keywords x-uid x-uidl x-tuid x-imap x-imapbase content-length lines x-label x-account-key
    x-gmail-labels x-gm-thrid x-gm-msgid x-gm-labels x-folder x-bogosity x-spam x-junk x-junkmail x-cm-score
    x-ms-exchange-organization-scl x-ms-exchange-organization-pcl x-message-delivery x-message-info
    x-yahoofilteredbulk x-apple-action x-icl-score x-suspected-spam x-qq-spam x-qq-xmailinfo
    x-ui-filterresults ui-inboundreport x-gmx-antispam""".split()
)
_ADDED_PREFIXES = tuple(
    """x-spam x-rspam x-mozilla- x-evolution x-kmail- x-offlineimap x-getmail- x-dspam- x-crm114- x-pm-spam
    x-microsoft-antispam x-forefront-antispam x-ms-exchange-antispam x-exchange-antispam x-coremail-antispam
    x-barracuda-spam x-proofpoint-spam x-mailscanner-spam x-antispam x-vr-spam x-me-spam""".split()
)

_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+>?From (?![ \t]*:).*\n)?(?:(?:[ \t]*+\n)++(?=[\w-]++: ))?")
_ESCAPED_FROM = re.compile(rb"\n>++From ")
_STRAY_RETURNS = rb"(?<!\r)\r++\n"


def canonical(raw: bytes) -> bytes:
    """Drop what stores vary: BOM, envelope line, line ends, `>From` escapes and blank lines at either end."""
    raw = raw[:MAX_MESSAGE_BYTES]
    if raw.find(b"\r") >= 0:  # `in` is slower on bytes
        raw = raw.replace(b"\r\n" if b"\n" in raw else b"\r", b"\n")
        if b"\r\n" in raw:
            raw = _replaced(re.compile(_STRAY_RETURNS), b"\n", raw)
    if preamble := _PREAMBLE.match(raw):
        raw = raw[preamble.end() :]
    if raw.find(b">From") >= 0:
        raw = _replaced(_ESCAPED_FROM, b"\nFrom ", raw)
    return raw.rstrip()


def _replaced(pattern: re.Pattern[bytes], new: bytes, raw: bytes) -> bytes:
    """Do as `pattern.sub`, which holds some hundred bytes for each match until it is done."""
    changed, kept = bytearray(), 0
    for found in pattern.finditer(raw):
        changed += raw[kept : found.start()] + new
        kept = found.end()
    changed += raw[kept:]
    return bytes(changed)


def own_headers(headers: list[Header]) -> list[Header]:
    """Leave out the headers that filters and stores add."""
    return [header for header in headers if not _is_added(header[0])]


def _is_added(name: str) -> bool:
    return name in _ADDED_NAMES or (name[0] == "x" and name.startswith(_ADDED_PREFIXES))


def read_head(raw: bytes, start: int, end: int, limit: int = MAX_HEADER_BYTES) -> tuple[list[Header], int]:
    """Return the headers at `start` in canonical bytes, reading at most `limit`, and where the body begins."""
    if raw.startswith(b"\n", start, end):
        return [], start + 1
    blank = raw.find(b"\n\n", start, end)
    stop = end if blank < 0 else blank
    block = raw[start : min(stop, start + limit)]
    headers, taken = split_headers(block)
    if headers and taken == len(block):
        return headers, min(stop + 2, end) if blank >= 0 else start + taken
    return headers, start + taken


def identity(raw: bytes) -> str:
    """Digest a message's content, so that every stored copy of it has one name."""
    raw = canonical(raw)
    headers, body = read_head(raw, 0, len(raw))
    head = "\0".join(chain.from_iterable(own_headers(headers))).encode("latin-1")
    return _digest(head.translate(None, b" \t\n") + b"\n" + raw[body:])  # without white space, folding is nothing


def text_identity(text: str) -> str:
    """Digest plain text that is not mail."""
    return _digest(b"\0" + " ".join(text.split()).encode("utf-8", "surrogatepass"))


def _digest(data: bytes) -> str:
    from hashlib import sha256

    return sha256(data).hexdigest()[:32]
