"""Change a namespace. An entry, its counts and its step in the log commit together, so they always agree."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from spamfilter.features.vector import Vector
from spamfilter.store import records
from spamfilter.store.base import REPAIR, Change, DamageError
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Entry, Run
from spamfilter.store.tally import Tally
from spamfilter.store.upgrade import ensure_upgraded

T = TypeVar("T")


class Transaction:
    """Gathers changes. Reads through the ledger see the store as it was before them."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.state = self._state_before = ledger.state()
        self.records: dict[str, bytes | Vector | None] = {}
        self._tally: Tally | None = None
        self._doubted = set(self.state.fit.doubted)
        self._clock, self._needs_refit = self.state.clock, False

    def tick(self) -> int:
        """Return the time, later than any that this namespace has used."""
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        return self._clock

    def move(self, old: Entry | None, new: Entry | None, run: Run | None = None) -> None:
        """Replace a message's entry; None stands for not learned. Within a run, the step is noted for undoing."""
        self._tally = self._tally or Tally()
        same_vector = bool(old and new and old.label == new.label and old.vector == new.vector)
        if old:
            self._tally.add(old, -1)
            self.records[records.entry_key(old.digest)] = self.records[records.age_key(old.label, old.time)] = None
            if not same_vector:
                self.records[records.vector_key(old.label, old.digest)] = None
            if old.alias:
                self.records[records.alias_key(old.alias)] = None
            if old.digest in self._doubted:
                self.state, self._needs_refit = self.state._replace(fit=self.state.fit.trusting(old.digest)), True
        if new:
            self._tally.add(new)
            self.records[records.entry_key(new.digest)] = records.dump_entry(new)
            self.records[records.age_key(new.label, new.time)] = new.digest.encode()
            if not same_vector:
                self.records[records.vector_key(new.label, new.digest)] = new.vector
            if new.alias:
                self.records[records.alias_key(new.alias)] = new.digest.encode()
        self._needs_refit |= not (old and new and same_vector and old.basis == new.basis)
        if run and run.undoable:
            self.records[records.step_key(run.time, self.tick(), run.undone)] = records.dump_step(old, new)

    def put_run(self, run: Run) -> None:
        self.records[records.run_key(run.time)] = records.dump_run(run)

    def change(self) -> Change:
        changed = self.records or self.state != self._state_before
        if self._needs_refit:
            self.state = self.state._replace(fitted=False, revision=self.tick())
        self.state = self.state._replace(clock=self._clock)
        if not self._tally:
            if changed:
                self.records[records.STATE] = records.dump_state(self.state)
            return Change(_Packed(self.records))
        store = self.ledger.store
        ids, differences = self._tally.changes()
        counts, (histogram,) = store.fetch(ids, [records.HISTOGRAM])
        try:
            settled = self._tally.settle(ids, differences, counts, self.state.totals, histogram or b"")
        except ValueError as error:
            raise DamageError(store.location, str(error), REPAIR) from error
        state = self.state._replace(totals=settled.totals, read_by=self._tally.read_by(self.state.read_by))
        self.records[records.HISTOGRAM] = settled.histogram
        self.records[records.STATE] = records.dump_state(state)
        return Change(_Packed(self.records), ids, settled.counts)


class _Packed(Mapping[str, bytes | None]):
    """Records whose vectors become bytes one at a time, as they are written, so that a batch is not in memory twice."""

    def __init__(self, unpacked: dict[str, bytes | Vector | None]) -> None:
        self._unpacked = unpacked

    def __getitem__(self, key: str) -> bytes | None:
        value = self._unpacked[key]
        return value.to_bytes() if isinstance(value, Vector) else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._unpacked)

    def __len__(self) -> int:
        return len(self._unpacked)


def transact(ledger: Ledger, work: Callable[[Transaction], T]) -> T:
    """Commit what `work` does, all or nothing. It runs again after a conflict, so it must change nothing else."""
    results: list[T] = []

    def plan() -> Change:
        transaction = Transaction(ledger)
        results.append(work(transaction))
        return transaction.change()

    ensure_upgraded(ledger)
    ledger.store.write(plan)
    return results[-1]


def put_notes(ledger: Ledger, notes: dict[str, bytes | None]) -> None:
    """Keep notes for `Ledger.notes`; None deletes one."""
    keyed = {records.note_key(name): note for name, note in notes.items()}
    transact(ledger, lambda transaction: transaction.records.update(keyed))
