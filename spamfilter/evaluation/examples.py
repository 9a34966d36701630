"""Labelled messages, each read once and then replayed as often as needed."""

from collections.abc import Callable, Iterable
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

from spamfilter.counts import HAM, SPAM, Label
from spamfilter.features.together import read_together
from spamfilter.features.vector import Vector
from spamfilter.mail.headers import Header
from spamfilter.store.records import Entry

Reread = Callable[[], bytes | str]  # for a report, which spells out some tokens, and for bogofilter
Unread = tuple[bool, bytes | str, Reread | None]  # whether it is spam, and the mail or plain text


class Example(NamedTuple):
    is_spam: bool
    digest: str
    vector: Vector
    arrival: int | None = None  # in seconds since 1970
    reread: Reread | None = None

    @property
    def label(self) -> Label:
        return SPAM if self.is_spam else HAM

    @property
    def entry(self) -> Entry:
        """The ledger entry that teaches its true label, as bulk."""
        return Entry(self.digest, self.label, vector=self.vector)


def prepare(messages: Iterable[Unread], default_charset: str = "utf-8", dated: bool = False) -> list[Example]:
    examples, unread = [], list(messages)
    read = read_together((raw for _, raw, _ in unread), default_charset)
    for (is_spam, _, reread), (message, features) in zip(unread, read, strict=True):
        time = arrival(message.headers) if dated else None
        examples.append(Example(is_spam, message.identity(), features.vector, time, reread))
    return examples


def by_digest(examples: Iterable[Example]) -> list[Example]:
    """Shuffle, in the same way on every run."""
    return sorted(examples, key=lambda example: example.digest)


def by_arrival(examples: Iterable[Example]) -> list[Example]:
    """Sort by arrival, with undated messages last."""
    return sorted(examples, key=lambda example: (example.arrival is None, example.arrival, example.digest))


def arrival(headers: list[Header]) -> int | None:
    """Return the time in the newest Received header, or else in Date, which the sender chose."""
    stamps = [value.rpartition(";")[2] for wanted in ("received", "date") for name, value in headers if name == wanted]
    for stamp in stamps:
        try:
            if parts := parsedate_tz(stamp):
                return mktime_tz(parts)
        except (ValueError, OverflowError):
            continue
    return None
