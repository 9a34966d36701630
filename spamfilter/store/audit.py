"""Prove a shelf whole: its counts, totals and indexes must equal what its ledger sums to."""

from spamfilter.counts import LABELS, Totals
from spamfilter.display import plural
from spamfilter.features.vector import zeros
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.tally import Tally


def audit(ledger: Ledger) -> list[str]:
    """List what is wrong. The store must hold still, so pass a snapshot."""
    store, tally = ledger.store, Tally()
    expected_keys = set()
    for entry in ledger.all_entries():
        tally.add(entry)
        expected_keys.add(records.entry_key(entry.digest))
        expected_keys.add(records.vector_key(entry.label, entry.digest))
        expected_keys.add(records.age_key(entry.label, entry.time))
    ids, sums = tally.changes()
    with records.decoding(store.location):
        expected = tally.settle(ids, sums, zeros(len(ids)), Totals(), b"")

    problems = []
    prefixes = [records.entry_key(), *map(records.vector_key, LABELS), *map(records.age_key, LABELS)]
    if odd := expected_keys ^ {key for prefix in prefixes for key in store.keys(prefix, 1 << 31)}:
        problems.append(f"{plural(len(odd), 'ledger record')} missing or left over, such as {min(odd)!r}")
    counts, (histogram,) = store.fetch(ids, [records.HISTOGRAM])
    if counts != sums or sum(len(held) for held, _ in store.all_counts()) != len(ids):
        problems.append("the counts differ from the sum of the ledger")
    if ledger.state().totals != expected.totals:
        problems.append("the totals differ from the sum of the ledger")
    if (histogram or b"") != expected.histogram:
        problems.append("the histogram of counts differs from the sum of the ledger")
    for run in ledger.runs():
        ledger.steps(run, 1)
    return problems
