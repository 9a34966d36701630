"""Fit the default model's weights, on evidence that leaves each message out of its own counts."""

from collections.abc import Sequence
from operator import mul

from spamfilter.counts import GUESSED, HAM, HOLDERS, SPAM, Knowledge, Totals
from spamfilter.features.table import Table
from spamfilter.features.vector import Vector, Words
from spamfilter.features.words import sort
from spamfilter.models.evidence import TERMS, Weigher
from spamfilter.models.fieldwise import NO_GUESSES, PRIORS, Fieldwise
from spamfilter.models.newton import Posterior

SAMPLE = 1000  # messages of each class
_CLEAR_SPAM_QUANTILE = 0.6
_INTERCEPT_PRIOR = 0.0, 0.2
_MOST_HAM_PER_SPAM = 3
_MOST_SURPLUS_SPAM = 200

Rows = list[list[float]]  # a row a message, a column a term


class Excerpt:
    """The counts of the features of many messages, read in one pass over the store."""

    def __init__(self, knowledge: Knowledge, vectors: Sequence[Vector]) -> None:
        self._holders, self._guesses = Table(), Table()
        for vector in vectors:
            self._holders.add_each(vector.ids, 0)
        ids = self._holders.ids()
        sort(ids)
        planes = (HOLDERS, GUESSED) if knowledge.state().totals.unlabelled else (HOLDERS,)
        state, counts = knowledge.look(ids, planes)
        self.totals: Totals = state.totals
        for table, plane in zip((self._holders, self._guesses), counts, strict=False):
            table.put(ids, plane)

    def counts(self, ids: Words) -> tuple[Words, Words]:
        return self._holders.get(ids), self._guesses.get(ids) if self._guesses.size else NO_GUESSES

    def held_out_evidence(self, vectors: Sequence[Vector], spam: bool, alpha: float) -> Rows:
        """Weigh learned messages of one class, each as if it alone had not been learned."""
        weigher = Weigher(self.totals, alpha, own_ham=not spam, own_spam=spam)
        return [weigher.evidence(vector.ids, *self.counts(vector.ids)) for vector in vectors]


def held_out_rows(knowledge: Knowledge, alpha: float = Fieldwise.default_alpha) -> tuple[Rows, Rows]:
    """Return the evidence about a bounded sample of ham and of spam, chosen by digest."""
    ham, spam = knowledge.sample(HAM, SAMPLE), knowledge.sample(SPAM, SAMPLE)
    excerpt = Excerpt(knowledge, ham + spam)
    return excerpt.held_out_evidence(ham, False, alpha), excerpt.held_out_evidence(spam, True, alpha)


def fit_weights(knowledge: Knowledge) -> tuple[float, ...]:
    """Return what `State.weights` keeps."""
    totals = knowledge.state().totals
    if not totals.ready:
        return ()
    ham, spam = ([[*row, 1.0] for row in rows] for rows in held_out_rows(knowledge))
    if not ham or not spam:  # another process has just emptied a class
        return ()
    means, precisions = zip(*(PRIORS[term] for term in TERMS), _INTERCEPT_PRIOR, strict=True)
    signed = [[-value for value in row] for row in ham] + spam
    weights = Posterior(signed, _row_weights(len(ham), len(spam), totals), means, precisions).mode()
    spam_scores = sorted(sum(map(mul, row, weights)) for row in spam)
    return (*weights, spam_scores[int(_CLEAR_SPAM_QUANTILE * (len(spam) - 1))])


def _row_weights(ham_rows: int, spam_rows: int, totals: Totals) -> list[float]:
    """Weigh the classes as they were learned, within bounds: what people collect is not the mix that they receive."""
    ham = min(totals.ham, _MOST_HAM_PER_SPAM * totals.spam)
    spam = min(totals.spam, totals.ham + _MOST_SURPLUS_SPAM)
    scale = (ham_rows + spam_rows) / (ham + spam)  # so that the weights average 1
    return [scale * ham / ham_rows] * ham_rows + [scale * spam / spam_rows] * spam_rows
