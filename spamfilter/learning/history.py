"""Undo runs, and keep the history of them bounded."""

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
        raise SpamfilterError("pruning cannot be undone, nor can anything before it; `restore` a backup to go back")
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
            before = current[before.digest] = before._replace(vector=now.vector) if now else before
        transaction.move(now, before)
    if len(steps) < _LOT:
        transaction.put_run(run._replace(undone=True))
    return len(steps) == _LOT


def trim_history(ledger: Ledger) -> None:
    for key in ledger.store.keys(records.run_key(), RUNS_KEPT + 100, reverse=True)[RUNS_KEPT:]:
        drop_records(ledger, records.step_key(int(key.removeprefix(records.run_key()))), key)


def drop_records(ledger: Ledger, *prefixes: str) -> None:
    def drop_some(transaction: Transaction) -> bool:
        keys = [key for prefix in prefixes for key in ledger.store.keys(prefix, _LOT)][:_LOT]
        transaction.records.update(dict.fromkeys(keys))
        return len(keys) == _LOT

    while transact(ledger, drop_some):
        pass
