"""Keep the log of runs bounded."""

from itertools import accumulate, islice

from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Run
from spamfilter.store.transaction import Transaction, transact

RUNS_KEPT = 500
_BATCH = 5000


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
    keys = records.step_key, records.move_key
    _drop_records(ledger, *(key(time, undone=undone) for key in keys for time in times for undone in (False, True)))


def _drop_records(ledger: Ledger, *prefixes: str) -> None:
    def drop_some(transaction: Transaction) -> bool:
        keys = list(islice((key for prefix in prefixes for key in ledger.store.keys(prefix, _BATCH)), _BATCH))
        transaction.records.update(dict.fromkeys(keys))
        return len(keys) == _BATCH

    while transact(ledger, drop_some):
        pass
