"""Write held and unsure mail as a message, for cron to send."""

import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime, formataddr, parseaddr

from spamfilter.display import plural, printable
from spamfilter.errors import SettingsError
from spamfilter.history.rows import Row
from spamfilter.mail.addresses import spelled_plainly

_MOST_LISTED = 500  # of each verdict
_HEADINGS = {"spam": "Held as spam", "unsure": "Unsure"}
_ADVICE = """To see why, or to correct one, give its id:

    spamfilter explain --id ID
    spamfilter learn --ham --id ID
    spamfilter learn --spam --id ID

Held mail is in your Junk folder. A correction moves it, if its account is saved."""


def digest(rows: Sequence[Row], to: str, user: str | None = None, troubles: Sequence[str] = ()) -> bytes:
    """Write the message. It leads with the troubles, which are sentences."""
    by_verdict = {verdict: [row for row in rows if row.verdict == verdict] for verdict in _HEADINGS}
    held, unsure = map(len, by_verdict.values())
    message = EmailMessage()
    message["From"] = message["To"] = _addresses(to)
    alert = "needs your attention; it " * bool(troubles)
    message["Subject"] = f"spamfilter {alert}held {plural(held, 'message')}, and was unsure of {unsure:,}"
    message["Date"] = format_datetime(datetime.now().astimezone())
    message["Auto-Submitted"] = "auto-generated"
    advice = _ADVICE.replace("ID\n", f"ID --user {shlex.quote(printable(user))}\n") if user else _ADVICE
    sections = ["\n".join(_section(verdict, listed)) for verdict, listed in by_verdict.items() if listed]
    listing = [*sections, advice] if sections else ["Nothing was held or unsure."]
    message.set_content("\n\n".join([*map(printable, troubles), *listing]))
    return bytes(message)


def _addresses(to: str) -> str:
    name, address = parseaddr(to)
    address = spelled_plainly(address) if "@" in address and not address.isascii() else address
    if not re.fullmatch(r"(?a)[\w.+=-]+(?:@[\w-]+(?:\.[\w-]+)*)?", address):
        raise SettingsError(f"{to!r} is not an address that a digest can be sent to; give one with --to")
    return formataddr((name, address))


def _section(verdict: str, rows: list[Row]) -> Iterator[str]:
    yield f"{_HEADINGS[verdict]}, the most likely to be real mail first:"
    for row in sorted(rows, key=lambda row: row.log_odds)[:_MOST_LISTED]:
        when = datetime.fromtimestamp(row.time // 1_000_000)
        notes = [f"{when:%a %H:%M}", f"id {row.id}", *([f"for {row.user}"] if row.user else []), row.rule]
        lines = f"From: {row.sender}", f"Subject: {row.subject}", ", ".join(filter(None, notes))
        yield "".join(f"\n  {_inert(line)}" for line in lines)
    if len(rows) > _MOST_LISTED:
        yield f"\n  And {len(rows) - _MOST_LISTED:,} more."


def _inert(text: str) -> str:
    """Keep a mail program from making a link of what a spammer wrote."""
    return printable(text).replace("://", "[:]//").replace("www.", "www[.]")
