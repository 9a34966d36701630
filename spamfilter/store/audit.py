"""Prove a shelf whole: its counts, totals and indexes must equal what its ledger sums to."""

from spamfilter._primitives.ints import zeros
from spamfilter.counts import LABELS, Totals
from spamfilter.display import plural
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.tally import Tally


def audit(ledger: Ledger) -> list[str]:
    """List what is wrong. The store must hold still, so pass a snapshot."""
    store, state, tally = ledger.store, ledger.state(), Tally()
    expected_keys, ages = set(), {}
    for entry in ledger.all_entries():
        tally.add(entry)
        expected_keys.add(records.entry_key(entry.digest))
        expected_keys.add(records.vector_key(entry.label, entry.digest))
        ages[records.age_key(entry.label, entry.time)] = entry.digest.encode()
    ids, sums = tally.changes()
    with records.decoding(store.location):
        expected = tally.settle(ids, sums, zeros(len(ids)), Totals(), b"")

    problems = []
    prefixes = [records.entry_key(), *map(records.vector_key, LABELS), *map(records.age_key, LABELS)]
    odd = (expected_keys | ages.keys()) ^ {key for prefix in prefixes for key in store.keys(prefix, 1 << 31)}
    odd |= {key for (key, digest), held in zip(ages.items(), store.get(list(ages)), strict=True) if held != digest}
    if odd:
        problems.append(f"{plural(len(odd), 'ledger record')} missing, wrong or left over, such as {min(odd)!r}")
    counts, (histogram,) = store.fetch(ids, [records.HISTOGRAM])
    if counts != sums or sum(len(held) for held, _ in store.all_counts()) != len(ids):
        problems.append("the counts differ from the sum of the ledger")
    if state.totals != expected.totals:
        problems.append("the totals differ from the sum of the ledger")
    if (histogram or b"") != expected.histogram:
        problems.append("the histogram of counts differs from the sum of the ledger")
    if state.fit_damaged:
        problems.append("the weights of the model have been altered")
    with records.decoding(store.location):
        for run in ledger.runs():
            for page in store.scan(records.step_key(run.time)):
                for step in page.values():
                    records.load_step(step)
    return problems
