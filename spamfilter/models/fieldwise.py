"""The default model: naive Bayes evidence by field, combined by fitted weights. docs/model.md has the equations."""

from collections.abc import Sequence

from spamfilter.counts import GUESSED, HOLDERS, Knowledge, State, Totals
from spamfilter.features.vector import FIELD_NAMES, Vector, Words, zeros
from spamfilter.models.base import Assessment, Model
from spamfilter.models.evidence import Weigher

TERMS = (*FIELD_NAMES, "prior")
PRIOR_WEIGHTS = (0.7,) * len(FIELD_NAMES) + (0.0,)
NO_GUESSES = zeros(0)


class Fieldwise(Model):
    default_alpha = 0.1

    def __init__(self, knowledge: Knowledge, alpha: float | None = None) -> None:
        super().__init__(knowledge, alpha)
        self._totals = Totals()
        self._weigher = Weigher(self._totals, self.alpha)

    def assess(self, vector: Vector) -> Assessment:
        state, evidence = self.evidence(vector)
        if not state.totals.ready:
            return Assessment(state.totals, dict.fromkeys(TERMS, 0.0))
        return Assessment(state.totals, combine(evidence, state.weights))

    def evidence(self, vector: Vector) -> tuple[State, list[float]]:
        state, holders, guesses = self._look(vector.ids)
        return state, self._weigher.evidence(vector.ids, holders, guesses)

    def ratios(self, ids: Words) -> list[tuple[int, float]]:
        """Return each feature's count of holders and its log ratio."""
        _, holders, guesses = self._look(ids)
        return [(held, self._weigher.ratio(held, guesses[at] if guesses else 0)) for at, held in enumerate(holders)]

    def _look(self, ids: Words) -> tuple[State, Words, Words]:
        asked_for_guesses = self._totals.unlabelled > 0
        state, counts = self.knowledge.look(ids, (HOLDERS, GUESSED) if asked_for_guesses else (HOLDERS,))
        if state.totals != self._totals:
            self._totals, self._weigher = state.totals, Weigher(state.totals, self.alpha)
            if state.totals.unlabelled and not asked_for_guesses:
                return self._look(ids)
        return state, counts[0], counts[1] if asked_for_guesses else NO_GUESSES


def combine(evidence: Sequence[float], weights: Sequence[float]) -> dict[str, float]:
    """Return each field's share of the log-odds."""
    terms = zip(TERMS, (*evidence, 1.0), weights or PRIOR_WEIGHTS, strict=True)
    return {name: value * weight for name, value, weight in terms}
