"""A run of learning: any number of messages, committed in batches, undone as one."""

from collections import Counter
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Self

from spamfilter.counts import BULK, DELIBERATE, FEW, LABELS, SPAM, UNLABELLED
from spamfilter.display import printable
from spamfilter.errors import SourceError
from spamfilter.features.vector import Vector
from spamfilter.learning.lessons import Lesson, apply_lessons, apply_rereading
from spamfilter.learning.prune import beyond
from spamfilter.learning.refit import refit
from spamfilter.learning.undoing import trim_log
from spamfilter.results import Outcome
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Entry, Run
from spamfilter.store.transaction import Transaction, transact

# A commit rewrites most blocks whatever its size, so batches are as large as memory comfortably allows.
_BATCH_FEATURES = 3_000_000
BATCH_MESSAGES = 5000


class Learning:
    """Use as a context manager; `outcome` is complete after it."""

    def __init__(
        self,
        ledger: Ledger,
        description: str,
        keep: int = 0,
        calls_spam: Callable[[Vector], bool] | None = None,
        refit_after: bool = True,
        reconcile: Callable[[list[Lesson]], list[Lesson]] = list,
    ) -> None:
        """`keep` bounds each class. `calls_spam` is the filter's opinion, asked in order to count its mistakes.

        `reconcile` may amend each batch of lessons before it is committed.
        """
        self._reconcile = reconcile
        self._held: set[str] = set()
        self._ledger, self._keep, self._refit_after = ledger, keep, refit_after
        ledger.state()  # refuses a bad store before any mail is read
        self._calls_spam, self._description = calls_spam, printable(description)[:200]
        self._began = 0  # the time of the run, once it has changed something
        self._batch: list[Lesson] = []
        self._batch_features = self._taught = 0
        self._counts: Counter[str] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None or isinstance(error, SourceError):  # what was read before a broken source still counts
            if self._taught <= FEW:
                self._batch = [(digest, entry and _deliberate(entry)) for digest, entry in self._batch]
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
        """The run as the log has it, if it has changed anything."""
        return self._stored_run()

    def teach(self, entry: Entry, was_held: bool = False) -> None:
        """A bulk label becomes deliberate if the run ends after only a few. `was_held` says that it lay in Junk."""
        if was_held:
            self._held.add(entry.digest)
        self._taught += 1
        self._batch_features += len(entry.vector.ids)
        self._queue(entry.digest, entry)

    def forget(self, digest: str) -> None:
        self._queue(digest, None)

    def reread(self, readings: Sequence[Entry]) -> None:
        """Give learned messages their vectors as they are read now. The labels passed are ignored."""
        if readings:
            self._commit(lambda transaction, _: apply_rereading(transaction, readings))

    def flush(self) -> None:
        """Commit what has been taught so far."""
        batch, self._batch, self._batch_features = self._reconcile(self._batch), [], 0
        if not any(entry for _, entry in batch) and not self._ledger.labels([digest for digest, _ in batch]):
            self._counts["unknown"] += len(batch)
            return
        wrong = self._mistakes([entry for _, entry in batch if entry and entry.label != UNLABELLED])
        self._commit(lambda transaction, run: apply_lessons(transaction, batch, run, wrong, self._held))

    def _queue(self, digest: str, entry: Entry | None) -> None:
        self._batch.append((digest, entry))
        if self._batch_features >= _BATCH_FEATURES or len(self._batch) >= BATCH_MESSAGES:
            self.flush()

    def _mistakes(self, entries: list[Entry]) -> set[str]:
        """Return the digests of the messages whose new label the filter would not have given."""
        if not self._calls_spam:
            return set()
        known = self._ledger.labels([entry.digest for entry in entries])
        news = [entry for entry in entries if entry.digest not in known or known[entry.digest].label != entry.label]
        return {entry.digest for entry in news if self._calls_spam(entry.vector) != (entry.label == SPAM)}

    def _commit(self, work: Callable[[Transaction, Run], Counter[str]]) -> Counter[str]:
        def recorded(transaction: Transaction) -> tuple[int, Counter[str]]:
            run = self._stored_run() or Run(transaction.tick(), self._description)
            counts = work(transaction, run)
            news = {name: getattr(run, name) + n for name, n in counts.items() if n and name in Run._fields}
            if not news and not counts["confirmed"]:
                return self._began, counts
            transaction.put_run(run._replace(**news))
            return run.time, counts

        self._began, counts = transact(self._ledger, recorded)
        self._counts.update(counts)
        return counts

    def _stored_run(self) -> Run | None:
        """Others may have let it expire meanwhile, and then it stays so. If they undid it, the rest is a new run."""
        run = self._ledger.run(self._began) if self._began else None
        return run if run and not run.undone else None

    def _stay_bounded(self) -> None:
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
