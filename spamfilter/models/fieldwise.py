"""The default model: naive Bayes evidence by field, combined by fitted weights. This fetches what `Scorer` needs."""

from collections.abc import Container, Iterator, Sequence
from itertools import islice

from spamfilter._primitives.ints import Ints, zeros
from spamfilter.counts import GUESSED, TRUSTED, CountSource, State
from spamfilter.features.vector import FIELD_MASK, Vector
from spamfilter.models.base import Assessment, Model
from spamfilter.models.evidence import NO_GUESSES
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING

_BATCH_IDS = 15_000
_FURTHER = 2


class Fieldwise(Model):
    default_alpha = TUNING.alpha

    def __init__(self, source: CountSource, alpha: float | None = None) -> None:
        super().__init__(source, alpha)
        self.scorer = Scorer(State(), self.alpha)  # as of the last message

    def assess(self, vector: Vector) -> Assessment:
        holders, guesses = self._counts(vector.ids)
        return self.scorer.assess(vector.ids, holders, guesses)

    def assess_all(self, vectors: Sequence[Vector]) -> list[Assessment]:
        """Ask for the counts of several messages at once."""
        assessments = []
        for batch in _batches(vectors):
            ids, start = zeros(0), 0
            for vector in batch:
                ids += vector.ids
            holders, guesses = self._counts(ids)
            for vector in batch:
                end = start + len(vector.ids)
                assessments.append(self.scorer.assess(vector.ids, holders[start:end], guesses[start:end]))
                start = end
        return assessments

    def evidence(self, vector: Vector) -> list[float]:
        holders, guesses = self._counts(vector.ids)
        return self.scorer.evidence(vector.ids, holders, guesses)

    def explain(
        self, vector: Vector, most: int, fields: Container[int] = ()
    ) -> tuple[Assessment, Ints, list[tuple[int, float]]]:
        """Also return each token's count of holders, and the place and log ratio of the strongest tokens.

        After the `most` strongest of all come a few times as many of the next strongest in `fields`.
        """
        ids, (holders, guesses) = vector.ids, self._counts(vector.ids)
        weigher = self.scorer.weigher(ids)
        strengths = weigher.strengths(holders, guesses)
        ranked = sorted(range(len(holders)), key=strengths.__getitem__, reverse=True)
        further = islice((at for at in ranked[most:] if ids[at] & FIELD_MASK in fields), _FURTHER * most)
        places = [at for at in (*ranked[:most], *further) if holders[at]]
        ratios = [(at, weigher.ratio(holders[at], guesses[at] if guesses else 0)) for at in places]
        return self.scorer.assess(ids, holders, guesses), holders, ratios

    def _counts(self, ids: Ints) -> tuple[Ints, Ints]:
        """Return the counts of holders and of guesses, and bring the scorer up to date with them."""
        asked_for_guesses = self.scorer.totals.unlabelled > 0
        state, counts = self.source.counts(ids, (TRUSTED, GUESSED) if asked_for_guesses else (TRUSTED,))
        if (state.totals, state.fit) != (self.scorer.totals, self.scorer.fit):
            self.scorer = Scorer(state, self.alpha)
            if state.totals.unlabelled and not asked_for_guesses:
                return self._counts(ids)
        return counts[0], counts[1] if asked_for_guesses else NO_GUESSES


def _batches(vectors: Sequence[Vector]) -> Iterator[list[Vector]]:
    batch, size = [], 0
    for vector in vectors:
        batch.append(vector)
        size += len(vector.ids)
        if size >= _BATCH_IDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
