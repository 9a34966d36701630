"""Choose which messages go when a class holds too many, and retire them for good."""

import math
from functools import partial

from spamfilter.counts import BULK, DELIBERATE, INFERRED, LABELS, Label
from spamfilter.display import plural
from spamfilter.errors import StoreError
from spamfilter.learning.log import expire
from spamfilter.learning.refit import refit
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Run
from spamfilter.store.transaction import Transaction, transact

BATCH = 5000
# Labels that the user gave outlast inferred ones, up to this share of the class. Past it, `sync` could teach nothing.
_PROTECTED_SHARE = 0.9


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
