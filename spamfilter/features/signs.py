"""Facts about a message that no single word shows: who vouches for it, and whether it is what it seems."""

import re
from collections.abc import Iterator

from spamfilter.features.normalise import INVISIBLE
from spamfilter.mail.message import Message

_ADDRESS = re.compile(r"(?<![\w.+=-])[\w.+=-]++@([\w-]++(?:\.[\w-]++)*+)")
_RESULT = re.compile(r"\b(spf|dkim|dmarc|arc)\s*+=\s*+([a-z]++)", re.IGNORECASE)
_SIGNER = re.compile(r"\bd\s*+=\s*+([\w.-]++)")
_HOST = re.compile(r"https?://(?:([^/?#@\s]*+)@)?([^/?#:\s]++)", re.IGNORECASE)
_SHOWN_HOST = re.compile(r"(?:https?://)?((?:[a-z0-9-]++\.)++[a-z]{2,}+)(?:[/:?]|$)", re.IGNORECASE)
_MIXED_SCRIPTS = re.compile("[\u0370-\u052f](?:(?<=[A-Za-z].)|(?=[A-Za-z]))")
_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "gov", "ne", "net", "or", "org"})


def address(value: str) -> str:
    """Return the mailbox in a From-like header. It comes last; a display name may hold a false one."""
    found = [match[0] for match in _ADDRESS.finditer(value)]
    return found[-1].lower() if found else ""


def organisation(name: str) -> str:
    """Return roughly the registered domain of a host or address: example.com, or example.com.cn."""
    labels = name.lower().rpartition("@")[2].rstrip(".").rsplit(".", 3)
    deep = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3:] if deep else labels[-2:])


def signs(message: Message, sender: str) -> Iterator[str]:
    yield from _authentication(message.first, sender)
    yield from _disguises(message.first.get("subject", ""))
    yield from _disguises(message.text)
    for page in message.pages:
        if size := len(page.hidden.split()):
            yield f"hidden-words:{1 << size.bit_length() - 1}"
        for target, shown in page.links:
            yield from _link(target, shown)


def _authentication(headers: dict[str, str], sender: str) -> Iterator[str]:
    # Only the topmost results count: the user's own server wrote those, and a sender can write any below.
    for method, result in _RESULT.findall(headers.get("authentication-results", "")):
        yield f"{method}={result}".lower()
    if spf := headers.get("received-spf", "").split(None, 1):
        yield f"spf={spf[0].lower()}"
    if not sender:
        return
    home = organisation(sender)
    for name in ("reply-to", "return-path", "message-id"):
        if name in headers:
            yield f"{name}:{'same' if organisation(address(headers[name])) == home else 'other'}-domain"
    if signer := _SIGNER.search(headers.get("dkim-signature", "")):
        yield f"signer:{'same' if organisation(signer[1]) == home else 'other'}-domain"
    if (shown := _ADDRESS.search(headers["from"])) and shown[0].lower() != sender:
        yield "from:shows-other-address"


def _disguises(text: str) -> Iterator[str]:
    if not text.isascii():
        if _MIXED_SCRIPTS.search(text):
            yield "mixed-scripts"
        if INVISIBLE.search(text):
            yield "invisible-characters"


def _link(target: str, shown: str) -> Iterator[str]:
    if not (host := _HOST.match(target)):
        return
    if host[1] is not None:
        yield "link:user-before-host"
    if host[2].replace(".", "").isdigit():
        yield "link:numeric-host"
    if "xn--" in host[2]:
        yield "link:punycode"
    if "." in shown and (claimed := _SHOWN_HOST.match(shown)):
        yield f"link:shows-{'same' if organisation(claimed[1]) == organisation(host[2]) else 'other'}-domain"
