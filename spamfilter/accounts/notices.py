"""Put a few sentences before the user: as a mail in their inbox, or on their desktop. Each says whether it could."""

import html
import subprocess
import sys
import textwrap
from contextlib import ExitStack, closing, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from spamfilter.accounts.account import Account
from spamfilter.accounts.marks import NOTICE
from spamfilter.accounts.roles import Role, assign
from spamfilter.accounts.saved import AccountSettings
from spamfilter.display import printable
from spamfilter.errors import SpamfilterError

TITLE = "spamfilter needs your attention"
_SIGNATURE = "Your spam filter put this notice here, once. It is never learned, and you can delete it."
_APPLESCRIPT = "on run words", "display notification (item 2 of words) with title (item 1 of words)", "end run"


def to_inbox(settings: AccountSettings, text: str, account: Account | None = None) -> bool:
    """Add a notice to the inbox of an account, which is opened unless it is given."""
    with suppress(SpamfilterError, OSError), ExitStack() as stack:
        account = account or stack.enter_context(closing(settings.open(lambda _: None, waits=False)))
        account.folders()
        for folder, role in assign(account.directories(), settings.choices).items():
            if role == Role.INBOX:
                account.append(folder, _mail(text))
                return True
    return False


def to_desktop(text: str) -> bool:
    if sys.platform == "darwin":
        command = ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), TITLE, text]
    else:  # the text may be shown as markup
        command = ["notify-send", "--urgency=critical", "--", TITLE, html.escape(text, quote=False)]
    with suppress(OSError, subprocess.TimeoutExpired):
        return not subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=10).returncode
    return False


def _mail(text: str) -> bytes:
    message = EmailMessage()
    message[NOTICE] = "yes"
    message["From"], message["Subject"] = "spamfilter <spamfilter@localhost>", TITLE
    message["Date"], message["Message-ID"] = formatdate(localtime=True), make_msgid(domain="spamfilter.invalid")
    message["Auto-Submitted"] = "auto-generated"
    prose, *commands = printable(text).split("`")
    for at, piece in enumerate(commands):  # a command gets a line of its own, to be copied whole
        prose += f"\n{piece.lstrip('. ')}" if at % 2 else f"\n\n    {piece}\n"
    lines = (line if line.startswith(" ") else textwrap.fill(line, 72) for line in prose.rstrip().splitlines())
    message.set_content("\n".join([*lines, "", _SIGNATURE]))
    return bytes(message)
