"""Keep a store bounded: choose which messages go when a class has too many, retire them, and let old runs expire."""

import math
from functools import partial
from itertools import accumulate, islice

from spamfilter.counts import BULK, DELIBERATE, INFERRED, LABELS, Label
from spamfilter.display import plural
from spamfilter.errors import StoreError
from spamfilter.learning.refit import refit
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Run
from spamfilter.store.transaction import Transaction, transact

BATCH = 5000
# Labels that the user gave outlast inferred ones, up to this share of the class. Past it, `sync` could teach nothing.
_PROTECTED_SHARE = 0.9
RUNS_KEPT = 500


def beyond(ledger: Ledger, label: Label, keep: int) -> list[str]:
    """List the digests that must go to leave `keep`: the oldest that are not protected."""
    if (count := getattr(ledger.state().totals, label) - keep) <= 0:
        return []
    digests: list[str] = []
    given: dict[str, list[str]] = {BULK: [], DELIBERATE: []}
    for entry in ledger.oldest_first(label):
        digests.append(entry.digest)
        if entry.basis != INFERRED:
            given[entry.basis].append(entry.digest)
        if len(digests) == count and not any(given.values()):  # the usual case with `sync`, which need read no further
            return digests
    protected = set((given[BULK] + given[DELIBERATE])[-math.ceil(_PROTECTED_SHARE * keep) :])
    return [digest for digest in digests if digest not in protected][:count]


def surplus(ledger: Ledger, keep: int | None, before: int | None) -> dict[Label, list[str]]:
    """List each class's messages that were learned before a time in microseconds, and any still beyond `keep`."""
    found = {}
    for label in LABELS:
        ages = ledger.store.keys(records.age_key(label), 1 << 31)
        too_old = sum(age < records.age_key(label, before) for age in ages) if before is not None else 0
        too_many = beyond(ledger, label, keep) if keep else []
        going = dict.fromkeys(ledger.by_age(label, too_old) + too_many)
        found[label] = list(going)[: max(too_old, len(too_many))]
    return found


def prune(ledger: Ledger, digests: list[str]) -> None:
    """Retire the messages. Earlier runs expire too, since their steps hold vectors for undoing."""
    retired = 0
    try:
        with ledger.store.making_room():
            if digests:
                earlier = [run for run in ledger.runs() if run.undoable]
                run = transact(ledger, _begin)
                expire(ledger, earlier)
                for first in range(0, len(digests), BATCH):
                    run = transact(ledger, partial(_retire, digests[first : first + BATCH], run))
                    retired = run.retired
            refit(ledger)
        ledger.store.compact()
    except StoreError as error:
        done = f"retired {retired:,} of {plural(len(digests), 'message')}"
        raise StoreError(f"{done}, but could not finish and shrink the store: {error}") from error


def _begin(transaction: Transaction) -> Run:
    run = Run(transaction.tick(), "prune", undoable=False)
    transaction.put_run(run)
    return run


def _retire(digests: list[str], run: Run, transaction: Transaction) -> Run:
    # One that has just been corrected is old no longer.
    old = [entry for entry in transaction.ledger.entries(digests).values() if entry.time < run.time]
    for entry in old:
        transaction.move(entry, None)
    run = run._replace(retired=run.retired + len(old))
    transaction.put_run(run)
    return run


def trim_log(ledger: Ledger, most_removed: int = 0) -> None:
    """Forget the oldest runs, and let old ones expire once the log holds over `most_removed` removed messages.

    A removed message's vector waits in its step, so without that a bounded store would go on growing.
    """
    for key in ledger.store.keys(records.run_key(), RUNS_KEPT + 100, reverse=True)[RUNS_KEPT:]:
        time = int(key.removeprefix(records.run_key()))
        _expire(ledger, [time])  # first, so that an interruption leaves no run with half its steps
        _drop_records(ledger, key)
    if most_removed:
        runs = [run for run in ledger.runs() if run.undoable and not run.unfinished]
        for undone in (False, True):  # apart, so that undoing much never costs the runs that still stand
            kept = [run for run in runs if run.undone == undone]
            removed = accumulate(run.new if undone else run.forgotten + run.retired for run in kept)
            # The newest run stays whatever its size: it may be the mistake that the user is about to undo.
            expire(ledger, kept[max(1, sum(total <= most_removed for total in removed)) :])


def expire(ledger: Ledger, runs: list[Run]) -> None:
    """Drop the steps of runs, which stay in the log but can no longer be undone or redone."""
    if runs:
        _expire(ledger, [run.time for run in runs])


def _expire(ledger: Ledger, times: list[int]) -> None:
    def mark(transaction: Transaction) -> None:
        for run in filter(None, map(ledger.run, times)):
            transaction.put_run(run._replace(undoable=False, unfinished=False))

    transact(ledger, mark)
    keys = records.step_key, records.move_key
    _drop_records(ledger, *(key(time, undone=undone) for key in keys for time in times for undone in (False, True)))


def _drop_records(ledger: Ledger, *prefixes: str) -> None:
    def drop_some(transaction: Transaction) -> bool:
        keys = list(islice((key for prefix in prefixes for key in ledger.store.keys(prefix, BATCH)), BATCH))
        transaction.records.update(dict.fromkeys(keys))
        return len(keys) == BATCH

    while transact(ledger, drop_some):
        pass
