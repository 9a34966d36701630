"""Read a namespace: its learned messages, their counts, its rules, and its log. Writing is in transaction.py."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from spamfilter._primitives.ints import Ints, unpack, zeros
from spamfilter._primitives.loops import weighted_sum, with_bits
from spamfilter._primitives.table import Table
from spamfilter.counts import DELIBERATE, HAM, HOLDERS, ONE_SPAM_LESS, SPAM, TRUSTED, Fit, Label, Sampled, State
from spamfilter.features.vector import Vector
from spamfilter.store import records
from spamfilter.store.base import Store
from spamfilter.store.records import Contact, Entry, Rule, RuleStep, Run, Step, decoding

T = TypeVar("T")

_SAMPLE_BATCH = 200


class Ledger:
    """The `CountSource` in one namespace of a store."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._decoded: tuple[bytes | None, State] = None, State()
        self._doubts = Fit(), Table()  # a fit, and what its doubted spam take off the counts

    def state(self) -> State:
        return self._state(self.store.get([records.STATE])[0])

    def counts(self, ids: Ints, kinds: Sequence[int] = (HOLDERS,)) -> tuple[State, list[Ints]]:
        wanted = zeros(0)
        for kind in kinds:
            wanted += ids if kind in (HOLDERS, TRUSTED) else with_bits(ids, kind)
        found, (data,) = self.store.fetch(wanted, [records.STATE])
        state, counts = self._state(data), [found[at * len(ids) : (at + 1) * len(ids)] for at in range(len(kinds))]
        if TRUSTED in kinds and state.fit.doubted_spam:
            if state.fit != self._doubts[0]:
                self._doubts = state.fit, self._negative_counts(state.fit.doubted_spam)
                return self.counts(ids, kinds)  # which shows whether the fit still stood when its vectors were read
            at = kinds.index(TRUSTED)
            counts[at] = weighted_sum(counts[at], self._doubts[1].get(ids), 1)
        return state, counts

    def histogram(self) -> tuple[State, dict[int, int]]:
        state, histogram = self.store.get([records.STATE, records.HISTOGRAM])
        with decoding(self.store.location):
            pairs = unpack(histogram or b"")
            return self._state(state), dict(zip(pairs[::2], pairs[1::2], strict=True))

    def sample(self, label: Label, limit: int, after: str = "") -> list[Sampled]:
        prefix, sample = records.vector_key(label), []
        with self.store.reading():
            digests = [key.removeprefix(prefix) for key in self.store.keys(prefix, limit, after and prefix + after)]
            for first in range(0, len(digests), _SAMPLE_BATCH):  # so that the sample is not in memory twice
                entries = self.entries(digests[first : first + _SAMPLE_BATCH]).values()
                sample += [Sampled(e.digest, e.basis == DELIBERATE, e.vector) for e in entries if e.label == label]
        return sample

    def labels(self, digests: Sequence[str]) -> dict[str, Entry]:
        """Return the entries of those messages that have been learned, without their vectors."""
        found = self.store.get([records.entry_key(digest) for digest in digests])
        with decoding(self.store.location):
            return {entry.digest: entry for entry in map(records.load_entry, filter(None, found))}

    def aliased(self, aliases: Sequence[str]) -> dict[str, str]:
        """Return the digest under which each of those aliases was learned, if it was."""
        return self._named(bytes.decode, records.alias_key(), aliases)

    def entries(self, digests: Sequence[str]) -> dict[str, Entry]:
        """Return the entries of those messages that have been learned, with their vectors."""
        entries = self.labels(digests).values()
        found = self.store.get([records.vector_key(entry.label, entry.digest) for entry in entries])
        with decoding(self.store.location):
            return {
                entry.digest: entry._replace(vector=Vector.from_bytes(data))
                for entry, data in zip(entries, found, strict=True)
                if data is not None
            }

    def still_doubted(self, fit: Fit) -> Fit:
        """Drop a fit's doubts about messages that have been corrected or forgotten."""
        labels = {digest: e.label for digest, e in self.labels(fit.doubted).items() if e.basis != DELIBERATE}
        ham = tuple(digest for digest in fit.doubted_ham if labels.get(digest) == HAM)
        spam = tuple(digest for digest in fit.doubted_spam if labels.get(digest) == SPAM)
        return fit._replace(doubted_ham=ham, doubted_spam=spam)

    def names(self, prefix: str) -> Iterator[list[str]]:
        """Yield what follows the prefix in each key that has it, a page at a time."""
        after = ""
        while keys := self.store.keys(prefix, 500, after):
            yield [key.removeprefix(prefix) for key in keys]
            after = keys[-1]

    def all_entries(self, label: Label | None = None) -> Iterator[Entry]:
        """Yield every learned message, or those of one class, in digest order."""
        for digests in self.names(records.vector_key(label) if label else records.entry_key()):
            yield from self.entries(digests).values()

    def by_age(self, label: Label, limit: int) -> list[str]:
        """List the digests of a class in the order they were learned."""
        found = self.store.get(self.store.keys(records.age_key(label), limit))
        with decoding(self.store.location):
            return [digest.decode() for digest in found if digest]

    def last_learned(self, label: Label) -> int:
        """Return when the newest message of a class was learned, or 0."""
        return next(map(records.time_of, self.store.keys(records.age_key(label), 1, "", True)), 0)

    def oldest_first(self, label: Label) -> Iterator[Entry]:
        """Yield the entries of a class, without their vectors, in the order they were learned."""
        for page in self.store.scan(records.age_key(label)):
            with decoding(self.store.location):
                digests = [digest.decode() for digest in page.values()]
            yield from self.labels(digests).values()

    def run(self, time: int) -> Run | None:
        (data,) = self.store.get([records.run_key(time)])
        with decoding(self.store.location):
            return records.load_run(data) if data else None

    def runs(self) -> list[Run]:
        """List the runs that are remembered, the newest first."""
        self.state()  # refuses a newer format before its records are misread
        pages = self.store.scan(records.run_key(), reverse=True)
        with decoding(self.store.location):
            return [records.load_run(data) for page in pages for data in page.values()]

    def steps(self, run: Run, of_undoing: bool = False, after: str = "") -> Iterator[tuple[str, Step]]:
        """Yield the steps of a run, or those that undid it, with their keys, the newest first."""
        return iter(()) if run.rules else self._steps(records.load_step, run, of_undoing, after)

    def rule_steps(self, run: Run, of_undoing: bool = False) -> Iterator[tuple[str, RuleStep]]:
        """Do the same for a run that changed rules."""
        return self._steps(records.load_rule_step, run, of_undoing, "") if run.rules else iter(())

    def moves(self, run: Run, of_undoing: bool = False) -> dict[str, bytes]:
        """Return the records of the mail that a run moved, or that its undoing did, by key, the newest first."""
        pages = self.store.scan(records.move_key(run.time, undone=of_undoing), reverse=True)
        return {key: move for page in pages for key, move in page.items()}

    def rules(self, patterns: Sequence[str] | None = None) -> dict[str, Rule]:
        """Return the rules that have those patterns, or all."""
        prefix = records.rule_key()
        if patterns is None:
            self.state()  # refuses a newer format
            patterns = [pattern for page in self.names(prefix) for pattern in page]
        return self._named(records.load_rule, prefix, patterns)

    def contacts(self, digests: Sequence[str]) -> dict[str, Contact]:
        return self._named(records.load_contact, records.contact_key(), digests)

    def present(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Return those of the records that exist."""
        return {key: data for key, data in zip(keys, self.store.get(keys), strict=True) if data is not None}

    def notes(self, prefix: str) -> dict[str, bytes]:
        """Return what other parts of the program keep here under a prefix, such as how far a sync has come."""
        pages = self.store.scan(records.note_key(prefix))
        with decoding(self.store.location):
            return {records.note_name(key): note for page in pages for key, note in page.items()}

    def _steps(self, load: Callable[[bytes], T], run: Run, of_undoing: bool, after: str) -> Iterator[tuple[str, T]]:
        for page in self.store.scan(records.step_key(run.time, undone=of_undoing), reverse=True, after=after):
            with decoding(self.store.location):
                steps = [(key, load(data)) for key, data in page.items()]
            yield from steps

    def _named(self, load: Callable[[bytes], T], prefix: str, names: Sequence[str]) -> dict[str, T]:
        found = self.present([prefix + name for name in names]) if names else {}
        with decoding(self.store.location):
            return {key.removeprefix(prefix): load(data) for key, data in found.items()}

    def _negative_counts(self, spam: Sequence[str]) -> Table:
        table = Table()
        for entry in self.entries(spam).values():
            if entry.label == SPAM:
                table.add_each(entry.vector.ids, ONE_SPAM_LESS)
        return table

    def _state(self, data: bytes | None) -> State:
        if data != self._decoded[0]:
            self._decoded = data, records.load_state(data, self.store.location)
        return self._decoded[1]
