"""Verdict headers: what they say, and putting them into a message whose other bytes stay as they are.

- They go at the end of the headers, or before the first broken one, which might hide them from a later reader.
- Every field of the same family that came with the message is removed. The body is never touched.
- Programs differ on where broken headers end, so forgeries are removed as far as any would look.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from spamfilter.mail.headers import Header
from spamfilter.results import Score

REQUIRED = 5.0
X_SPAM = rb"X-Spam-[!-9;-~]*+"  # the family of names, as a pattern
_MOST_STARS = 50

_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:).*\n)?")
_NO_MESSAGE = re.compile(_ENVELOPE.pattern + rb"\s*+")
_STRAY_BLANK_LINES = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t\r]*+\n|(?!))++(?=>?From |[\w-]++: )")
# Indented lines at the start are passed over, because after our last header they would become part of it.
_SOUND_FIELDS = re.compile(
    rb"(?:[ \t].*\n|(?!))*+(?:[!-9;-~]++:(?:[^\0\r\n]*+\r?\n[ \t]|(?!))*+[^\0\r\n]*+\r?\n|(?!))*+"
)
_BLANK_LINE = re.compile(rb"^\r?\n", re.MULTILINE)
_BARE_BLANK_LINE = re.compile(rb"\n\n")  # where lines end in LF, procmail takes a line of only CR for a header
_FIELD_NAME = rb"(?im)^[\r\0]*+%s(?:[\0-\t\v- ][^:\n]*+)?:"
_FIELD_VALUE = rb".*+(?:\n[ \t].*+|(?!))*+\n?"
HELD_BYTES = 2 << 20  # of a head; a longer one is passed on in pieces
LONGEST_NAME = 1000
# Where spamc takes the body to begin. With mixed line ends that may be after the first blank line, never before.
_HEAD_END = re.compile(rb"\r\n\r\n|\n\n")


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
            ("X-Spam-Status", f"{status} autolearn=no"),  # rspamd looks for that word
            ("X-Spam-Level", "*" * min(max(int(self.points), 0), _MOST_STARS)),
            ("X-Spam-Verdict", self.verdict),
            ("X-Spam-Probability", f"{self.probability:.6f}"),
            *([("X-Spam-Truncated", "YES")] if self.truncated else []),
            *([("X-Spam-Rule", self.rule.encode("ascii", "backslashreplace").decode()[:900])] if self.rule else []),
        ]


UNSCANNED = Stamp("unscanned")


def stamp_for(score: Score, cost_ratio: float) -> Stamp:
    points = round(score.log_odds - math.log(cost_ratio) + REQUIRED, 1) + 0.0  # the addition turns -0.0 into 0.0
    # Exim goes by the rounded numbers alone, so only spam may reach the required points.
    points = max(points, REQUIRED) if score.verdict == "spam" else min(points, REQUIRED - 0.1)
    return Stamp(score.verdict, points, score.probability, score.truncated, score.rule)


def is_empty(raw: bytes) -> bool:
    """Tell input that holds no message, whose score would be a verdict on nothing. procmail pads it to a line."""
    return bool(_NO_MESSAGE.fullmatch(raw))


def message_start(raw: bytes | bytearray) -> int:
    """Pass over blank lines before a header or an envelope line, as procmail and the filter's own reader do.

    A verdict above them would turn the message's own headers into its body.
    """
    return _end_of(_STRAY_BLANK_LINES, raw)


def head_for_spamc(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a message as far as where spamc takes its body to begin."""
    last = b""
    for chunk in chunks:
        if end := _HEAD_END.search(last + chunk):
            yield chunk[: end.end() - len(last)]
            return
        yield chunk
        last = (last + chunk)[-3:]


def stamped(chunks: Iterable[bytes], headers: Sequence[Header], family: bytes = X_SPAM) -> Iterator[bytes]:
    """Yield a message with those headers in place of its own, holding only a bounded part of it."""
    chunks, held = iter(chunks), bytearray()
    while len(held) < HELD_BYTES and (chunk := next(chunks, b"")):
        held += chunk
    start = message_start(held[:HELD_BYTES])
    yield bytes(held[:start])
    raw = bytes(held[start:])
    ending = _ending(raw, _end_of(_ENVELOPE, raw))
    if len(held) < HELD_BYTES or ending.search(raw):
        yield replace_headers(raw, headers, family)
    else:
        pieces = _without_family(chain([raw], chunks), family, ending)
        yield replace_headers(next(pieces), headers, family)
        yield from pieces
    yield from chunks


def replace_headers(raw: bytes, headers: Sequence[Header], family: bytes = X_SPAM) -> bytes:
    """Put the headers in place of every field whose name matches `family`. `raw` is a message, or its start."""
    if b"\n" not in raw and b"\r" in raw:
        return replace_headers(raw.replace(b"\r", b"\n"), headers, family).replace(b"\n", b"\r")
    start = _end_of(_ENVELOPE, raw)
    blank = _ending(raw, start).search(raw, start)
    end = start if _BLANK_LINE.match(raw, start) else blank.end() if blank else len(raw)
    kept = re.sub(_FIELD_NAME % family + _FIELD_VALUE, b"", raw[start:end])
    line_end = "\r\n" if _is_crlf(raw, start) else "\n"
    added = "".join(f"{name}: {value}{line_end}" for name, value in headers).encode()
    sound = _end_of(_SOUND_FIELDS, kept)
    return b"".join([raw[:start], kept[:sound], added, kept[sound:], raw[end:]])


def _is_crlf(raw: bytes, start: int) -> bool:
    """The envelope line is the delivery agent's, and may end differently from the message's own lines."""
    return raw.endswith(b"\r", 0, max(raw.find(b"\n", start), 0))


def _ending(raw: bytes, start: int) -> re.Pattern[bytes]:
    return _HEAD_END if _is_crlf(raw, start) else _BARE_BLANK_LINE


def _without_family(chunks: Iterator[bytes], family: bytes, ending: re.Pattern[bytes]) -> Iterator[bytes]:
    """Remove the fields from a head piece by piece, and stop after the chunk in which it ends.

    Each piece but the first is given a made-up start that stands for the field in which the last one was cut.
    """
    field = re.compile(_FIELD_NAME % family + _FIELD_VALUE)
    stand_in = waiting = forged_start = last = b""
    for chunk in chain(chunks, [b""]):
        text, end = stand_in + waiting + chunk, ending.search(last + chunk)
        cut = len(text) - (len(last + chunk) - end.end() if end else 0)
        if chunk and not end and (line := text.rfind(b"\n", -LONGEST_NAME)) >= 0:
            cut = line  # a line waits until its name must be whole
        last = (last + chunk)[-3:]
        piece, waiting, kept = text[:cut], text[cut:], bytearray()
        at = len(stand_in) if stand_in != forged_start else 0
        stand_in = b"kept:"
        for found in field.finditer(piece):
            kept += piece[at : found.start()]
            at = found.end()
            if at == len(piece):
                stand_in = forged_start = found[0][:LONGEST_NAME].partition(b":")[0] + b":"
        yield bytes(kept + piece[at:]) + (waiting if end else b"")
        if end:
            return


def _end_of(opening: re.Pattern[bytes], raw: bytes | bytearray) -> int:
    match = opening.match(raw)
    return match.end() if match else 0
