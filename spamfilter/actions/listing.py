"""The history as a list to work through: every row with its lesson, and which of them still need a look."""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from spamfilter.actions.identify import with_lessons
from spamfilter.actions.senders import RulesInForce
from spamfilter.counts import HAM, SPAM, UNLABELLED
from spamfilter.engine import Engine
from spamfilter.history.history import Query
from spamfilter.history.rows import Row, now
from spamfilter.history.stats import Labelled
from spamfilter.policy.patterns import BLOCK
from spamfilter.results import Verdict
from spamfilter.store.records import age_key, decoding, time_of


class Listing:
    """Keeps the history in memory, since decoding 50,000 rows and finding their lessons takes seconds.

    Each use looks at the history and the store again, and works only on what has changed. Threads may share it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: dict[int, Row] = {}  # by the hash of the stored row
        self._labelled: dict[int, Labelled] = {}  # likewise
        self._ages: dict[str, tuple[int, set[str]]] = {}  # each namespace's revision, and the age keys of its labels
        self._replaced: list[tuple[int, Row]] = []  # the rows that have been judged again, each with when that was seen

    def read(self, engine: Engine) -> list[Labelled]:
        """Return every row with its lesson, the newest first."""
        with self._lock, decoding(engine.location):
            ages, names = self._changes(engine)
            before, known = self._rows, self._labelled
            self._rows = rows = engine.history.all_rows(before)
            stale = {k: row for k, row in rows.items() if k not in known or row.digest in names or row.alias in names}
            times = {row.time for row in stale.values()}
            self._replaced += [(now(), row) for key, row in before.items() if key not in rows and row.time in times]
            known.update(zip(stale, with_lessons(engine, stale.values()), strict=True))
            self._labelled, self._ages = {key: known[key] for key in rows}, ages
            return list(self._labelled.values())

    def former_verdicts(self, opened: int) -> dict[int, Verdict]:
        """Return, by `Row.time`, the verdicts that rows had when a list was opened, if they have changed since."""
        return {row.time: row.verdict for seen, row in reversed(self._replaced) if seen > opened}

    def _changes(self, engine: Engine) -> tuple[dict[str, tuple[int, set[str]]], set[str]]:
        """Return the ages as they are now, and the names of the messages whose label has changed since the last time.

        Each labelling has an age key of its own, so a change adds one or removes one.
        """
        ages, names, gone = {}, set[str](), set[str]()
        for user in {*engine.site.users(), *self._ages}:
            ledger, (revision, before) = engine.ledger_of(user), self._ages.get(user, (0, set()))
            keys, latest = before, ledger.state().revision
            if latest != revision:
                keys = {key for label in (HAM, SPAM, UNLABELLED) for key in ledger.store.keys(age_key(label), 1 << 31)}
                added = ledger.present(list(keys - before) if self._labelled else []).values()
                entries = ledger.labels([digest.decode() for digest in added]).values()
                names.update(name for entry in entries for name in (entry.digest, entry.alias))
                gone |= before - keys
            ages[user] = latest, keys
        times = set(map(time_of, gone))
        names.update(row.digest for row, lesson in self._labelled.values() if lesson and lesson.time in times)
        return ages, names - {""}


class Worklist(NamedTuple):
    rows: list[Labelled]
    waiting: Counter[str]  # by verdict, of all that fit the search: how many still need a look
    done: int  # rows that have been dealt with since the list was opened
    newer: int  # messages that have come since then, which it leaves out


def worklist(
    rows: Iterable[Labelled],
    rules: RulesInForce,
    query: Query,
    only_waiting: bool,
    opened: int,
    former: Mapping[int, Verdict],
) -> Worklist:
    """List the rows that fit a query, as they stood when the list was opened, so that nothing shifts under its user.

    Held or unsure mail needs a look until it has a label, or its sender is blocked. `former` has the verdicts
    that have changed since.
    """
    listed, waiting, done, newer, present = [], Counter[str](), 0, 0, now()
    fits, verdicts = query._replace(verdicts=()).fits, query.verdicts or ("ham", "unsure", "spam")
    for each in rows:
        row, lesson = each
        verdict = former.get(row.time, row.verdict)
        if verdict == "ham" and "ham" not in verdicts:
            continue
        settled = lesson.time if lesson and lesson.label != UNLABELLED else 0
        if (only_waiting and 0 < settled <= opened) or row.time < query.since or not fits(row):
            continue
        if verdict != "ham" and (rule := rules.deciding(row)) and rule.action == BLOCK:
            settled = min(settled or rule.time, rule.time)
        is_newer = opened < row.time <= present
        waiting[row.verdict] += not settled and not is_newer
        if verdict in verdicts and not (only_waiting and settled and not opened < settled <= present):
            newer += is_newer
            if not is_newer:
                listed.append(each)
                done += only_waiting and bool(settled or row.verdict == "ham")
    return Worklist(listed, waiting, done, newer)
