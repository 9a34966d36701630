"""Keep the worst mistakes of a replay, each explained by what the filter knew when it made it."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter import scoring
from spamfilter.engine import Engine
from spamfilter.evaluation.examples import Example
from spamfilter.models.base import Assessment
from spamfilter.results import Explanation

KEPT = 10  # of each class
_CLUES = 12


class Mistake(NamedTuple):
    wrongness: float  # the log-odds against the true label
    place: int
    ham_learned: int
    spam_learned: int
    explanation: Explanation


class Mistakes:
    """Collects mistakes when `watch` is passed to a replay. The examples need `reread`."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._heaps: dict[str, list[Mistake]] = {"ham": [], "spam": []}

    def watch(self, place: int, assessment: Assessment, engine: Engine) -> None:
        example, totals = self._examples[place], assessment.totals
        label = example.label
        heap, wrongness = self._heaps[label], -assessment.log_odds if example.is_spam else assessment.log_odds
        if (
            not totals.ready
            or scoring.verdict(engine, assessment) == label
            or (len(heap) == KEPT and wrongness <= heap[0][0])
        ):
            return
        assert example.reread
        explanation = scoring.explain(engine, example.reread(), _CLUES)
        heapq.heappush(heap, Mistake(wrongness, place, totals.ham, totals.spam, explanation))
        if len(heap) > KEPT:
            heapq.heappop(heap)

    def worst(self, label: str) -> list[Mistake]:
        return sorted(self._heaps[label], reverse=True)
