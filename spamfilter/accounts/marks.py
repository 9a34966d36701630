"""Read in a message's headers when it was delivered, and whether this filter called it spam then."""

import re
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from spamfilter.engine import Engine
from spamfilter.errors import StoreError
from spamfilter.mail.headers import Header, read_head
from spamfilter.mail.identity import canonical
from spamfilter.mail.limits import MAX_HEADER_BYTES

NOTICE = "X-Spamfilter-Notice"
_LOCAL_HOP = r"\A\Z|\swith \w*SMTPS?A\s+id\s|\Aby \S+ \(\w+, from userid"
_WHOLE_STAMP = {"x-spam-flag", "x-spam-status", "x-spam-level", "x-spam-verdict", "x-spam-probability"}
_SPAM_VERDICTS = {"x-spam-flag": "yes", "x-spam-status": "yes", "x-bogosity": "spam"}
_BOGOFILTER_ITSELF = tuple(f"version=1.2.{patch}" for patch in range(6))  # ours gives its own version


def is_flagged(raw: bytes, has_judged: bool) -> bool:
    """Say whether this filter flagged a message as spam at delivery.

    Behind Exim a bare flag is all that shows. Treat that as ours, unless SpamAssassin or bogofilter wrote it.
    """
    headers = [(name, value.lower()) for name, value in _headers(raw)]
    if ("x-spam-verdict", "spam") in headers:
        return True
    if any(name == "x-spam-checker-version" and value.startswith("spamassassin") for name, value in headers):
        return False
    headers = [(name, value) for name, value in headers if not value.endswith(_BOGOFILTER_ITSELF)]
    flags = (value.startswith(_SPAM_VERDICTS[name]) for name, value in headers if name in _SPAM_VERDICTS)
    return has_judged and any(flags)


def is_notice(raw: bytes) -> bool:
    """Say whether this is a notice that we put in an inbox. A forged one would have been received by a server."""
    if NOTICE.encode() not in raw[:4096]:
        return False
    names = {name for name, _ in _headers(raw)}
    return NOTICE.lower() in names and "received" not in names


def is_local(raw: bytes) -> bool:
    """Say whether a mail server had a message from a user who logged in, from a program of its own, or from nobody."""
    hops = (
        value for name, value in _headers(raw) if name == "received" and not re.search(r"\swith LMTP\s+id\s", value)
    )
    return bool(re.search(_LOCAL_HOP, next(hops, "")))


def is_stamped(raw: bytes) -> bool:
    return any(name == "x-spam-probability" for name, _ in _headers(raw))


def is_in_history(raw: bytes, engine: Engine) -> bool | None:
    """Say whether the history has a row of a message, or return None if there is no telling."""
    alias = engine.identify(raw).alias
    with suppress(StoreError):
        return bool(engine.history.find([alias])) if alias and engine.history.is_on else None
    return None


def was_filed(raw: bytes, engine: Engine) -> bool:
    """Say whether the history has it that `sync` called a message spam. That leaves no mark on the message."""
    with suppress(StoreError):
        rows = engine.history.find([engine.identify(raw).alias]).values() if engine.history.is_on else ()
        return any((row.route, row.verdict) == ("sync", "spam") for each in rows for row in each)
    return False


def is_forged(raw: bytes, engine: Engine) -> bool:
    """Say whether a flag came with the message. Had we set it, the history would know the message."""
    if (is_known := is_in_history(raw, engine)) is not None:
        return not is_known
    names = {name for name, _ in _headers(raw)}
    return not (names >= _WHOLE_STAMP or "x-bogosity" in names)


def arrival(raw: bytes, stored: int) -> int:
    """Return when a message came: the last server's stamp if earlier, since a fresh mirror dates every file today."""
    stamp = next((value for name, value in _headers(raw) if name == "received"), "").rpartition(";")[2]
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(stamp):
            return max(min(mktime_tz(parts), stored), 1)
    return stored


def _headers(raw: bytes) -> list[Header]:
    head = canonical(raw[:MAX_HEADER_BYTES])
    return read_head(head, 0, len(head), MAX_HEADER_BYTES)[0]
