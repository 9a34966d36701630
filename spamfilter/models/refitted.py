"""Models that are more than counts. Nothing of them is stored: each process fits its own from the ledger."""

from abc import abstractmethod
from math import log

from numpy.typing import ArrayLike

from spamfilter.bayes._base import Classifier
from spamfilter.counts import CountSource, State, Totals
from spamfilter.features.vector import Vector
from spamfilter.models.base import Assessment, Model

# With fewer of either class a fit is sure of itself for no reason, so the model offers no opinion.
FEWEST = 5
GROWTH = 0.1
EVEN = (0.5, 0.5)  # a bounded sample says nothing of the class prior; `prior_log_odds` adds that


class Refitted(Model):
    def __init__(self, source: CountSource, alpha: float | None = None) -> None:
        super().__init__(source, alpha)
        self._fitted = Totals()
        self._revision = self._changes = 0

    @abstractmethod
    def _fit(self, totals: Totals) -> None:
        """Fit from scratch to the learned mail."""

    @abstractmethod
    def _shares(self, vector: Vector, totals: Totals) -> dict[str, float]: ...

    def assess(self, vector: Vector) -> Assessment:
        state = self.source.state()
        totals = state.totals
        if min(totals.ham, totals.spam) < FEWEST:
            return Assessment(totals, {"prior": 0.0})
        # A store at its bound keeps its size however much it learns, so changes are counted too.
        self._changes += state.revision != self._revision
        self._revision = state.revision
        if outgrown(self._fitted, totals) or self._changes > GROWTH * (totals.ham + totals.spam):
            self._fit(totals)
            self._caught_up(state)
        return Assessment(totals, self._shares(vector, totals))

    def _caught_up(self, state: State) -> None:
        self._fitted, self._revision, self._changes = state.totals, state.revision, 0


def prior_log_odds(totals: Totals) -> float:
    return log(totals.spam / totals.ham)


def log_odds(classifier: Classifier, row: ArrayLike) -> float:
    ham, spam = classifier.predict_log_proba([row])[0]  # type: ignore[arg-type]
    return float(spam - ham)


def outgrown(fitted: Totals, now: Totals, growth: float = GROWTH) -> bool:
    """Tell whether either class has changed by a share of its size, so that n messages cost about log n fits."""
    return abs(now.ham - fitted.ham) > growth * fitted.ham or abs(now.spam - fitted.spam) > growth * fitted.spam
