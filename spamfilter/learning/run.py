"""A run of learning: any number of messages, committed in batches, undone as one."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import TracebackType
from typing import Self

from spamfilter import scoring
from spamfilter.counts import BULK, DELIBERATE, FEW, HAM, LABELS, SPAM, UNLABELLED
from spamfilter.display import printable
from spamfilter.engine import Engine
from spamfilter.errors import SourceError, StoreError
from spamfilter.learning.lessons import Lesson, apply_lessons, apply_rereading
from spamfilter.learning.prune import beyond, trim_log
from spamfilter.learning.refit import refit
from spamfilter.models.fieldwise import Fieldwise
from spamfilter.results import Outcome
from spamfilter.store.records import Entry, Identity, Run, move_key, shared_name
from spamfilter.store.transaction import Transaction, transact

# A commit rewrites most blocks whatever its size, so batches are as large as memory comfortably allows.
_BATCH_FEATURES = 3_000_000
BATCH_MESSAGES = 5000


class Learning:
    """Use as a context manager; `outcome` is complete after it. `log` shows the run under its description."""

    def __init__(self, engine: Engine, description: str, refit_after: bool = True) -> None:
        self._engine, self._ledger, self._keep = engine, engine.ledger, engine.settings.keep
        self._description, self._refit_after = printable(description)[:200], refit_after
        self._has_opinion = engine.known().ready  # this also refuses a bad store before any mail is read
        self._began = 0  # the time of the run, once it has changed something
        self._batch: list[Entry | Identity] = []  # an identity alone is to be forgotten
        self._batch_features = self._taught = 0
        self._counts: Counter[str] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None or isinstance(error, SourceError):  # what was read before a broken source still counts
            if self._taught <= FEW:
                self._batch = [_deliberate(each) if isinstance(each, Entry) else each for each in self._batch]
            self.flush()
            if self._began:
                self._stay_bounded()
                trim_log(self._ledger, self._keep if self._counts["retired"] or self._counts["forgotten"] else 0)
            if self._refit_after:
                refit(self._ledger)

    @property
    def outcome(self) -> Outcome:
        return Outcome(**{name: self._counts[name] for name in Outcome.__annotations__})

    @property
    def overturned(self) -> int:
        """How many labels went from ham to spam, or from spam to ham."""
        return self._counts["overturned"]

    @property
    def run(self) -> Run | None:
        """The run as the log has it, if it has changed anything. If another undoes it, the rest is a new run."""
        run = self._ledger.run(self._began) if self._began else None
        return run if run and not run.undone else None

    def teach(self, entry: Entry) -> None:
        """Give a message its label. A bulk label becomes deliberate if the run ends after only a few."""
        self._taught += 1
        self._batch_features += len(entry.vector.ids)
        self._queue(entry)

    def forget(self, message: Identity) -> None:
        self._queue(message)

    def reread(self, readings: Sequence[Entry]) -> None:
        """Give learned messages their vectors as they are read now. The labels passed are ignored."""
        if readings:
            self._commit(lambda transaction, _: apply_rereading(transaction, readings))

    def note_move(self, move: bytes) -> None:
        """Keep the record of mail that was moved, so that it is undone with the run."""

        def note(transaction: Transaction, run: Run) -> Counter[str]:
            transaction.records[move_key(run.time, transaction.tick())] = move
            return Counter(moved=1)

        self._commit(note)

    def flush(self) -> None:
        """Commit what has been taught so far."""
        batch, self._batch, self._batch_features = self._batch, [], 0
        learned = self._engine.learned(batch)
        if not any(learned) and not any(isinstance(each, Entry) for each in batch):
            self._counts["unknown"] += len(batch)
            return
        lessons = self._lessons(batch, learned)
        changes = [
            new for (_, new), old in zip(lessons, learned, strict=True) if new and new.label != (old and old.label)
        ]
        misjudged = self._misjudged(changes) if self._has_opinion else set()
        self._commit(lambda transaction, run: apply_lessons(transaction, lessons, run, misjudged))

    def _queue(self, lesson: Entry | Identity) -> None:
        self._batch.append(lesson)
        if self._batch_features >= _BATCH_FEATURES or len(self._batch) >= BATCH_MESSAGES:
            self.flush()

    def _lessons(self, batch: list[Entry | Identity], learned: list[Entry | None]) -> list[Lesson]:
        """Name each message by the digest of whichever copy was taught first, and note which had been held."""
        held, digests, lessons = self._held(batch), dict[str, str](), list[Lesson]()
        for each, old in zip(batch, learned, strict=True):
            digest = old.digest if old else digests.setdefault(shared_name(each), each.digest)
            if isinstance(each, Entry) and (digest != each.digest or each.alias in held):
                each = each._replace(digest=digest, was_held=each.was_held or each.alias in held)
            lessons.append((digest, each if isinstance(each, Entry) else None))
        return lessons

    def _held(self, batch: list[Entry | Identity]) -> set[str]:
        """Return the aliases of the deliberate ham that the history has as spam."""
        ham = [
            each.alias for each in batch if isinstance(each, Entry) and (each.label, each.basis) == (HAM, DELIBERATE)
        ]
        with suppress(StoreError):  # learning must not depend on the history
            found = self._engine.history.find(ham)
            return {alias for alias, rows in found.items() if any(row.verdict == "spam" for row in rows)}
        return set()

    def _misjudged(self, entries: list[Entry]) -> set[str]:
        """Return the digests of the messages whose new label the default model would not have given."""
        model = Fieldwise(self._engine.count_source)
        return {
            entry.digest
            for entry in entries
            if entry.label != UNLABELLED
            and (scoring.verdict(self._engine, model.assess(entry.vector)) == "spam") != (entry.label == SPAM)
        }

    def _commit(self, work: Callable[[Transaction, Run], Counter[str]]) -> Counter[str]:
        """Do some work in a transaction, and add what it counts to the run."""

        def recorded(transaction: Transaction) -> tuple[int, Counter[str]]:
            run = self.run or Run(transaction.tick(), self._description)
            counts = work(transaction, run)
            news = {name: getattr(run, name) + n for name, n in counts.items() if n and name in Run._fields}
            if not (news or counts["confirmed"] or counts["moved"]):
                return self._began, counts
            transaction.put_run(run._replace(**news))
            return run.time, counts

        self._began, counts = transact(self._ledger, recorded)
        self._counts.update(counts)
        return counts

    def _stay_bounded(self) -> None:
        """Retire the oldest messages of any class that has more than `keep`."""

        def retire(transaction: Transaction, run: Run) -> Counter[str]:
            going = [digest for label in LABELS for digest in beyond(self._ledger, label, self._keep)[:BATCH_MESSAGES]]
            entries = self._ledger.entries(going).values()
            for entry in entries:
                transaction.move(entry, None, run)
            return Counter(retired=len(entries))

        def too_many() -> bool:
            return any(getattr(self._ledger.state().totals, label) > self._keep for label in LABELS)

        while self._keep and too_many() and self._commit(retire)["retired"]:
            pass


def _deliberate(entry: Entry) -> Entry:
    return entry._replace(basis=DELIBERATE) if entry.basis == BULK and entry.label != UNLABELLED else entry
