"""Ask for the labels that teach most: always that of the message whose log-odds are nearest to zero."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from spamfilter.counts import DELIBERATE, UNLABELLED, Label
from spamfilter.engine import Engine
from spamfilter.features.vector import Vector
from spamfilter.learning.run import Learning
from spamfilter.mail.stash import Stash
from spamfilter.store.records import Entry

POOL = 2000  # the least certain messages are held, and ranked again after every label
_REFIT_BELOW = 500  # labels; past this a refit is a noticeable wait, and one more label hardly moves the weights


class _Question(NamedTuple):
    digest: str
    vector: Vector
    reread: Callable[[], bytes]


class _Answer(NamedTuple):
    question: _Question
    label: Label | None  # None for a skip
    before: Entry | None


class Review:
    """Each answer is committed at once, and together they make one run of learning."""

    def __init__(self, engine: Engine, learning: Learning, messages: Iterable[bytes]) -> None:
        self._engine, self._learning = engine, learning
        self._answers: list[_Answer] = []
        self._queue = self._least_certain(messages)

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def message(self) -> bytes:
        """The message in question."""
        return self._queue[0].reread()

    @property
    def labels(self) -> list[Label | None]:
        """The answers that stand, in order."""
        return [answer.label for answer in self._answers]

    def answer(self, label: Label | None) -> None:
        """Label the message in question, or with None skip it."""
        raw, question = self.message, self._queue.pop(0)
        before = self._engine.ledger.entries([question.digest]).get(question.digest)
        self._answers.append(_Answer(question, label, before))
        if label:
            self._learning.teach(self._engine.entry(raw, label, DELIBERATE))
            self._commit()

    def undo(self) -> bool:
        """Take back the last answer, if there is one, and ask its question again."""
        if not self._answers:
            return False
        question, label, before = self._answers.pop()
        if label:
            self._learning.forget(question.digest)
            if before:
                self._learning.teach(before)
            self._commit()
        self._queue.insert(0, question)
        return True

    def _commit(self) -> None:
        self._learning.flush()
        status = self._engine.status()
        if status.ham + status.spam < _REFIT_BELOW:
            self._engine.upkeep.refit()
        with self._engine.site.reading():
            self._queue.sort(key=lambda question: (self._certainty(question.vector), question.digest))

    def _certainty(self, vector: Vector) -> float:
        """Until both classes are known the scores say nothing, and the digest serves as a random draw."""
        assessment = self._engine.model.assess(vector)
        return abs(assessment.log_odds) if assessment.totals.ready else 0

    def _least_certain(self, messages: Iterable[bytes]) -> list[_Question]:
        heap: list[tuple[float, int, _Question]] = []  # the most certain on top
        stash = Stash()
        for name, raw in self._unlabelled(messages):
            vector = self._engine.features(raw).vector
            rank = -self._certainty(vector), -int(name, 16)
            if len(heap) < POOL or rank > heap[0][:2]:
                push = heapq.heappush if len(heap) < POOL else heapq.heappushpop
                push(heap, (*rank, _Question(name, vector, stash.keep(raw))))
        return [question for *_, question in sorted(heap, reverse=True)]

    def _unlabelled(self, messages: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
        met = set()
        for raw in messages:
            name = self._engine.digest(raw)
            entry = self._engine.labels([name]).get(name)
            if name not in met and (not entry or entry.label == UNLABELLED):
                met.add(name)
                yield name, raw
