"""Prove a namespace whole, and mend it: its counts, totals and indexes must equal what its ledger sums to."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spamfilter._primitives.ints import Ints, zeros
from spamfilter.counts import LABELS, Fit, Totals
from spamfilter.display import plural
from spamfilter.store import records
from spamfilter.store.base import Change, DamageError
from spamfilter.store.ledger import Ledger
from spamfilter.store.tally import Tally
from spamfilter.store.upgrade import ensure_upgraded

MOST_COUNTS = 1_800_000  # summed at once, which bounds the memory; more take further passes over the ledger
_ALL_IDS = 1 << 64


class Findings(NamedTuple):
    problems: list[str]
    cure: Change | None  # None if the ledger itself is hurt, which only a backup mends


def repair(ledger: Ledger) -> None:
    """Make again whatever follows from the ledger. The fit is left to the next refit."""

    def plan() -> Change:
        problems, cure = examine(ledger)
        if cure is None:
            raise DamageError(ledger.store.location, "; ".join(problems))
        return cure

    try:
        ensure_upgraded(ledger)
    except DamageError:  # the first cure then drops the state, and the second makes it again
        ledger.store.write(plan)
    ledger.store.write(plan)


def examine(ledger: Ledger) -> Findings:
    stored_state, histogram = ledger.store.get([records.STATE, records.HISTOGRAM])
    try:
        state = records.load_state(stored_state, ledger.store.location)
    except DamageError as error:
        return Findings([error.why], Change({records.STATE: None}))
    if lost := list(_unpaired_records(ledger)):
        return Findings(
            [f"{plural(len(lost), 'ledger record')} missing, wrong or left over, such as {lost[0]!r}"], None
        )
    ages, summed = dict(_wrong_ages(ledger)), _Sum(ledger)
    if None in ages.values() and (missing := state.totals.messages - summed.totals.messages) > 0:
        return Findings([f"the ledger has lost {plural(missing, 'message')}"], None)
    log, policy = dict(_unreadable_log(ledger)), dict.fromkeys(_unreadable_policy(ledger))
    same_totals = (state.totals, state.read_by) == (summed.totals, summed.read_by)
    faults = {
        f"{plural(len(ages), 'ledger record')} of age missing, wrong or left over": ages,
        "a record of the log cannot be read, so its run cannot be undone": log,
        f"a rule or a correspondent cannot be read, and a repair drops it: {min(policy, default='')!r}": policy,
        "the counts differ from the sum of the ledger": summed.ids,
        "the totals differ from the sum of the ledger": not same_totals,
        "the histogram of counts differs from the sum of the ledger": (histogram or b"") != summed.histogram,
        "the weights of the model have been altered": state.fit_damaged,
        "the model doubts a label that it may not": ledger.still_doubted(state.fit) != state.fit,
    }
    if not (problems := [problem for problem, found in faults.items() if found]):
        return Findings([], Change())
    mended = state._replace(totals=summed.totals, read_by=summed.read_by, fit=Fit(), fitted=False)
    derived = {records.STATE: records.dump_state(mended), records.HISTOGRAM: summed.histogram}
    return Findings(problems, Change(ages | log | policy | derived, summed.ids, summed.counts))


class _Sum:
    """What the ledger adds up to. Of the counts it keeps only those that the store has wrong."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.totals, self.histogram = Totals(), b""
        self.read_by: dict[int, int] = {}
        self.ids, self.counts = zeros(0), zeros(0)
        first, width = 0, _ALL_IDS
        while first < _ALL_IDS:
            if self._add_range(first, first + width - 1):
                first += width
            else:
                width //= 2

    def _add_range(self, first: int, last: int) -> bool:
        """Return False, having added nothing, if the range holds too many counts."""
        tally = Tally(first, last)
        for entry in self._ledger.all_entries():
            tally.add(entry)
            if tally.size() > MOST_COUNTS:
                return False
        ids, sums = tally.changes()
        with records.decoding(self._ledger.store.location):
            settled = tally.settle(ids, sums, zeros(len(ids)), Totals(features=self.totals.features), self.histogram)
        self.totals, self.histogram, self.read_by = settled.totals, settled.histogram, tally.read_by({})
        self._compare(ids, sums, first, last)
        return True

    def _compare(self, ids: Ints, sums: Ints, first: int, last: int) -> None:
        done = 0
        for held_ids, held in self._ledger.store.all_counts():
            start, end = bisect_left(held_ids, first), bisect_right(held_ids, last)
            if start < end:
                upto = bisect_right(ids, held_ids[end - 1], done)
                self._note(ids[done:upto], sums[done:upto], held_ids[start:end], held[start:end])
                done = upto
        self._note(ids[done:], sums[done:], zeros(0), zeros(0))

    def _note(self, ids: Ints, sums: Ints, held_ids: Ints, held: Ints) -> None:
        if (ids, sums) != (held_ids, held):
            right, found = dict(zip(ids, sums, strict=True)), dict(zip(held_ids, held, strict=True))
            wrong = sorted(key for key in right.keys() | found.keys() if right.get(key) != found.get(key))
            self.ids += array("Q", wrong)
            self.counts += array("Q", [right.get(key, 0) for key in wrong])


