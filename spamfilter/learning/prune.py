"""Retire old messages for good, and give their space back."""

from functools import partial

from spamfilter.counts import LABELS, Label
from spamfilter.learning.history import expire
from spamfilter.learning.refit import refit
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Run
from spamfilter.store.transaction import Transaction, transact

_LOT = 5000


def oldest(ledger: Ledger, keep: int | None, before: int | None) -> dict[Label, list[str]]:
    """List each class's messages beyond the `keep` last learned, or learned before a time in microseconds."""
    found = {}
    for label in LABELS:
        ages = ledger.store.keys(records.age_key(label), 1 << 31)
        too_many = len(ages) - keep if keep is not None else 0
        too_old = sum(age < records.age_key(label, before) for age in ages) if before is not None else 0
        found[label] = ledger.by_age(label, max(too_many, too_old))
    return found


def prune(ledger: Ledger, digests: list[str]) -> None:
    """Retire the messages. Earlier runs expire too, since their steps hold vectors for undoing."""
    if digests:
        earlier = [run for run in ledger.runs() if run.undoable and not run.undone]
        began = transact(ledger, partial(_begin, len(digests)))
        expire(ledger, earlier)
        for first in range(0, len(digests), _LOT):
            transact(ledger, partial(_retire, digests[first : first + _LOT], began))
    refit(ledger)
    ledger.store.compact()


def _begin(retired: int, transaction: Transaction) -> int:
    run = Run(transaction.tick(), "prune", retired=retired, undoable=False)
    transaction.put_run(run)
    return run.time


def _retire(digests: list[str], began: int, transaction: Transaction) -> None:
    for entry in transaction.ledger.entries(digests).values():
        if entry.time < began:  # else it has just been corrected, and is old no longer
            transaction.move(entry, None)
