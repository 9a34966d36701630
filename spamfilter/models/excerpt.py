"""Weigh learned messages as if they had not been learned, which the counts allow exactly."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.loops import sort
from spamfilter._primitives.table import Table
from spamfilter.counts import GUESSED, HAM, HOLDERS, ONE_SPAM_LESS, SPAM, Knowledge, Label, Sampled, Totals
from spamfilter.features.vector import Vector
from spamfilter.models.evidence import NO_GUESSES, Weigher

SAMPLE = 1000  # messages of each class

Rows = list[list[float]]  # a row a message, a column a term


class Learned(Protocol):
    @property
    def digest(self) -> str: ...

    @property
    def vector(self) -> Vector: ...


class Excerpt:
    """The counts of the features of many messages, read in one pass over the store."""

    def __init__(self, knowledge: Knowledge, vectors: Sequence[Vector]) -> None:
        self._holders, self._guesses = Table(), Table()
        self._aside: set[str] = set()
        for vector in vectors:
            self._holders.add_each(vector.ids, 0)
        ids = self._holders.ids()
        sort(ids)
        planes = (HOLDERS, GUESSED) if knowledge.state().totals.unlabelled else (HOLDERS,)
        state, counts = knowledge.look(ids, planes)
        self.totals: Totals = state.totals
        for table, plane in zip((self._holders, self._guesses), counts, strict=False):
            table.put(ids, plane)

    def counts(self, ids: Ints) -> tuple[Ints, Ints]:
        return self._holders.get(ids), self._guesses.get(ids) if self._guesses.size else NO_GUESSES

    def set_aside(self, spam: Iterable[Learned]) -> None:
        """Take doubted spam out of the counts, as the plane TRUSTED does."""
        for message in spam:
            self._aside.add(message.digest)
            self._holders.add_each(message.vector.ids, ONE_SPAM_LESS)

    def held_out(self, messages: Iterable[Learned], label: Label, alpha: float) -> Rows:
        """Weigh learned messages of one class, each as if it alone had not been learned."""
        counted = Weigher(self.totals, alpha, own_ham=label == HAM, own_spam=label == SPAM)
        aside = Weigher(self.totals, alpha)
        return [
            (aside if each.digest in self._aside else counted).evidence(each.vector.ids, *self.counts(each.vector.ids))
            for each in messages
        ]


def sample_with_counts(knowledge: Knowledge) -> tuple[list[Sampled], list[Sampled], Excerpt]:
    """Return a bounded sample of ham and of spam, chosen by digest, and their counts."""
    ham, spam = knowledge.sample(HAM, SAMPLE), knowledge.sample(SPAM, SAMPLE)
    return ham, spam, Excerpt(knowledge, [message.vector for message in ham + spam])
