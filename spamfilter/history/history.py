"""Record verdicts, and find them again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, takewhile
from typing import NamedTuple

from spamfilter.display import in_own_script
from spamfilter.errors import SourceError, StoreError
from spamfilter.history import rows
from spamfilter.history.backend import HistoryBackend, Item
from spamfilter.history.rows import MICROS_PER_DAY, Detail, Judgement, Row, now
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY, is_url

FOREVER = 1 << 62
_PAGE, _LARGE_PAGE = 1000, 5000
_ID = r"[0-9a-z]{11}"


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
        if self.words:
            text = f"{row.sender}\n{in_own_script(row.address)}\n{row.subject}\n{row.message_id}".casefold()
            for word in self.words:  # which takes half the time of `all`
                if word.casefold() not in text:
                    return False
        return True


class History:
    """The history that goes with a store. It belongs to one thread."""

    def __init__(self, settings: Settings, store: str, patience: float = 10.0) -> None:
        """Take the store's location, and the seconds to wait for another writer."""
        self._settings = settings
        self._backend: HistoryBackend
        if is_url(settings.db):
            from spamfilter.history.redis import RedisHistory

            self._backend = RedisHistory(settings.db)
        else:
            from spamfilter.history.sqlite import SqliteHistory

            self._backend = SqliteHistory(store, patience)
        self.is_on = settings.keeps_history and store != IN_MEMORY

    def close(self) -> None:
        self._backend.close()

    def clear(self) -> None:
        self._backend.clear()

    def add(self, judgements: Sequence[Judgement]) -> None:
        """Add rows, and drop the oldest.

        Their age is counted from yesterday's last row, not from now, so that a clock that leaps ahead erases nothing.
        """
        if judgements and self.is_on:
            yesterday = self._backend.page(now() - min(MICROS_PER_DAY, self._span()), 1)
            oldest = yesterday[0][0] - self._span() if yesterday else 0
            self._backend.add([_item(*each) for each in judgements], oldest, self._settings.history_rows)

    def revise(self, judgements: Sequence[Judgement]) -> None:
        """Record verdicts on mail that may have been judged at delivery. Such a row only gets more suspect."""
        earlier, new = self.find([row.alias for row, _ in judgements]), []
        for row, detail in judgements:
            own = (old for old in earlier.get(row.alias, ()) if not row.user or old.user in (row.user, ""))
            if not (old := next(own, None)):
                new.append((row, detail))
            elif old.verdict not in ("spam", row.verdict) and row.verdict != "ham":
                self.replace(old, (row, detail))
        self.add(new)

    def replace(self, old: Row, judgement: Judgement) -> None:
        """Give a row a new verdict. It keeps its id and its user."""
        row, detail = judgement
        self._backend.replace(_item(row._replace(time=old.time, user=old.user), detail))

    def search(self, query: Query) -> Iterator[Row]:
        """Yield the rows that fit, the newest first. Any that a wrong clock dated ahead come last, and in no period."""
        present, since = now() + MICROS_PER_DAY, max(query.since, now() - self._span())
        found = self._between(since, min(query.before, present))
        if not query.since and query.before == FOREVER:
            found = chain(found, self._between(present, FOREVER))
        return filter(query.fits, found)

    def all_rows(self, known: Mapping[int, Row]) -> dict[int, Row]:
        """Return what an empty query finds, by the hash of each stored row. Those in `known` are not decoded again."""
        found, ahead = dict[int, Row](), dict[int, Row]()
        before, since, present = FOREVER, now() - self._span(), now() + MICROS_PER_DAY
        with self._decoding():
            while self.is_on and before > since and (page := self._backend.page(before, _LARGE_PAGE)):
                for stored in page:
                    if stored[0] >= since and (row := known.get(key := hash(stored)) or rows.load_row(*stored)):
                        (found if row.time < present else ahead)[key] = row
                before = page[-1][0]
        return found | ahead if ahead else found

    def row(self, name: str) -> Row | None:
        """Return the row that has this id."""
        when = int(name, 36) if re.fullmatch(_ID, name) else 0
        return next(self._between(max(when, now() - self._span()), when + 1), None)

    def find(self, aliases: Sequence[str]) -> dict[str, list[Row]]:
        """Return the rows of each of those aliases that has any, the newest first."""
        found: dict[str, list[Row]] = {}
        wanted = list(set(aliases) - {""})
        for row in self._load(self._backend.find(wanted)) if wanted and self.is_on else ():
            found.setdefault(row.alias, []).append(row)
        return found

    def old_links(self, aliases: Sequence[str]) -> dict[str, list[str]]:
        """Return the digests under which older releases taught copies of those messages."""
        return self._backend.old_links(aliases) if aliases and self.is_on else {}

    def detail(self, row: Row) -> Detail:
        if not (data := self._backend.detail(row.time)):
            raise SourceError("that message has just left the history")
        with self._decoding():
            return rows.load_detail(data)

    def _span(self) -> int:
        return int(self._settings.history_days * MICROS_PER_DAY)

    def _between(self, since: int, before: int) -> Iterator[Row]:
        size = 50  # most searches end early
        while self.is_on and before > since and (page := self._backend.page(before, size)):
            yield from takewhile(lambda row: row.time >= since, self._load(page))
            before, size = page[-1][0], _PAGE

    def _load(self, stored: list[tuple[int, bytes]]) -> list[Row]:
        with self._decoding():
            return [row for when, data in stored if (row := rows.load_row(when, data))]

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, AttributeError) as error:
            where = self._backend.location
            raise StoreError(f"a row in {where} is damaged; run `spamfilter history --clear`") from error


def _item(row: Row, detail: Detail) -> Item:
    return Item(row.time, row.alias, rows.dump_row(row), rows.dump_detail(detail))
