"""Bring a shelf of format 1 up to date, just before it is first written to. Reading needs no upgrade.

Format 1 does not say which labels were corrections, and those must never be doubted. Its history of runs tells.
"""

from collections.abc import Iterator

from spamfilter.counts import BULK, DELIBERATE, FEW
from spamfilter.store import records
from spamfilter.store.base import Change
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Entry


def ensure_upgraded(ledger: Ledger) -> None:
    if not ledger.state().upgraded:
        ledger.store.write(lambda: _upgrade(ledger))


def _upgrade(ledger: Ledger) -> Change:
    state = ledger.state()
    if state.upgraded:  # by another process, a moment ago
        return Change()
    corrected = {entry.digest: entry.time for entry in _corrections(ledger)}
    changed = {
        records.entry_key(digest): records.dump_entry(entry._replace(basis=DELIBERATE))
        for digest, entry in ledger.labels(list(corrected)).items()
        if entry.time == corrected[digest] and entry.basis == BULK
    }
    return Change(changed | {records.STATE: records.dump_state(state._replace(fitted=False))})


def _corrections(ledger: Ledger) -> Iterator[Entry]:
    """Yield the labels that were given a few at a time, by dragging or in a review, the oldest first."""
    for run in reversed(ledger.runs()):
        if run.new + run.relabelled <= FEW or run.description.startswith(("sync", "review")):
            afters = [step.after for _, step in ledger.steps(run)]
            yield from (after for after in reversed(afters) if after and after.basis == BULK)
