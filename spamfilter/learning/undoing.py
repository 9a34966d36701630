"""Undo and redo a run's changes to labels and rules.

Undoing takes a run's steps backwards, and notes its own steps. Redoing takes those backwards in turn. Either commits in
batches, and the run is marked as unfinished until all is done, so that repeating the command does nothing but finish.
A step whose message or rule another run has changed since is spared, and stays, so that it can be taken later.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import islice

from spamfilter.counts import INFERRED
from spamfilter.errors import SpamfilterError
from spamfilter.learning.refit import refit
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Entry, RuleStep, Run, Step, time_of
from spamfilter.store.transaction import Transaction, transact

BATCH = 5000


def to_undo(ledger: Ledger, run_id: str | None = None) -> Run:
    """Choose the named run, else one whose undoing was interrupted, else the newest that has anything to undo."""

    def is_choice(run: Run) -> bool:
        if run_id or not ledger.store.keys(records.step_key(run.time), 1):
            return not run.undone or bool(run_id and last_step(ledger, run, of_undoing=False))
        return any(reversible(ledger, run, undo=True))

    runs = _named(ledger.runs(), run_id)
    run = next((run for run in runs if run.undone and run.unfinished), None) or next(filter(is_choice, runs), None)
    if not run:
        raise SpamfilterError(f"run {run_id} is undone already" if run_id else "there is nothing to undo")
    return _unexpired(run, "undone")


def to_redo(ledger: Ledger, run_id: str | None = None) -> Run:
    """Choose the named run, else one whose redoing was interrupted, else the one that was undone last."""
    runs = _named(ledger.runs(), run_id)
    if interrupted := [run for run in runs if run.unfinished and not run.undone]:
        return interrupted[0]
    undone_at = {run: last_step(ledger, run, of_undoing=True) for run in runs if run.undone or run_id}
    undone_at = {run: time for run, time in undone_at.items() if run.undone or time}
    if not undone_at:
        raise SpamfilterError(f"run {run_id} is not undone" if run_id else "there is nothing to redo")
    latest_first = sorted(undone_at, key=undone_at.__getitem__, reverse=True)
    open_ones = (run for run in latest_first if set(reversible(ledger, run, undo=False)) != {False})
    run = _unexpired(next(open_ones, latest_first[0]), "redone")
    if not undone_at[run]:  # it changed nothing, or an earlier release did it
        raise SpamfilterError(f"`{run.description}` cannot be redone, because nothing was kept of its undoing")
    return run


def last_step(ledger: Ledger, run: Run, of_undoing: bool) -> int:
    """Return the time of the last step or move that is left of a run, or of its undoing; 0 if there is none."""
    prefixes = (key(run.time, undone=of_undoing) for key in (records.step_key, records.move_key))
    return max((time_of(key) for prefix in prefixes for key in ledger.store.keys(prefix, 1, reverse=True)), default=0)


def reversible(ledger: Ledger, run: Run, undo: bool, only: Collection[str] = ()) -> Iterator[bool]:
    """Say of each message or rule that is left to undo, or to redo, whether it can be, or would be spared."""
    rule_steps = [step for _, step in ledger.rule_steps(run, not undo) if is_among(only, step.pattern)]
    rules = ledger.rules([step.pattern for step in rule_steps])
    yield from (rules.get(step.pattern) == step.after for step in rule_steps)
    steps, later, met = ledger.steps(run, not undo), _changed_by_later_runs(ledger, run), set()
    while batch := list(islice(steps, BATCH)):
        current = ledger.labels([step.message.digest for _, step in batch])
        for key, step in batch:
            if step.message.digest not in met and is_among(only, step.message.digest, step.message.alias):
                met.add(step.message.digest)
                yield _is_last_change(key, step, current, later)


def is_among(only: Collection[str], *names: str) -> bool:
    """Say whether a message or a pattern is in the part of a run that is to be reversed. No part means all of it."""
    return not only or any(name in only for name in names if name)


def reverse(ledger: Ledger, run: Run, undo: bool, only: Collection[str] = ()) -> None:
    """Undo or redo a run's steps, or `only` those of some messages or patterns. It stays unfinished until `finish`."""
    work = partial(_reverse_some, run, undo, only, _changed_by_later_runs(ledger, run))
    after = transact(ledger, partial(work, ""))
    while after:
        after = transact(ledger, partial(work, after))
    refit(ledger)


