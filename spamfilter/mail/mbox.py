"""Split an mbox as its bytes arrive. Compiled; the C types are in mbox.pxd.

A separator is a `From ` line with a sender and an asctime-like date. One without such a date, as some clients write,
counts only between a blank line and a header. Any other `From ` line is body text, escaped or not.
If the mbox opens with a bare `From `, as some of Thunderbird's do, such a line needs no blank line before it.
"""

import re

from spamfilter._primitives import native
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

_DATED = (
    rb"From (?:\S*+|\".{0,200}\"[^\s\"]*+|\S++ at \S++) ++(?i:mon|tue|wed|thu|fri|sat|sun),? ++"
    rb"(?:[A-Za-z]{3} ++\d\d?|\d\d? [A-Za-z]{3} \d{4}) ++\d\d?:\d\d.{0,60}\n"
)
_UNDATED = rb"From \S{0,320}+(?: [^\n]{0,40}\d\d:\d\d.{0,40})?[ \r]*+\n(?=[\w-]++:[ \t])"
_SEPARATOR = re.compile(rb"\n(?:%s|(?:(?<=\n\n)|(?<=\n\r\n))%s)" % (_DATED, _UNDATED))
_BARE = rb"From \r?\n"
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*+From (?![ \t]*:)")
_LOOKBACK = 1024  # longer than a separator and the name of the header after it


def is_mbox(start: bytes) -> bool:
    return bool(_OPENING.match(start))


def find_from(data: bytes, before: int, start: int) -> int:
    """Find a byte with `From ` after it, or return -1.

    It goes from an F to a space and on to an F, many times as fast as `find` goes. Base64 has no spaces to stop at.
    """
    view, at, end = data, start, len(data)
    while (at := native.find_byte(view, ord("F"), at + 1, end)) < end:
        space = native.find_byte(view, ord(" "), at + 4, end)
        at = max(at, space - 4)
        if view[at - 1] == before and data.startswith(b"From ", at):
            return at - 1
    return -1


class Splitter:
    """Bytes in, whole messages out, each with its separator line. Of a message past the size limit, the start."""

    def __init__(self, start: bytes = b"") -> None:
        """`start` shows how the mbox opens, and must still be fed."""
        self._separator = _SEPARATOR
        if re.match(rb"(?:\xef\xbb\xbf)?\s*+" + _BARE, start):
            self._separator = re.compile(rb"%s|\n%s(?=[\w-]++:[ \t])" % (_SEPARATOR.pattern, _BARE))
        self._earlier: list[memoryview] = []  # the open message, up to the window
        self._earlier_size = 0
        self._window = b""

    def feed(self, chunk: bytes) -> list[bytes]:
        window, messages, start = self._window + chunk, [], 0
        at = find_from(window, ord("\n"), 0)
        while at >= 0:
            if self._separator.match(window, at):
                messages.append(self._finish(window[start : at + 1]))
                start = at + 1
            at = find_from(window, ord("\n"), at + 1)
        settled = max(start, len(window) - _LOOKBACK)
        if settled > start and self._earlier_size <= MAX_MESSAGE_BYTES:
            self._earlier.append(memoryview(window)[start:settled])
            self._earlier_size += settled - start
        self._window = window[settled:]
        return [message for message in messages if len(message) > 80 or message.strip(b"\xef\xbb\xbf \t\r\n")]

    def close(self) -> list[bytes]:
        last, self._window = self._finish(self._window), b""
        return [last] if last else []

    def _finish(self, tail: bytes) -> bytes:
        if not self._earlier:
            return tail
        message = b"".join([*self._earlier, tail])
        self._earlier, self._earlier_size = [], 0
        return message
