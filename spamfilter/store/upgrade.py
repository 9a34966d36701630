"""Bring a namespace of format 1 up to date, just before it is first written to. Reading needs no upgrade.

Format 1 does not say which labels were corrections, and those must never be doubted. Its log of runs tells.
"""

from collections.abc import Iterator

from spamfilter.counts import BULK, DELIBERATE, FEW, HAM, SPAM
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
    corrected = {(entry.digest, entry.time) for entry in _corrections(ledger)}
    changed = {
        records.entry_key(digest): records.dump_entry(entry._replace(basis=DELIBERATE))
        for digest, entry in ledger.labels([digest for digest, _ in corrected]).items()
        if (digest, entry.time) in corrected and entry.basis == BULK
    }
    return Change(changed | {records.STATE: records.dump_state(state._replace(fitted=False))})


def _corrections(ledger: Ledger) -> Iterator[Entry]:
    """Yield the labels that were given a few at a time, by dragging or in a review."""
    until = 1 << 62
    for run in ledger.runs():
        few = run.new + run.relabelled <= FEW
        if few and not run.undoable and not run.undone:
            yield from _labelled_between(ledger, run.time, until)[: run.new + run.relabelled]
        elif few or run.description.startswith(("sync", "review")):
            yield from (step.after for _, step in ledger.steps(run) if step.after and step.after.basis == BULK)
        until = run.time


def _labelled_between(ledger: Ledger, start: int, end: int) -> list[Entry]:
    """Find the messages of a small run whose steps have been pruned."""
    keys = [
        key
        for label in (HAM, SPAM)
        for key in ledger.store.keys(records.age_key(label), FEW, records.age_key(label, start))
        if key < records.age_key(label, end)
    ]
    digests = [digest.decode(errors="replace") for digest in ledger.store.get(keys) if digest]
    return sorted(ledger.labels(digests).values(), key=lambda entry: entry.time)
