"""Weigh learned messages as if they had not been learned, which the counts allow exactly."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.loops import sort
from spamfilter._primitives.table import Table
from spamfilter.counts import GUESSED, HAM, HOLDERS, ONE_SPAM_LESS, SPAM, CountSource, Label, Sampled
from spamfilter.features.vector import Vector
from spamfilter.models.evidence import NO_GUESSES
from spamfilter.models.scorer import Own, Scorer
from spamfilter.models.tuning import TUNING

Rows = list[list[float]]  # a row a message, a column a term


class Learned(Protocol):
    @property
    def digest(self) -> str: ...

    @property
    def vector(self) -> Vector: ...


class HeldOutCounts:
    """The counts of the features of many messages, read in one pass over the store."""

    def __init__(self, source: CountSource, vectors: Sequence[Vector]) -> None:
        self._holders, self._guesses = Table(), Table()
        self._aside: set[str] = set()
        for vector in vectors:
            self._holders.add_each(vector.ids, 0)
        ids = self._holders.ids()
        sort(ids)
        kinds = (HOLDERS, GUESSED) if source.state().totals.unlabelled else (HOLDERS,)
        self.state, counts = source.counts(ids, kinds)
        for table, values in zip((self._holders, self._guesses), counts, strict=False):
            table.put(ids, values)

    def counts(self, ids: Ints) -> tuple[Ints, Ints]:
        return self._holders.get(ids), self._guesses.get(ids) if self._guesses.size else NO_GUESSES

    def set_aside(self, spam: Iterable[Learned]) -> None:
        """Take doubted spam out of the counts, as TRUSTED does."""
        for message in spam:
            self._aside.add(message.digest)
            self._holders.add_each(message.vector.ids, ONE_SPAM_LESS)

    def without(self, message: Learned, label: Label) -> tuple[Ints, Ints, Ints, Own]:
        """Return what a `Scorer` needs to weigh a learned message as if it alone had not been learned."""
        own = (0, 0) if message.digest in self._aside else (label == HAM, label == SPAM)
        return message.vector.ids, *self.counts(message.vector.ids), own

    def evidence(self, scorer: Scorer, ham: Iterable[Learned], spam: Iterable[Learned]) -> Rows:
        """Return the held-out evidence of the ham, and then of the spam."""
        rows = [scorer.evidence(*self.without(message, HAM)) for message in ham]
        return rows + [scorer.evidence(*self.without(message, SPAM)) for message in spam]


def first_messages(source: CountSource) -> tuple[list[Sampled], list[Sampled]]:
    """Return a bounded sample of ham and of spam, chosen by digest."""
    return source.sample(HAM, TUNING.sample), source.sample(SPAM, TUNING.sample)
