"""Verdict headers: what they say, and putting them into a message whose other bytes stay as they are.

- They go at the end of the headers, or before the first broken one, which might hide them from a later reader.
- Every field of the same family that came with the message is removed. The body is never touched.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from spamfilter.mail.headers import Header

REQUIRED = 5.0
X_SPAM = rb"X-Spam-[!-9;-~]*+"  # the family of names, as a pattern
_MOST_STARS = 50

_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:).*\n)?")
_NO_MESSAGE = re.compile(_ENVELOPE.pattern + rb"\s*+")
_STRAY_BLANK_LINES = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t\r]*+\n)++(?=>?From |[\w-]++: )")
# Indented lines at the start are passed over, because after our last header they would become part of it.
_SOUND_FIELDS = re.compile(rb"(?:[ \t].*\n)*+(?:[!-9;-~]++:(?:[^\0\r\n]*+\r?\n[ \t])*+[^\0\r\n]*+\r?\n)*+")
_BLANK_LINE = re.compile(rb"^\r?\n", re.MULTILINE)
# Where spamc takes the body to begin. With mixed line ends that may be after the first blank line, never before.
_HEAD_END = re.compile(rb"\r\n\r\n|\n\n")


class Scored(Protocol):
    @property
    def verdict(self) -> str: ...
    @property
    def probability(self) -> float: ...
    @property
    def log_odds(self) -> float: ...
    @property
    def truncated(self) -> bool: ...
    @property
    def rule(self) -> str: ...


class Stamp(NamedTuple):
    """A score in the terms of mail software."""

    verdict: str
    points: float = 0.0
    probability: float | None = None  # None if the message was not scanned
    truncated: bool = False
    rule: str = ""

    @property
    def is_spam(self) -> bool:
        return self.verdict == "spam"

    @property
    def symbols(self) -> str:
        names = self.verdict, "truncated" * self.truncated, self.rule.partition(" ")[0]
        return ",".join(f"SPAMFILTER_{name.upper()}" for name in names if name)

    def headers(self) -> list[Header]:
        if self.probability is None:  # `X-Spam-Status: No` would read as ham
            return [("X-Spam-Verdict", self.verdict)]
        status = f"{'Yes' if self.is_spam else 'No'}, score={self.points:.1f} required={REQUIRED} tests={self.symbols}"
        return [
            *([("X-Spam-Flag", "YES")] if self.is_spam else []),
            ("X-Spam-Status", status),
            ("X-Spam-Level", "*" * min(max(int(self.points), 0), _MOST_STARS)),
            ("X-Spam-Verdict", self.verdict),
            ("X-Spam-Probability", f"{self.probability:.6f}"),
            *([("X-Spam-Truncated", "YES")] if self.truncated else []),
            *([("X-Spam-Rule", self.rule.encode("ascii", "backslashreplace").decode()[:900])] if self.rule else []),
        ]


UNSCANNED = Stamp("unscanned")


def stamp_for(score: Scored, cost_ratio: float) -> Stamp:
    points = round(score.log_odds - math.log(cost_ratio) + REQUIRED, 1) + 0.0  # the addition turns -0.0 into 0.0
    # Exim goes by the rounded numbers alone, so only spam may reach the required points.
    points = max(points, REQUIRED) if score.verdict == "spam" else min(points, REQUIRED - 0.1)
    return Stamp(score.verdict, points, score.probability, score.truncated, score.rule)


def is_empty(raw: bytes) -> bool:
    """Tell input that holds no message, whose score would be a verdict on nothing. procmail pads it to a line."""
    return bool(_NO_MESSAGE.fullmatch(raw))


def message_start(raw: bytes) -> int:
    """Pass over blank lines before a header or an envelope line, as procmail and the filter's own reader do.

    A verdict above them would turn the message's own headers into its body.
    """
    return _end_of(_STRAY_BLANK_LINES, raw)


def split_head(chunks: Iterable[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Read as far as the end of the headers. Return that, and the chunks of the rest."""
    chunks, head = iter(chunks), bytearray()
    for chunk in chunks:
        searched = max(len(head) - 3, 0)
        head += chunk
        if end := _HEAD_END.search(head, searched):
            return bytes(head[: end.end()]), chain([bytes(head[end.end() :])], chunks)
    return bytes(head), chunks


def stamp_head(
    chunks: Iterable[bytes], headers: Sequence[Header], family: bytes = X_SPAM
) -> tuple[bytes, int, Iterator[bytes]]:
    """Return the head with those headers in place of its own, how long it was before, and the chunks of the rest."""
    chunks = iter(chunks)
    first = next(chunks, b"")
    start = message_start(first)
    head, rest = split_head(chain([first[start:]], chunks))
    return first[:start] + replace_headers(head, headers, family), start + len(head), rest


def replace_headers(raw: bytes, headers: Sequence[Header], family: bytes = X_SPAM) -> bytes:
    """Put the headers in place of every field whose name matches `family`. `raw` is a message, or its head."""
    if b"\n" not in raw and b"\r" in raw:
        return replace_headers(raw.replace(b"\r", b"\n"), headers, family).replace(b"\n", b"\r")
    start = _end_of(_ENVELOPE, raw)
    blank = _BLANK_LINE.search(raw, start)
    end = blank.start() if blank else len(raw)
    kept = re.sub(rb"(?im)^%s[ \t]*+:.*+(?:\n[ \t].*+)*+\n?" % family, b"", raw[start:end])
    # The envelope line is the delivery agent's, and may end differently from the message's own lines.
    first_break = raw.find(b"\n", start)
    line_end = "\r\n" if raw.endswith(b"\r", 0, max(first_break, 0)) else "\n"
    added = "".join(f"{name}: {value}{line_end}" for name, value in headers).encode()
    sound = _end_of(_SOUND_FIELDS, kept)
    return b"".join([raw[:start], kept[:sound], added, kept[sound:], raw[end:]])


def _end_of(opening: re.Pattern[bytes], raw: bytes) -> int:
    match = opening.match(raw)
    return match.end() if match else 0
