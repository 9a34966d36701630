"""Recognise an IMAP server's throttling, and retry with backoff."""

import math
import re
import time
from collections.abc import Callable
from time import sleep
from typing import TypeVar

from spamfilter.accounts.account import Throttled

T = TypeVar("T")

LONGEST_WAIT = 15 * 60  # seconds, over all the tries of one request
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 300
_THROTTLED = re.compile(
    r"""\[(THROTTLED|LIMIT|UNAVAILABLE|INUSE)\] | \b(is|been|being)\ throttled | backoff\ time | (bandwidth|rate)\ limit
    | too\ many\ (\w+\ )?(connections|requests|commands|logins) | server\ (is\ )?(unavailable|busy) | try\ again\ later
    | ^(?!(copy|move|create)\ failed).*\[OVERQUOTA\]  # where mail is being stored, this means a full mailbox""",
    re.IGNORECASE | re.VERBOSE,
)
_BACKOFF = re.compile(r"backoff time: *(\d{1,12}) *milliseconds", re.IGNORECASE)


class Busy(Exception):
    """The server has refused a request for now. The text is its reply."""


def is_throttling(reply: str) -> bool:
    return bool(_THROTTLED.search(reply))


def patiently(request: Callable[[], T], location: str, warn: Callable[[str], object], longest: int) -> T:
    """Retry a request while the server is busy, with exponential backoff or any longer pause that it asks for."""
    waited, least = 0, _FIRST_PAUSE
    while True:
        try:
            return request()
        except Busy as busy:
            asked = _BACKOFF.search(str(busy))
            pause = max(least, math.ceil(int(asked[1]) / 1000) if asked else 0)
            said = f"{location} is throttled ({busy})"
            if waited + pause > longest:
                bound = f", and {longest // 60} minutes is the longest wait" if longest else ""
                raise Throttled(f"{said}{bound}; try again later", min(max(pause, longest), 86_400)) from busy
        warn(f"{said}; waiting {pause} s from {time.strftime('%H:%M:%S')}, and at most {longest // 60} minutes in all")
        sleep(pause)
        waited, least = waited + pause, min(2 * least, _LONGEST_PAUSE)
