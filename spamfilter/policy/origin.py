"""Read a message's sender, recipients and thread. A store keeps addresses and Message-IDs only as digests."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamfilter.features.extract import Features
from spamfilter.mail.addresses import mailboxes, message_ids
from spamfilter.mail.decoding import decode_header
from spamfilter.mail.headers import Header, read_head
from spamfilter.mail.identity import canonical, short_digest
from spamfilter.mail.limits import MAX_HEADER_BYTES
from spamfilter.policy import dmarc
from spamfilter.policy.plain_from import plain_sender

_MOST_SENDERS, _MOST_ANSWERED, _MOST_RECIPIENTS = 10, 10, 1000
_LONGEST_ENCODED = 4000
_DAEMON = r'(?ai)(?=.*(?:mailer-daemon|postmaster|<>))[\w\s"()<>-]{0,100}'


class Sent(NamedTuple):
    """A message that the user sent, in digests."""

    time: int  # in microseconds
    senders: list[str]
    recipients: list[str]
    message_ids: list[str]


def senders(headers: list[Header]) -> list[str]:
    """List the addresses in From. Encoded words are searched only if there is none outside them."""
    found = mailboxes(headers, ("from",), _MOST_SENDERS)
    if found and "?" not in found[0]:
        return found
    values = [value[:_LONGEST_ENCODED].replace('"', "") for name, value in headers if name == "from" and "=?" in value]
    decoded = [decode_header(value, "utf-8").encode(errors="replace") for value in values[:_MOST_SENDERS]]
    hidden = mailboxes([("from", each.decode("latin-1")) for each in decoded], ("from",), _MOST_SENDERS)
    return list(dict.fromkeys([*hidden, *(address for address in found if not hidden or "?" not in address)]))


def former_spellings(headers: list[Header], addresses: list[str]) -> list[str]:
    """List the other spellings, by IDNA 2003, under which earlier releases stored these senders."""
    if "xn--" not in "".join(addresses):
        return []
    return [each for each in mailboxes(headers, ("from",), _MOST_SENDERS, idna_2003=True) if each not in addresses]


def credible_sender(headers: list[Header], head: bytes, authserv_ids: Sequence[str]) -> str:
    """Return the sender's address, or "" if it may be forged.

    `head` is the header block as written. If it is past the limit, a failure may be in the part that was not read.
    """
    addresses, results = senders(headers), dmarc.all_results(headers)
    if len(addresses) != 1 or "fail" in results or len(head) > MAX_HEADER_BYTES:
        return ""
    address, checks = addresses[0], dmarc.checks(headers, authserv_ids) if results else []
    for former in former_spellings(headers, addresses):  # a server may still spell it so, and have checked that domain
        if dmarc.Check(former.rpartition("@")[2], vouches=True) in checks:
            address = former
    domain = address.rpartition("@")[2]
    # For a subdomain, Gmail names the parent whose policy it applied. A list may report on the From that it replaced.
    are_ours = [f".{domain}".endswith(f".{check.domain}") for check in checks]
    if all(are_ours) and results == {"pass"} and dmarc.Check(domain, vouches=True) in checks:
        return address
    is_plain = plain_sender(head) == address and [name for name, _ in headers].count("from") == 1
    return address if is_plain and all(are_ours[:1]) else ""


def contact_of(message: Features, authserv_ids: Sequence[str]) -> str:
    """Return the digest of the sender's address, or "" if it may be forged."""
    address = message.attempt(lambda: credible_sender(message.headers, message.head, authserv_ids), "")
    return short_digest(address) if address else ""


def is_anonymous_bounce(message: Features) -> bool:
    """Say whether it is a bounce with no address to forge, as `From: MAILER-DAEMON`, and no failure against it."""
    if not message.returned_ids or len(message.head) > MAX_HEADER_BYTES:
        return False
    is_daemon = all(re.fullmatch(_DAEMON, value) for name, value in message.headers if name == "from")
    return is_daemon and not senders(message.headers) and "fail" not in dmarc.all_results(message.headers)


def answered(message: Features) -> list[str]:
    """Return the digests of the last Message-IDs in its thread, and of the mail that it returns if it is a bounce."""
    named = message_ids(message.headers, ("references",)) + message_ids(message.headers, ("in-reply-to",))
    return _digests(named[-_MOST_ANSWERED:] + message.returned_ids[:_MOST_ANSWERED])


def read_sent(raw: bytes, time: int, sender: str = "", recipients: Iterable[str] = ()) -> Sent:
    """Read a sent message's addresses, with the envelope's if given. An automatic reply yields no recipients."""
    head = canonical(raw[:MAX_HEADER_BYTES])
    headers = read_head(head, 0, len(head), MAX_HEADER_BYTES)[0]
    prefix = "resent-" if any(name == "resent-from" for name, _ in headers) else ""  # redirected mail
    own = _digests([*mailboxes(headers, (f"{prefix}from",), _MOST_SENDERS), *filter(None, [sender])])
    if any(name == "auto-submitted" and not value.lower().startswith("no") for name, value in headers):
        return Sent(time, own, [], [])
    named = mailboxes(headers, (f"{prefix}to", f"{prefix}cc", f"{prefix}bcc"), _MOST_RECIPIENTS)
    written_to = [*recipients, *named][:_MOST_RECIPIENTS]
    return Sent(time, own, _digests(written_to), _digests(message_ids(headers, (f"{prefix}message-id",))[:1]))


def _digests(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(map(short_digest, texts)))
