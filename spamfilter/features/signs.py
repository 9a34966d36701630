"""Facts about a message that no single word shows: who vouches for it, and whether it is what it seems.

Compiled; the C types are in signs.pxd.
"""

import re

from spamfilter.features.normalise import disguises
from spamfilter.mail.message import Message

_RESULT = r"(?i)\b(spf|dkim|dmarc|arc)\s*+=\s*+([a-z]++)"
_SIGNER = r"\bd\s*+=\s*+([\w.-]++)"
_SHOWN_HOST = r"(?i)(?:https?://)?((?:[a-z0-9-]++\.)++[a-z]{2,}+)(?:[/:?]|$)"
_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "gov", "ne", "net", "or", "org"})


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


def _organisation(name: str) -> str:
    """Return roughly the registered domain of a host or address: example.com, or example.com.cn."""
    host = name[name.rfind("@") + 1 :].lower()
    top = host.rfind(".")
    second = host.rfind(".", 0, max(top, 0))
    if second >= 0 and len(host) - top == 3 and host[second + 1 : top] in _SECOND_LEVELS:
        second = host.rfind(".", 0, second)
    return host[second + 1 :]


def _compared(name: str, home: str) -> str:
    return "same-domain" if _organisation(name) == home else "other-domain"


def signs(message: Message, sender: str) -> list[str]:
    headers = message.first
    found = disguises(headers.get("subject", "")) + disguises(message.text) + _authentication(headers)
    if sender:
        found += _alignment(headers, sender)
    for page in message.pages:
        if page.hidden and (size := len(page.hidden.split())):
            found.append(f"hidden-words:{1 << size.bit_length() - 1}")
        for target, shown in page.links:
            found += _link(target, shown)
    return found


def _authentication(headers: dict[str, str]) -> list[str]:
    found = []
    # Only the topmost results count: the user's own server wrote those, and a sender can write any below.
    if results := headers.get("authentication-results"):
        found += [f"{method}={result}".lower() for method, result in re.findall(_RESULT, results)]
    if spf := headers.get("received-spf"):
        found += [f"spf={result.lower()}" for result in spf.split(None, 1)[:1]]
    return found


def _alignment(headers: dict[str, str], sender: str) -> list[str]:
    home, found = _organisation(sender), []
    for name in ("reply-to", "return-path", "message-id"):
        if name in headers:
            found.append(f"{name}:{_compared(address(headers[name]), home)}")
    if "dkim-signature" in headers and (signer := re.search(_SIGNER, headers["dkim-signature"])):
        found.append(f"signer:{_compared(signer[1], home)}")
    written = headers["from"]
    if written.find("@") != written.rfind("@") and _address_around(written, written.find("@")) not in (sender, ""):
        found.append("from:shows-other-address")
    return found


def _link(target: str, shown: str) -> list[str]:
    start = end = target.find("://", 0, 8) + 3
    if start < 3:
        return []
    while end < len(target) and target[end] not in "/?#":
        end += 1
    sign, found = target.rfind("@", start, end), []
    if sign >= 0:
        found.append("link:user-before-host")
    start = max(start, sign + 1)
    port = target.find(":", start, end)
    host = target[start : end if port < 0 else port]
    if host and host[-1].isdigit():
        found.append("link:numeric-host")
    if "xn--" in host:
        found.append("link:punycode")
    if "." in shown and (claimed := re.match(_SHOWN_HOST, shown)):
        found.append(f"link:shows-{_compared(claimed[1], _organisation(host))}")
    return found
