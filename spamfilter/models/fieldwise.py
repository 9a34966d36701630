"""The default model: naive Bayes evidence by field, combined by fitted weights. docs/model.md has the equations."""

import math
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from operator import mul

from spamfilter._primitives.ints import Ints, zeros
from spamfilter.counts import GUESSED, TRUSTED, Fit, Knowledge, State, Totals
from spamfilter.features.vector import Vector
from spamfilter.models.base import Assessment, Model
from spamfilter.models.evidence import NO_GUESSES, PRIORS, TERMS, Weigher

# A fit has a weight for each term, the prior log-odds, and two settings of the caution.
_UNFITTED = {term: mean for term, (mean, _) in PRIORS.items()} | {"prior": 0.0, "clear_spam": 15.0, "knee_depth": 1.0}
_CAUTION_OFFSET = 70
_MOST_BY_SIZE = 2.5
_LOT_IDS = 15_000


class Fieldwise(Model):
    default_alpha = 0.05

    def __init__(self, knowledge: Knowledge, alpha: float | None = None) -> None:
        super().__init__(knowledge, alpha)
        self._totals = Totals()
        self._weigher = Weigher(self._totals, self.alpha)

    def assess(self, vector: Vector) -> Assessment:
        state, evidence = self.evidence(vector)
        return Assessment(state.totals, combiner(state)(evidence))

    def assess_all(self, vectors: Sequence[Vector]) -> list[Assessment]:
        """Ask for the counts of several messages at once."""
        assessments = []
        for lot in _lots(vectors):
            ids = zeros(0)
            for vector in lot:
                ids += vector.ids
            state, holders, guesses = self._look(ids)
            start, combine = 0, combiner(state)
            for vector in lot:
                end = start + len(vector.ids)
                evidence = self._weigher.evidence(vector.ids, holders[start:end], guesses[start:end])
                assessments.append(Assessment(state.totals, combine(evidence)))
                start = end
        return assessments

    def fit(self) -> Fit:
        from spamfilter.models.fitting import fit

        return fit(self.knowledge, self.alpha)

    @staticmethod
    def outdates(fit: Fit) -> bool:
        """Tell whether a fit was made by a release with other terms."""
        return bool(fit.weights) and fit.weights.keys() != _UNFITTED.keys()

    def evidence(self, vector: Vector) -> tuple[State, list[float]]:
        state, holders, guesses = self._look(vector.ids)
        return state, self._weigher.evidence(vector.ids, holders, guesses)

    def explain(self, vector: Vector, most: int) -> tuple[Assessment, Ints, list[tuple[int, float]]]:
        """Also return each token's count of holders, and the place and log ratio of the strongest tokens."""
        state, holders, guesses = self._look(vector.ids)
        assessment = Assessment(state.totals, combiner(state)(self._weigher.evidence(vector.ids, holders, guesses)))
        strengths = self._weigher.strengths(holders, guesses)
        places = [at for at in nlargest(most, range(len(holders)), key=strengths.__getitem__) if holders[at]]
        ratios = [(at, self._weigher.ratio(holders[at], guesses[at] if guesses else 0)) for at in places]
        return assessment, holders, ratios

    def _look(self, ids: Ints) -> tuple[State, Ints, Ints]:
        asked_for_guesses = self._totals.unlabelled > 0
        state, counts = self.knowledge.look(ids, (TRUSTED, GUESSED) if asked_for_guesses else (TRUSTED,))
        if state.totals != self._totals:
            self._totals, self._weigher = state.totals, Weigher(state.totals, self.alpha)
            if state.totals.unlabelled and not asked_for_guesses:
                return self._look(ids)
        return state, counts[0], counts[1] if asked_for_guesses else NO_GUESSES


def _lots(vectors: Sequence[Vector]) -> Iterator[list[Vector]]:
    lot, size = [], 0
    for vector in vectors:
        lot.append(vector)
        size += len(vector.ids)
        if size >= _LOT_IDS:
            yield lot
            lot, size = [], 0
    if lot:
        yield lot


def combiner(state: State) -> Callable[[Sequence[float]], dict[str, float]]:
    """Return the function from a message's evidence to the shares of its log-odds."""
    totals = state.totals
    if not totals.ready:  # with nothing to compare, only the sizes of the classes speak
        odds = math.log((totals.spam + 1) / (totals.ham + 1))
        return lambda _: dict.fromkeys(TERMS, 0.0) | {"prior": max(-_MOST_BY_SIZE, min(odds, _MOST_BY_SIZE))}
    # An older fit is sound without the terms that it lacks. One with terms unknown here is not.
    weights = state.fit.weights
    if not (_UNFITTED.keys() >= weights.keys() >= {"prior", "clear_spam"}):
        weights = _UNFITTED
    by_term, depth = [weights.get(term, 0.0) for term in TERMS], weights.get("knee_depth", _UNFITTED["knee_depth"])

    def combine(evidence: Sequence[float]) -> dict[str, float]:
        shares = dict(zip(TERMS, map(mul, evidence, by_term), strict=True), prior=weights["prior"])
        shares["caution"] = caution(sum(shares.values()), totals.ham, weights["clear_spam"], depth)
        return shares

    return combine


def ham_needed(cost_ratio: float) -> int:
    """Return how much ham must be learned before `caution` lets clear spam reach these odds."""
    return math.ceil(cost_ratio) - _CAUTION_OFFSET


def caution(log_odds: float, ham: int, clear_spam: float, knee_depth: float) -> float:
    """Return what to take off high log-odds because only so much ham has been seen.

    After n ham, about one in n is of a kind never seen, and may look like spam; no fit on the n can show that. So
    above a knee the log-odds rise more slowly, and clear spam gets odds of at most n + 70. The order is kept.
    """
    knee = math.log(ham + _CAUTION_OFFSET) - knee_depth
    if log_odds <= knee:
        return 0.0
    slope = min(ham / (ham + 3), knee_depth / max(clear_spam - knee, knee_depth))
    return (slope - 1) * (log_odds - knee)
