"""Fit the default model's weights, on evidence that leaves each message out of its own counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.bayes.logistic import LogisticRegression
from spamfilter.counts import GUESSED, HAM, HOLDERS, SPAM, Knowledge, Totals
from spamfilter.features.table import Table
from spamfilter.features.vector import Vector, Words
from spamfilter.features.words import sort
from spamfilter.models.evidence import TERMS, Weigher
from spamfilter.models.fieldwise import NO_GUESSES, PRIORS, Fieldwise

SAMPLE = 1000  # messages of each class
_CLEAR_SPAM_QUANTILE = 0.6
_MOST_HAM_PER_SPAM = 3
_MOST_SURPLUS_SPAM = 200


class Sample(NamedTuple):
    evidence: NDArray[np.float64]  # a row a message, a column a term
    is_spam: NDArray[np.bool_]


class Excerpt:
    """The counts of the features of many messages, read in one pass over the store."""

    def __init__(self, knowledge: Knowledge, vectors: Sequence[Vector]) -> None:
        self._holders, self._guesses = Table(), Table()
        for vector in vectors:
            self._holders.add_each(vector.ids, HOLDERS, 0)
        ids = self._holders.ids()
        sort(ids)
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
    """Return what `State.weights` keeps."""
    totals = knowledge.state().totals
    if not totals.ready:
        return ()
    evidence, is_spam = held_out_sample(knowledge)
    if is_spam.all() or not is_spam.any():  # another process has just emptied a class
        return ()
    means, precisions = zip(*(PRIORS[term] for term in TERMS), strict=True)
    regression = LogisticRegression(prior_mean=means, prior_precision=precisions, intercept_precision=0.2)
    regression.fit(evidence, is_spam.astype(int), _row_weights(is_spam, totals))
    spam_scores = np.sort(regression.decision_function(evidence[is_spam]))
    clear_spam = float(spam_scores[int(_CLEAR_SPAM_QUANTILE * (len(spam_scores) - 1))])
    return (*regression.coef_.tolist(), regression.intercept_, clear_spam)


def _row_weights(is_spam: NDArray[np.bool_], totals: Totals) -> NDArray[np.float64]:
    """Weigh the classes as they were learned, within bounds: what people collect is not the mix that they receive."""
    ham = min(totals.ham, _MOST_HAM_PER_SPAM * totals.spam)
    spam = min(totals.spam, totals.ham + _MOST_SURPLUS_SPAM)
    weights = np.where(is_spam, spam / np.count_nonzero(is_spam), ham / np.count_nonzero(~is_spam))
    return np.asarray(weights / weights.mean())
