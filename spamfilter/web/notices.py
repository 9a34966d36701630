"""What the page remembers of its own actions, until it stops: the last one's notice, and what each row can undo."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from flask import session

from spamfilter.actions import undo
from spamfilter.engine import Engine
from spamfilter.history.rows import Row
from spamfilter.store.records import Run

_NEWS_SECONDS = 60


class Change(NamedTuple):
    """A run, or a part of one, as an Undo button names it."""

    user: str
    run_id: str
    only: Sequence[str] = ()  # digests, aliases or patterns
    title: str = ""  # of the message or the sender, if there is just one


class Notice(NamedTuple):
    """What an action did."""

    text: str
    changes: Sequence[Change] = ()
    is_undone: bool = False
    is_failure: bool = False
    is_question: bool = False  # nothing has been done yet
    typed: str | None = None  # what a form refused
    place: str | None = None  # the id of the row to come back to
    ticked: Sequence[str] = ()  # the rows that stay selected


class Memory:
    def __init__(self) -> None:
        self.lock = threading.Lock()  # held during an action
        self.last: tuple[object, Notice] = None, Notice("")  # the form as it was posted, and what it did
        self.unmoved: dict[str, str] = {}  # by row: why its mail could not be moved
        self._changes: defaultdict[str, list[tuple[Run, Change]]] = defaultdict(list)  # by row

    def announce(self) -> None:
        session["notice"] = time.time()

    def take_notice(self) -> Notice | None:
        """Return what the last form did, once, and only while that is news."""
        return self.last[1] if time.time() - session.pop("notice", 0) < _NEWS_SECONDS else None

    def note(self, row: Row, run: Run, change: Change) -> None:
        self._changes[row.id].append((run, change))

    def undoable(self, engine: Engine, rows: Iterable[Row]) -> dict[str, Change]:
        """Return, by row, the last change that the page made and that nobody has undone."""
        standing = cache(lambda user, run: undo.standing(engine.for_user(user), run))
        return {
            row.id: change
            for row in rows
            for run, change in self._changes.get(row.id, ())
            if not standing(change.user, run).isdisjoint(change.only)
        }
