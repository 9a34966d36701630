"""Facts about a message that no single word shows: who vouches for it, and whether it is what it seems.

Compiled; the C types are in signs.pxd.
"""

import re

from spamfilter.features.domains import registered
from spamfilter.mail.addresses import clauses, is_from_outside
from spamfilter.mail.content import Content
from spamfilter.mail.headers import Header
from spamfilter.mail.message import Message

_SIGNER = r"\bd\s*+=\s*+([\w.-]++)"
_LONGEST, _MOST_HEADERS = 8000, 20
_RESULT = r"\s*+(spf|dkim|dmarc|arc)\s*+(?:/\s*+\d++\s*+)?=\s*+([a-z]{1,20})\b"


def address(value: str) -> str:
    """Return the mailbox in a From-like header. It comes last; a display name may hold a false one."""
    return _address_around(value, value.rfind("@"))


def _address_around(value: str, sign: int) -> str:
    if sign < 0:
        return ""
    start, end = sign, sign + 1
    while start > 0 and _is_among(value[start - 1], "._+=-"):
        start -= 1
    while end < len(value) and _is_among(value[end], "._-"):
        end += 1
    return value[start:end].lower() if start < sign < end - 1 else ""


def _is_among(char: str, signs: str) -> bool:
    """Say whether it is a letter, a digit or one of the signs."""
    return ord("a") <= ord(char) <= ord("z") or char.isalnum() or char in signs


def _compared(name: str, home: str) -> str:
    return "same-domain" if registered(name) == home else "other-domain"


def signs(message: Message, sender: str) -> list[str]:
    headers, found = message.first, _concealment(message.content)
    if message.budget.is_truncated():
        found.append("past-a-limit")
    if "authentication-results" in headers or "received-spf" in headers:
        found += results(message.headers)
    if sender:
        found += _alignment(headers, sender)
    return found


def results(headers: list[Header]) -> list[str]:
    """List what the receiving server found of the sender, as `spf=pass`.

    It says so in Authentication-Results (RFC 8601) and Received-SPF. A sender can write these too, but only below the
    server's. So those count that bear the topmost one's name, down to the next hop that came from outside.
    """
    found: list[str] = []
    result = re.compile(_RESULT).match
    hops: list[str] = []  # those met since the last results
    server, spf, read = None, "", 0
    for name, value in headers:
        if name == "authentication-results" and (read := read + 1) <= _MOST_HEADERS:
            if any(map(is_from_outside, hops)):
                break
            hops, said_here = [], clauses(value[:_LONGEST].lower())
            # Microsoft's servers leave their name out.
            writer = "" if "=" in said_here[0] else registered("".join(said_here[0].split()[:1]))
            server = writer if server is None else server
            if writer == server:
                found += [f"{said[1]}={said[2]}" for clause in said_here if (said := result(clause))]
        elif name == "received-spf":
            spf = spf or "".join(value[:20].lower().split()[:1])
        elif name == "received" and server is not None:
            hops.append(value)
    if spf and "spf=" not in "".join(found):
        found.append(f"spf={spf}")
    return found


def _concealment(content: Content) -> list[str]:
    found = []
    if content.hidden_words:
        found.append(f"hidden-words:{_rounded(content.hidden_words)}")
    if content.plain_differs:
        found.append("plain-part-differs")
    if content.only_image is not None:
        width, height = content.only_image
        found += ["only-image", f"image-size:{_rounded(width)}x{_rounded(height)}"]
    return found


def _rounded(number: int) -> int:
    """Round down to a power of two."""
    return 1 << number.bit_length() >> 1


def _alignment(headers: dict[str, str], sender: str) -> list[str]:
    home, found = registered(sender), []
    for name in ("reply-to", "return-path", "message-id"):
        if name in headers:
            found.append(f"{name}:{_compared(address(headers[name]), home)}")
    if "dkim-signature" in headers and (signer := re.search(_SIGNER, headers["dkim-signature"])):
        found.append(f"signer:{_compared(signer[1], home)}")
    written = headers["from"]
    if written.find("@") != written.rfind("@") and _address_around(written, written.find("@")) not in (sender, ""):
        found.append("from:shows-other-address")
    return found