def _unpaired_records(ledger: Ledger) -> Iterator[str]:
    """Yield the key of each entry without a vector, and of each vector without an entry."""
    for digests in ledger.names(records.entry_key()):
        whole = ledger.entries(digests)
        yield from (records.entry_key(digest) for digest in digests if digest not in whole)
    for label in LABELS:
        for digests in ledger.names(records.vector_key(label)):
            owned = {digest for digest, entry in ledger.labels(digests).items() if entry.label == label}
            yield from (records.vector_key(label, digest) for digest in digests if digest not in owned)


def _wrong_ages(ledger: Ledger) -> Iterator[tuple[str, bytes | None]]:
    """Yield each wrong record of the index by age, with its right value. A later value overrides an earlier."""
    for label in LABELS:
        for page in ledger.store.scan(records.age_key(label)):
            entries = ledger.labels([digest.decode(errors="replace") for digest in page.values()]).values()
            right = {records.age_key(entry.label, entry.time) for entry in entries}
            yield from ((key, None) for key in page if key not in right)
    for digests in ledger.names(records.entry_key()):
        ages = {records.age_key(e.label, e.time): digest.encode() for digest, e in ledger.labels(digests).items()}
        yield from (age for age, held in zip(ages.items(), ledger.store.get(list(ages)), strict=True) if age[1] != held)


def _unreadable_policy(ledger: Ledger) -> Iterator[str]:
    kinds: dict[str, Callable[[bytes], object]] = {
        records.rule_key(): records.load_rule,
        records.contact_key(): records.load_contact,
        records.sent_key(): int,
    }
    for prefix, load in kinds.items():
        for key, data in (record for page in ledger.store.scan(prefix) for record in page.items()):
            try:
                with records.decoding(ledger.store.location):
                    load(data)
            except DamageError:
                yield key


def _unreadable_log(ledger: Ledger) -> Iterator[tuple[str, bytes | None]]:
    """Yield the records that give up each run that cannot be read whole."""
    for time in (time for page in ledger.names(records.run_key()) for time in page if time.isdecimal()):
        run = None
        try:
            run = ledger.run(int(time))
            for undone in (False, True) if run else ():
                assert run
                for _ in ledger.rule_steps(run, undone) if run.rules else ledger.steps(run, undone):
                    pass  # reading them is the test
        except DamageError:
            yield records.run_key(int(time)), run and records.dump_run(run._replace(undoable=False, unfinished=False))
            for undone in (False, True):
                yield from (
                    (key, None) for key in ledger.store.keys(records.step_key(int(time), undone=undone), 1 << 31)
                )
