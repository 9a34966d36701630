"""Ask for the labels that teach most: that of the message whose log-odds are nearest to zero.

While there is ham but hardly any spam, the scores say little. Then it asks about the mail that is least like the ham,
even if a folder has passed it as ham, for that is where the first spam is found.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from spamfilter.actions.correct import move_copies
from spamfilter.actions.moving import Moved
from spamfilter.counts import DELIBERATE, HAM, UNLABELLED, Label, halves
from spamfilter.engine import Engine
from spamfilter.features.vector import Vector
from spamfilter.learning.refit import refit
from spamfilter.learning.run import Learning
from spamfilter.mail.stash import Stash
from spamfilter.store.records import Entry, Identity, shared_name

POOL = 2000  # the least certain messages are held, and ranked again after every label
_REFIT_BELOW = 500  # labels; past this a refit is a noticeable wait, and one more label hardly moves the weights
_FEWEST_HAM, _FIRST_SPAM = 20, 10  # it seeks spam with so much ham, until it has so much spam
_SHRINKAGE = 10  # tokens; it keeps a message of a few odd words from coming first


class _Question(NamedTuple):
    identity: Identity
    vector: Vector
    reread: Callable[[], bytes | str]
    is_counted: bool  # as ham


class _Answer(NamedTuple):
    question: _Question
    lesson: Entry | None  # None for a skip
    before: Entry | None


@contextmanager
def reviewing(engine: Engine, messages: Iterable[bytes | str], description: str, moved: Moved) -> Iterator["Review"]:
    """Yield a review of some mail. Its answers make one run, and at the end their mail is moved."""
    with Learning(engine, description) as learning:
        yield (review := Review(engine, learning, messages))
    move_copies(engine, learning, review.lessons, moved)


class Review:
    """The questions that are left. Each answer is committed at once."""

    def __init__(self, engine: Engine, learning: Learning, messages: Iterable[bytes | str]) -> None:
        self._engine, self._learning = engine, learning
        self._answers: list[_Answer] = []
        self._queue = self._least_certain(messages)

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def is_seeking_spam(self) -> bool:
        known = self._engine.known()
        return known.ham >= _FEWEST_HAM and known.spam < _FIRST_SPAM

    @property
    def message(self) -> bytes | str:
        """The message in question."""
        return self._queue[0].reread()

    @property
    def labels(self) -> list[Label | None]:
        """The answers that stand, in order."""
        return [answer.lesson and answer.lesson.label for answer in self._answers]

    @property
    def lessons(self) -> list[Entry]:
        return [answer.lesson for answer in self._answers if answer.lesson]

    def answer(self, label: Label | None) -> None:
        """Label the message in question, or with None skip it."""
        raw, question = self.message, self._queue.pop(0)
        (known,) = self._engine.learned([question.identity])
        before = known and self._engine.ledger.entries([known.digest]).get(known.digest)
        lesson = label and self._engine.entry(raw, label, DELIBERATE)
        self._answers.append(_Answer(question, lesson, before))
        if lesson:
            self._learning.teach(lesson)
            self._commit()

    def undo(self) -> bool:
        """Take back the last answer, if there is one, and ask its question again."""
        if not self._answers:
            return False
        question, lesson, before = self._answers.pop()
        if lesson:
            self._learning.forget(question.identity)
            if before:
                self._learning.teach(before)
            self._commit()
        self._queue.insert(0, question)
        return True

    def _commit(self) -> None:
        self._learning.flush()
        totals = self._engine.ledger.state().totals
        if totals.ham + totals.spam < _REFIT_BELOW:
            refit(self._engine.ledger)
        with self._engine.site.reading():
            is_seeking = self.is_seeking_spam
            self._queue.sort(
                key=lambda each: (self._certainty(each.vector, each.is_counted, is_seeking), each.identity)
            )

    def _certainty(self, vector: Vector, is_counted: bool, is_seeking: bool) -> float:
        """Return how sure the filter is of a message. Until both classes are known it is 0, and digests decide."""
        if is_seeking:  # the share of its tokens that no other ham has
            (holders,) = self._engine.count_source.counts(vector.ids)[1]
            return -sum(halves(held)[0] <= is_counted for held in holders) / (len(holders) + _SHRINKAGE)
        assessment = self._engine.model.assess(vector)
        return abs(assessment.log_odds) if assessment.totals.ready else 0

    def _least_certain(self, messages: Iterable[bytes | str]) -> list[_Question]:
        heap: list[tuple[float, int, _Question]] = []  # the most certain on top
        stash, is_seeking = Stash(), self.is_seeking_spam
        for name, raw, is_counted in self._unsettled(messages, is_seeking):
            vector = self._engine.read(raw).features.vector
            rank = -self._certainty(vector, is_counted, is_seeking), -int(name.digest, 16)
            if len(heap) < POOL or rank > heap[0][:2]:
                push = heapq.heappush if len(heap) < POOL else heapq.heappushpop
                push(heap, (*rank, _Question(name, vector, stash.keep(raw), is_counted)))
        return [question for *_, question in sorted(heap, reverse=True)]

    def _unsettled(
        self, messages: Iterable[bytes | str], is_seeking: bool
    ) -> Iterator[tuple[Identity, bytes | str, bool]]:
        """Yield once each message that is worth a question, and whether it is counted as ham already."""
        met = set()
        for raw in messages:
            (entry,) = self._engine.learned([name := self._engine.identify(raw)])
            is_counted = bool(entry and entry.label == HAM and entry.basis != DELIBERATE)
            is_open = not entry or entry.label == UNLABELLED or (is_counted and is_seeking)
            if is_open and shared_name(name) not in met:
                met.add(shared_name(name))
                yield name, raw, is_counted
