"""How mail text and times are put for a reader."""

import re
import unicodedata
import zlib
from datetime import datetime

from markupsafe import Markup

from spamfilter.display import printable
from spamfilter.features.normalise import normalise

_LONGEST_QUOTE = 60


def as_text(value: object) -> object:
    """Make a text safe beyond escaping: it may not hold a control, turn the writing around, or fail to encode."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def subject(text: str) -> str:
    return text.strip() if _is_visible(text) else "(no subject)"


def quoted(text: str) -> str:
    """Name a message in a sentence, by its subject. A backquote would begin a command there."""
    title = subject(text).replace("`", "'")
    return f"“{title[:_LONGEST_QUOTE].rstrip()}{'…' * (len(title) > _LONGEST_QUOTE)}”"


def sender_name(sender: str) -> str:
    """Return the name before the address in a From header, if there is one."""
    name = sender.rpartition("<")[0].strip(" \"'")
    return name if _is_visible(name) and f"<{name}>".lower() not in sender.lower() else ""


def plain(text: str) -> str:
    """Put a sentence of the commands in the page's words."""
    return re.sub(r"(?<= )ham(?=[ ,]|$)", "real mail", text)


def anchor(name: str) -> str:
    """Make an element's id from any text."""
    return f"{zlib.crc32(name.encode(errors='replace')):08x}"


def when(microseconds: int, form: str = "") -> str:
    then = datetime.fromtimestamp(microseconds // 1_000_000)
    if form:
        return then.strftime(form)
    return f"Today {then:%H:%M}" if then.date() == datetime.now().date() else f"{then.day} {then:%b %H:%M}"


def _is_visible(text: str) -> bool:
    return any(unicodedata.category(char)[0] in "LNPS" and char != "\u2800" for char in normalise(text))
