"""Tell which message of the history is meant, and what it has been taught since."""

from collections.abc import Iterable, Iterator
from itertools import islice

from spamfilter.counts import DELIBERATE, Label
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError
from spamfilter.history.history import History, Query
from spamfilter.history.rows import LONGEST_TEXT, Row
from spamfilter.history.stats import Labelled
from spamfilter.store.base import SITE
from spamfilter.store.records import RECOGNISABLE, Entry, shared_name

_BATCH = 1000


def history_of(engine: Engine) -> History:
    """Return the history, or say how to turn it on."""
    if not engine.history.is_on:
        raise SpamfilterError("no history is kept; the settings `history_days` and `history_rows` must be above 0")
    return engine.history


def rows_named(engine: Engine, name: str) -> list[Row]:
    """Return the row with an id, or the newest of each message with a Message-ID: the user's, if they have any."""
    if row := history_of(engine).row(name.strip().lower()):
        return [row]
    wanted = _bare(name)
    named = [row for row in engine.history.search(Query()) if wanted and _bare(row.message_id) == wanted]
    named = [row for row in named if engine.user and row.user == engine.user] or named
    return list({(row.user, shared_name(row)): row for row in reversed(named)}.values())[::-1]


def with_lessons(engine: Engine, rows: Iterable[Row]) -> Iterator[Labelled]:
    """Pair each row with its message's entry in the ledger, if it has one: its user's before the site's."""
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        own: dict[Row, Entry | None] = {}
        for user in {row.user for row in batch} - {SITE}:
            theirs = [row for row in batch if row.user == user]
            own.update(zip(theirs, engine.learned(theirs, user), strict=True))
        yield from ((row, own.get(row) or entry) for row, entry in zip(batch, engine.learned(batch, SITE), strict=True))


def namespace_of(engine: Engine, row: Row) -> str:
    """Return whose lesson a correction is: the user's if their own learning judged or has it, else the site's."""
    return row.user if row.own_learning or engine.learned([row], row.user)[0] else SITE


def lesson_of(engine: Engine, row: Row, label: Label) -> Entry:
    """Make from a row the lesson that its message's file would."""
    detail, sender, subject = engine.history.detail(row), row.sender[:RECOGNISABLE], row.subject[:RECOGNISABLE]
    entry = Entry(row.digest, label, DELIBERATE, sender, subject, reader=detail.reader, alias=row.alias)
    return entry._replace(vector=detail.vector, contact=detail.contact, was_held=row.verdict == "spam")


def _bare(message_id: str) -> str:
    return message_id.strip()[:LONGEST_TEXT].partition(">")[0].strip("< ")