def finish(ledger: Ledger, run: Run, undone: bool) -> None:
    """End a reversal, and mark the run as undone or as standing."""

    def mark(transaction: Transaction) -> None:
        if stored := ledger.run(run.time):
            transaction.put_run(stored._replace(undone=undone, unfinished=False))

    transact(ledger, mark)


def apply_rule_step(transaction: Transaction, run: Run, step: RuleStep) -> None:
    """Change a rule, and note the step for undoing."""
    transaction.records[records.rule_key(step.pattern)] = records.dump(step.after) if step.after else None
    transaction.records[records.step_key(run.time, transaction.tick(), run.undone)] = records.dump(step)


def _named(runs: list[Run], run_id: str | None) -> list[Run]:
    named = [run for run in runs if run_id is None or run.id == run_id.strip().lower()]
    if run_id is not None and not named:
        raise SpamfilterError(f"there is no run {run_id!r}; `spamfilter log` lists them")
    return named


def _unexpired(run: Run, done: str) -> Run:
    if not run.undoable:
        raise SpamfilterError(
            f"`{run.description}` cannot be {done}, because what it would take was dropped by pruning or to stay "
            "within `keep`; `restore` a backup to go further back"
        )
    return run


def _changed_by_later_runs(ledger: Ledger, run: Run) -> dict[str, int]:
    """Map each message that a later run changed, in a step that stands, to when it last did."""
    if run.rules:
        return {}
    changed: dict[str, int] = {}
    for later in (each for each in ledger.runs() if each.time > run.time):
        for key, step in ledger.steps(later):
            changed[step.message.digest] = max(changed.get(step.message.digest, 0), time_of(key))
    return changed


def _is_last_change(key: str, step: Step, current: Mapping[str, Entry], later: Mapping[str, int]) -> bool:
    """Say whether a step's message is as the step left it, with no other run having changed it since."""
    digest = step.message.digest
    return _labelling(current.get(digest)) == _labelling(step.after) and later.get(digest, 0) <= time_of(key)


def _labelling(entry: Entry | None) -> tuple[int, bool] | None:
    """Tell one labelling of a message from another. An upgrade turns bulk into deliberate, so those are alike."""
    return entry and (entry.time, entry.basis == INFERRED)


def _reverse_some(
    run: Run, undo: bool, only: Collection[str], later: Mapping[str, int], after: str, transaction: Transaction
) -> str:
    """Take the next batch of steps, and return the key to go on after, if there may be more."""
    ledger = transaction.ledger
    stored = ledger.run(run.time) or run._replace(undoable=False)  # another process may have let it expire
    run = _unexpired(stored, "undone" if undo else "redone")._replace(undone=undo, unfinished=True)
    transaction.put_run(run)
    _reverse_rules(transaction, run, only)
    steps = list(islice(ledger.steps(run, not undo, after), BATCH))
    current = ledger.entries([step.message.digest for _, step in steps])
    wanted = (each for each in steps if is_among(only, each[1].message.digest, each[1].message.alias))
    for key, step in (each for each in wanted if _is_last_change(*each, current, later)):
        transaction.records[key] = None
        now, before = current.pop(step.message.digest, None), step.before
        if before:
            if now and not before.vector.ids:  # the step did not change the vector, but a newer reader may have
                before = before._replace(vector=now.vector, reader=now.reader)
            current[before.digest] = before
        transaction.move(now, before, run)
    return steps[-1][0] if len(steps) == BATCH else ""


def _reverse_rules(transaction: Transaction, run: Run, only: Collection[str]) -> None:
    steps = list(transaction.ledger.rule_steps(run, of_undoing=not run.undone))
    current = transaction.ledger.rules([step.pattern for _, step in steps])
    for key, step in steps:
        if current.get(step.pattern) == step.after and is_among(only, step.pattern):
            transaction.records[key] = None
            apply_rule_step(transaction, run, RuleStep(step.pattern, step.after, step.before))
