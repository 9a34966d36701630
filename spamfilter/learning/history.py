"""Undo runs, and keep the history of them bounded."""

from itertools import accumulate, islice

from spamfilter.errors import SpamfilterError
from spamfilter.learning.refit import refit
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Run
from spamfilter.store.transaction import Transaction, transact

RUNS_KEPT = 500
_LOT = 5000


def undo(ledger: Ledger) -> Run:
    """Take back the newest run that still stands, and return it. If interrupted, undoing again finishes the job."""
    run = next((run for run in ledger.runs() if not run.undone), None)
    if run is None:
        raise SpamfilterError("there is nothing to undo")
    if not run.undoable:
        raise SpamfilterError(
            f"`{run.description}` cannot be undone, because what it would take was dropped by pruning or to stay "
            "within `keep`; `restore` a backup to go further back"
        )
    while transact(ledger, lambda transaction: _undo_some(transaction, run)):
        pass
    refit(ledger)
    return run


def _undo_some(transaction: Transaction, run: Run) -> bool:
    steps = transaction.ledger.steps(run, _LOT)
    current = transaction.ledger.entries([step.message.digest for step in steps.values()])
    for key, step in steps.items():
        transaction.records[key] = None
        now, before = current.get(step.message.digest), step.before
        if (now and now.time) != (step.after and step.after.time):
            continue  # another run has changed it since
        current.pop(step.message.digest, None)
        if before:
            before = current[before.digest] = (
                before._replace(vector=now.vector) if now and not before.vector.ids else before
            )
        transaction.move(now, before)
    if len(steps) < _LOT:
        transaction.put_run(run._replace(undone=True))
    return len(steps) == _LOT


def trim_history(ledger: Ledger, most_removed: int = 0) -> None:
    """Forget the oldest runs, and let old ones expire once the history holds over `most_removed` removed messages.

    A removed message's vector waits in its step for an undo, so without that a bounded store would go on growing.
    """
    for key in ledger.store.keys(records.run_key(), RUNS_KEPT + 100, reverse=True)[RUNS_KEPT:]:
        _drop_records(ledger, records.step_key(int(key.removeprefix(records.run_key()))), key)
    if most_removed:
        standing = [run for run in ledger.runs() if run.undoable and not run.undone]
        removed = accumulate(run.forgotten + run.retired for run in standing)
        # The newest run stays whatever its size: it may be the mistake that the user is about to undo.
        expire(ledger, standing[max(1, sum(total <= most_removed for total in removed)) :])


def expire(ledger: Ledger, runs: list[Run]) -> None:
    """Drop the steps of runs, which stay in the log but can no longer be undone."""

    def mark(transaction: Transaction) -> None:
        for run in runs:
            transaction.put_run(run._replace(undoable=False))

    if runs:
        transact(ledger, mark)
        _drop_records(ledger, *(records.step_key(run.time) for run in runs))


def _drop_records(ledger: Ledger, *prefixes: str) -> None:
    def drop_some(transaction: Transaction) -> bool:
        keys = list(islice((key for prefix in prefixes for key in ledger.store.keys(prefix, _LOT)), _LOT))
        transaction.records.update(dict.fromkeys(keys))
        return len(keys) == _LOT

    while transact(ledger, drop_some):
        pass
