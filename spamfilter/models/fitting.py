"""Fit the default model's weights, on evidence that leaves each message out of its own counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.bayes.logistic import LogisticRegression
from spamfilter.counts import GUESSED, HAM, HOLDERS, SPAM, Knowledge, Totals
from spamfilter.features.table import Table
from spamfilter.features.vector import Vector, Words, zeros
from spamfilter.models.evidence import Weigher
from spamfilter.models.fieldwise import NO_GUESSES, PRIOR_WEIGHTS, Fieldwise

SAMPLE = 1000  # messages of each class


class Sample(NamedTuple):
    evidence: NDArray[np.float64]  # a row a message, a column a field
    is_spam: NDArray[np.bool_]


class Excerpt:
    """The counts of the features of many messages, read in one pass over the store."""

    def __init__(self, knowledge: Knowledge, vectors: Sequence[Vector]) -> None:
        self._holders, self._guesses = Table(), Table()
        for vector in vectors:
            self._holders.add_each(vector.ids, HOLDERS, 0)
        ids = zeros(0)
        ids.frombytes(np.sort(np.frombuffer(self._holders.ids(), np.uint64)).tobytes())
        planes = (HOLDERS, GUESSED) if knowledge.state().totals.unlabelled else (HOLDERS,)
        state, counts = knowledge.look(ids, planes)
        self.totals: Totals = state.totals
        for table, plane in zip((self._holders, self._guesses), counts, strict=False):
            table.put(ids, plane)

    def counts(self, ids: Words) -> tuple[Words, Words]:
        return self._holders.get(ids), self._guesses.get(ids) if self._guesses.size else NO_GUESSES

    def held_out_evidence(self, vectors: Sequence[Vector], spam: bool, alpha: float) -> list[list[float]]:
        """Weigh learned messages of one class, each as if it alone had not been learned."""
        weigher = Weigher(self.totals, alpha, own_ham=not spam, own_spam=spam)
        return [weigher.evidence(vector.ids, *self.counts(vector.ids)) for vector in vectors]


def held_out_sample(knowledge: Knowledge, alpha: float = Fieldwise.default_alpha) -> Sample:
    """Return the evidence about a bounded sample of each class, chosen by digest."""
    ham, spam = knowledge.sample(HAM, SAMPLE), knowledge.sample(SPAM, SAMPLE)
    excerpt = Excerpt(knowledge, ham + spam)
    rows = excerpt.held_out_evidence(ham, False, alpha) + excerpt.held_out_evidence(spam, True, alpha)
    return Sample(np.array(rows), np.arange(len(rows)) >= len(ham))


def fit_weights(knowledge: Knowledge) -> tuple[float, ...]:
    if not knowledge.state().totals.ready:
        return ()
    sample = held_out_sample(knowledge)
    fitted = LogisticRegression(prior_mean=PRIOR_WEIGHTS[:-1], prior_precision=3.0).fit(
        sample.evidence, sample.is_spam.astype(int)
    )
    return (*fitted.coef_.tolist(), fitted.intercept_)
