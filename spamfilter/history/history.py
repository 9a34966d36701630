"""Judgement verdicts, find them again, and tell what each message has been taught since.

Mail servers add headers after a message is scored, so the copy in a mailbox may have another digest than its row. The
two share an alias, and a lesson notes under the alias which digest it used. That link is only a hint: the ledger says
whether the lesson stands.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import NamedTuple

from spamfilter.counts import DELIBERATE, Label
from spamfilter.errors import SourceError, StoreError
from spamfilter.history import rows
from spamfilter.history.backend import HistoryBackend, Item
from spamfilter.history.rows import Detail, Judgement, Row, now
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY, is_url
from spamfilter.store.base import SITE, Store
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import RECOGNISABLE, Entry

MICROS_PER_DAY = 86_400_000_000
FOREVER = 1 << 62
HASTY, PATIENT = 0.25, 10.0  # seconds to wait for another writer, with and without mail in hand
_PAGE = 1000
_ID = r"[0-9a-z]{11}"


class _Link(NamedTuple):
    """The digests under which a message was taught: from the history, and from a file."""

    by_id: str = ""
    from_file: str = ""


class Query(NamedTuple):
    verdicts: Sequence[str] = ()
    user: str | None = None
    sender: str = ""  # found anywhere in From
    words: Sequence[str] = ()  # each found in From, Subject or Message-ID
    since: int = 0
    before: int = FOREVER

    def fits(self, row: Row) -> bool:
        if (self.verdicts and row.verdict not in self.verdicts) or self.user not in (None, row.user):
            return False
        if self.sender and self.sender.casefold() not in f"{row.sender}\n{row.address}".casefold():
            return False
        text = f"{row.sender}\n{row.subject}\n{row.message_id}".casefold() if self.words else ""
        return all(word.casefold() in text for word in self.words)


class History:
    """It belongs to one thread."""

    def __init__(self, settings: Settings, site: Store, patience: float = PATIENT) -> None:
        self._settings, self._site = settings, site
        self._backend: HistoryBackend
        if is_url(settings.db):
            from spamfilter.history.redis import RedisHistory

            self._backend = RedisHistory(settings.db)
        else:
            from spamfilter.history.sqlite import SqliteHistory

            self._backend = SqliteHistory(site.location, patience)
        self.location = self._backend.location
        self.is_on = settings.keeps_history and site.location != IN_MEMORY

    def close(self) -> None:
        self._backend.close()

    def clear(self) -> None:
        self._backend.clear()

    def add(self, records: Sequence[Judgement]) -> None:
        items = [Item(row.time, row.alias, rows.dump_row(row), rows.dump_detail(detail)) for row, detail in records]
        if items and self.is_on:
            self._backend.add(items, self._oldest(), self._settings.history_rows)

    def search(self, query: Query) -> Iterator[Row]:
        """Yield the rows that fit, the newest first."""
        since = max(query.since, self._oldest())
        return filter(query.fits, takewhile(lambda row: row.time >= since, self._rows(query.before)))

    def row(self, name: str) -> Row | None:
        """Return the row that has this id."""
        when = int(name, 36) if re.fullmatch(_ID, name) else 0
        return next(self.search(Query(since=when, before=when + 1)), None)

    def find(self, name: str, user: str = SITE) -> list[Row]:
        """Return the row with an id, or the newest of each message with a Message-ID; the user's, if they have any."""
        if row := self.row(name.strip().lower()):
            return [row]
        wanted = _bare(name)
        named = [row for row in self.search(Query()) if wanted and _bare(row.message_id) == wanted]
        named = [row for row in named if user and row.user == user] or named
        return list({(row.user, row.digest): row for row in reversed(named)}.values())[::-1]

    def detail(self, row: Row) -> Detail:
        if not (data := self._backend.detail(row.time)):
            raise SourceError("that message has just left the history")
        with self._decoding():
            return rows.load_detail(data)

    def lessons(self, listed: Sequence[Row]) -> list[Entry | None]:
        """Return each message's entry in the ledger, if it has one: its user's before the site's."""
        links = self._links(row.alias for row in listed)
        names = [[row.digest, *filter(None, links.get(row.alias, ()))] for row in listed]
        wanted: dict[str, list[str]] = {}
        for row, digests in zip(listed, names, strict=True):
            for user in {row.user, SITE}:
                wanted.setdefault(user, []).extend(digests)
        known = {user: Ledger(self._site.for_user(user)).labels(digests) for user, digests in wanted.items()}
        return [
            _newest(map(known[row.user].get, digests)) or _newest(map(known[SITE].get, digests))
            for row, digests in zip(listed, names, strict=True)
        ]

    def with_lessons(self, found: Iterable[Row]) -> Iterator[tuple[Row, Entry | None]]:
        found = iter(found)
        while batch := list(islice(found, _PAGE)):
            yield from zip(batch, self.lessons(batch), strict=True)

    def digest(self, row: Row, ledger: Ledger) -> str:
        """Return the digest that a namespace knows the message by, or would."""
        known = _newest(ledger.labels([row.digest, *self._links([row.alias]).get(row.alias, ())]).values())
        return known.digest if known else row.digest

    def entry(self, row: Row, label: Label, ledger: Ledger) -> Entry:
        """Make the lesson that the message's file would."""
        detail, name = self.detail(row), self.digest(row, ledger)
        if (link := self._links([row.alias]).get(row.alias)) and not ledger.labels([name]):
            self._backend.link({row.alias: " ".join(link._replace(by_id=name))})
        sender, subject = row.sender[:RECOGNISABLE], row.subject[:RECOGNISABLE]
        entry = Entry(name, label, DELIBERATE, sender, subject, reader=detail.reader, vector=detail.vector)
        return entry._replace(contact=detail.contact)

    def note_lessons(self, entries: Sequence[Entry]) -> dict[str, str]:
        """Link lessons from files to their rows. Map each digest to any other that it was taught under from here."""
        digests = {entry.alias: entry.digest for entry in entries if entry.alias}
        links = self._links(digests)
        changed = {alias: link for alias, link in links.items() if link.from_file != digests[alias]}
        if changed:
            self._backend.link({alias: f"{link.by_id} {digests[alias]}" for alias, link in changed.items()})
        return {digests[alias]: link.by_id for alias, link in links.items() if link.by_id not in ("", digests[alias])}

    def taught_by_id(self, alias: str) -> str:
        """Return the digest under which a copy of the message was taught from here, if one was."""
        return self._links([alias]).get(alias, _Link()).by_id

    def has_judged(self, alias: str) -> bool:
        return bool(self._links([alias]))

    def _links(self, aliases: Iterable[str]) -> dict[str, _Link]:
        texts = self._backend.links(list(filter(None, aliases))) if self.is_on else {}
        return {alias: _Link(*text.split(" ")[:2]) for alias, text in texts.items()}

    def _oldest(self) -> int:
        return now() - int(self._settings.history_days * MICROS_PER_DAY)

    def _rows(self, before: int) -> Iterator[Row]:
        size = 50  # most searches end early
        while self.is_on and (page := self._backend.page(before, size)):
            with self._decoding():
                found = [rows.load_row(when, data) for when, data in page]
            yield from filter(None, found)
            before, size = page[-1][0], _PAGE

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, AttributeError) as error:
            raise StoreError(f"a row in {self.location} is damaged; run `spamfilter history --clear`") from error


def _bare(message_id: str) -> str:
    return message_id.strip()[: rows.LONGEST_TEXT].partition(">")[0].strip("< ")


def _newest(entries: Iterable[Entry | None]) -> Entry | None:
    return max(filter(None, entries), key=lambda entry: entry.time, default=None)
