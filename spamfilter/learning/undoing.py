"""Undo and redo runs, and keep the log of them bounded.

Undoing takes a run's steps backwards, and notes its own steps. Redoing takes those backwards in turn. Either commits in
batches, and the run is marked as unfinished until all is done, so that repeating the command does nothing but finish.
A step whose message another run has changed since is spared, and stays, so that naming the run again can take it later.
"""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import accumulate, islice

from spamfilter.counts import INFERRED
from spamfilter.errors import SpamfilterError
from spamfilter.learning.refit import refit
from spamfilter.learning.rules import reverse_rules
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Entry, Run
from spamfilter.store.transaction import Transaction, transact

RUNS_KEPT = 500
BATCH = 5000


def to_undo(ledger: Ledger, run_id: str | None = None) -> Run:
    """Choose the named run, else one whose undoing was interrupted, else the newest that stands."""
    runs = _named(ledger.runs(), run_id)
    choices = [run for run in runs if run.undone and run.unfinished] or [
        run for run in runs if not run.undone or (run_id and _last_step(ledger, run, of_undoing=False))
    ]
    if not choices:
        raise SpamfilterError(f"run {run_id} is undone already" if run_id else "there is nothing to undo")
    return _reversible(choices[0], "undone")


def to_redo(ledger: Ledger, run_id: str | None = None) -> Run:
    """Choose the named run, else one whose redoing was interrupted, else the one that was undone last."""
    runs = _named(ledger.runs(), run_id)
    if interrupted := [run for run in runs if run.unfinished and not run.undone]:
        return interrupted[0]
    undone_at = {run: _last_step(ledger, run, of_undoing=True) for run in runs}
    undone_at = {run: time for run, time in undone_at.items() if run.undone or (run_id and time)}
    if not undone_at:
        raise SpamfilterError(f"run {run_id} is not undone" if run_id else "there is nothing to redo")
    run = _reversible(max(undone_at, key=undone_at.__getitem__), "redone")
    if not undone_at[run]:  # it changed nothing, or an earlier release did it
        raise SpamfilterError(f"`{run.description}` cannot be redone, because nothing was kept of its undoing")
    return run


def reverse(ledger: Ledger, run: Run, undone: bool, finishing: Callable[[], object]) -> int:
    """Undo or redo a run, and return how many steps were spared.

    `finishing` is called before the last commit, after which a repeat would go further.
    """
    work = partial(_reverse_some, run, undone, {} if run.rules else _changed_by_later_runs(ledger, run))
    after = transact(ledger, partial(work, ""))
    while after:
        after = transact(ledger, partial(work, after))
    spared = sum(map(len, ledger.names(records.step_key(run.time, undone=not undone))))
    refit(ledger)
    finishing()

    def finish(transaction: Transaction) -> None:
        if (now := ledger.run(run.time)) and now.undone == undone:
            transaction.put_run(now._replace(unfinished=False))

    transact(ledger, finish)
    return spared


def _named(runs: list[Run], run_id: str | None) -> list[Run]:
    named = [run for run in runs if run_id is None or run.id == run_id.strip().lower()]
    if run_id is not None and not named:
        raise SpamfilterError(f"there is no run {run_id!r}; `spamfilter log` lists them")
    return named


def _reversible(run: Run, done: str) -> Run:
    if not run.undoable:
        raise SpamfilterError(
            f"`{run.description}` cannot be {done}, because what it would take was dropped by pruning or to stay "
            "within `keep`; `restore` a backup to go further back"
        )
    return run


def _last_step(ledger: Ledger, run: Run, of_undoing: bool) -> int:
    keys = ledger.store.keys(records.step_key(run.time, undone=of_undoing), 1, reverse=True)
    return _time_of(keys[0]) if keys else 0


def _time_of(step_key: str) -> int:
    return int(step_key.rpartition("/")[2])


def _changed_by_later_runs(ledger: Ledger, run: Run) -> dict[str, int]:
    """Map each message that a later run changed to when it last did."""
    changed: dict[str, int] = {}
    for later in (each for each in ledger.runs() if each.time > run.time and not each.undone):
        for key, step in ledger.steps(later):
            changed[step.message.digest] = max(changed.get(step.message.digest, 0), _time_of(key))
    return changed


def _reverse_some(run: Run, undone: bool, later: Mapping[str, int], after: str, transaction: Transaction) -> str:
    """Take the next batch of steps, and return the key to go on after, if there may be more."""
    ledger = transaction.ledger
    stored = ledger.run(run.time) or run._replace(undoable=False)  # another process may have let it expire
    run = _reversible(stored, "undone" if undone else "redone")._replace(undone=undone, unfinished=True)
    transaction.put_run(run)
    if run.rules:
        reverse_rules(transaction, run)
    steps = list(islice(ledger.steps(run, not undone, after), BATCH))
    current = ledger.entries([step.message.digest for _, step in steps])
    for key, step in steps:
        digest, before = step.message.digest, step.before
        if _labelling(current.get(digest)) != _labelling(step.after) or later.get(digest, 0) > _time_of(key):
            continue  # another run has changed it since
        transaction.records[key] = None
        now = current.pop(digest, None)
        if before:
            if now and not before.vector.ids:  # the step did not change the vector, but a newer reader may have
                before = before._replace(vector=now.vector, reader=now.reader)
            current[digest] = before
        transaction.move(now, before, run)
    return steps[-1][0] if len(steps) == BATCH else ""


def _labelling(entry: Entry | None) -> tuple[int, bool] | None:
    """Tell one labelling of a message from another. An upgrade turns bulk into deliberate, so those are alike."""
    return entry and (entry.time, entry.basis == INFERRED)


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
    _drop_records(ledger, *(records.step_key(time, undone=undone) for time in times for undone in (False, True)))


def _drop_records(ledger: Ledger, *prefixes: str) -> None:
    def drop_some(transaction: Transaction) -> bool:
        keys = list(islice((key for prefix in prefixes for key in ledger.store.keys(prefix, BATCH)), BATCH))
        transaction.records.update(dict.fromkeys(keys))
        return len(keys) == BATCH

    while transact(ledger, drop_some):
        pass
