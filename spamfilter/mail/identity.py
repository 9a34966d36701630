"""What stays the same of a message however it was stored, and the digest that names it. Compiled."""

import re

from spamfilter._primitives import native
from spamfilter._primitives.memo import Memo
from spamfilter.mail.headers import Header, read_head
from spamfilter.mail.limits import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES
from spamfilter.mail.mbox import find_from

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
_IS_ADDED = Memo(lambda name: name in _ADDED_NAMES or name.startswith(_ADDED_PREFIXES))

_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*+>?From (?![ \t]*:).*\n)?(?:(?:[ \t]*+\n|(?!))++(?=[\w-]++: ))?")


def canonical(raw: bytes) -> bytes:
    """Drop what stores vary: BOM, envelope line, line ends, `>From` escapes and blank lines at either end."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raw = raw[:MAX_MESSAGE_BYTES]
    if _has_return(raw):
        raw = raw.replace(b"\r\n" if b"\n" in raw else b"\r", b"\n")
        if _has_return(raw):
            raw = _without_stray_returns(raw)
    preamble = _PREAMBLE.match(raw)
    data, start, end = raw, preamble.end() if preamble else 0, len(raw)
    while end > start and data[end - 1] in b" \t\n\r\v\f":
        end -= 1
    return _unescaped(raw, start, end)


def _has_return(raw: bytes) -> bool:
    return native.find_byte(raw, ord("\r"), 0, len(raw)) < len(raw)


def _unescaped(raw: bytes, start: int, end: int) -> bytes:
    """Return a slice, without the `>` signs between a line break and `From `."""
    data, changed, kept = raw, bytearray(), start
    last = start - 1
    while (last := find_from(raw, ord(">"), last + 1)) >= 0:
        before = last
        while before > start and data[before] == ord(">"):
            before -= 1
        if data[before] == ord("\n"):
            changed += raw[kept : before + 1]
            kept = last + 1
    return bytes(changed) + raw[kept:end] if changed else raw[start:end]


def _without_stray_returns(raw: bytes) -> bytes:
    """Drop the returns before each line feed. A regular expression takes seconds if there are millions."""
    changed = bytearray(raw)
    data, kept = changed, 0
    for at in range(len(raw)):
        while data[at] == ord("\n") and kept and data[kept - 1] == ord("\r"):
            kept -= 1
        data[kept] = data[at]
        kept += 1
    return bytes(memoryview(changed)[:kept])


def own_headers(headers: list[Header]) -> list[Header]:
    """Leave out the headers that filters and stores add."""
    return [header for header in headers if not _IS_ADDED.get(header[0])]


def identity(raw: bytes) -> str:
    """Digest a message's content, so that every stored copy of it has one name."""
    raw = canonical(raw)
    headers, body = read_head(raw, 0, len(raw), MAX_HEADER_BYTES)
    return identity_of(own_headers(headers), raw[body:])


def identity_of(headers: list[Header], body: bytes) -> str:
    """Do the same for a message that has been taken apart: its own headers, undecoded, and its canonical body."""
    pieces: list[str] = []
    for name, value in headers:
        pieces.append(name)
        pieces.append(value)
    head = "\0".join(pieces).encode("latin-1").translate(None, b" \t\n")  # without white space, folding is nothing
    return _digest(head + b"\n", body)


def text_identity(text: str) -> str:
    """Digest plain text that is not mail."""
    return _digest(b"\0", " ".join(text.split()).encode("utf-8", "surrogatepass"))


def short_digest(name: str) -> str:
    """Digest an address or a Message-ID."""
    return _digest(b"\1", name.encode("utf-8", "surrogatepass"))[:16]


def _digest(first: bytes, second: bytes) -> str:
    import hashlib  # only learning needs it, and it loads OpenSSL

    hashed = hashlib.sha256(first)
    hashed.update(second)
    return hashed.hexdigest()[:32]
