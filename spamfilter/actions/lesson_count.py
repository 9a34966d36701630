"""Count lessons from the store's log, so that those of every process and every user are counted."""

from collections import Counter

from spamfilter.engine import Engine
from spamfilter.history.rows import MICROS_PER_DAY, now
from spamfilter.store.records import Run, step_key, time_of

FORGET = "forget"


class LessonCount:
    """The changes of label since it was made, by the new label."""

    def __init__(self) -> None:
        self._start = now()
        self._counts: Counter[str] = Counter()
        self._counted: dict[str, tuple[int, list[Run]]] = {}  # by user: up to which time, and the runs as they were

    def update(self, engine: Engine) -> Counter[str]:
        for user in engine.site.users():
            ledger, (since, known) = engine.ledger_of(user), self._counted.get(user, (self._start, []))
            if (until := ledger.state().clock) <= since:
                continue
            runs, counts = [run for run in ledger.runs() if run.time > self._start - MICROS_PER_DAY], Counter[str]()
            with ledger.store.reading():
                for run in set(runs) - set(known):
                    for key, (before, after) in ledger.steps(run):
                        if key <= step_key(run.time, since):
                            break
                        until = max(until, time_of(key))
                        if after and after.label != (before and before.label):
                            counts[after.label] += 1
                        counts[FORGET] += not after and run.forgotten > 0
            self._counts += counts
            self._counted[user] = until, runs
        return self._counts
