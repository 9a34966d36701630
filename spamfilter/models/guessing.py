"""EM over unlabelled mail: guess each message's class, count it lightly by that guess, and guess again."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.table import Table
from spamfilter.bayes.em import run_em
from spamfilter.counts import HOLDERS, SHARES, CountSource, Label, Sampled, State
from spamfilter.features.vector import Vector
from spamfilter.models.fitting import fit
from spamfilter.models.held_out import HeldOutCounts
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING


def guess_spam_shares(source: CountSource, pool: Sequence[Vector]) -> list[int]:
    """Split each message between the classes. Earlier guesses are ignored, so the result depends on the set alone."""
    labelled = _LabelledOnly(source)
    state = labelled.state()._replace(fit=fit(labelled))
    held_out = HeldOutCounts(labelled, pool)
    holders = [held_out.counts(vector.ids)[0] for vector in pool]

    first = np.array(_log_odds(state, pool, holders, None))
    # Later rounds only reorder the first round's guesses. Left free, one class swallows the other.
    levels = _levels(first)

    def in_order_of(log_odds: NDArray[np.float64]) -> NDArray[np.int64]:
        return np.asarray(levels[np.argsort(np.argsort(log_odds, kind="stable"))])

    def expect(guesses: NDArray[np.int64]) -> tuple[NDArray[np.int64], float]:
        """Guess again, and return minus the mean change as the objective."""
        again = in_order_of(np.array(_log_odds(state, pool, holders, guesses.tolist())))
        return again, -float(np.abs(again - guesses).mean())

    # The counts are a plain sum of the guesses, so the guesses stand for the parameters.
    shares: list[int] = run_em(
        [in_order_of(first)], expect, lambda same: same, max_rounds=TUNING.guess_rounds - 1
    ).parameters.tolist()
    return shares


def _levels(log_odds: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the shares of spam to hand out, ascending. Their mean follows the pool's own mix, found by EM."""
    share = 0.5
    for _ in range(200):
        share = np.clip(expit(log_odds + logit(share)).mean(), 0.01, 0.99)
    softened, wanted = np.sort(log_odds) * TUNING.softening, TUNING.spam_discount * share
    reach = np.abs(softened).max() + 10
    shift = brentq(lambda shift: expit(softened + shift).mean() - wanted, -reach, reach)
    return np.asarray(np.round(SHARES * expit(softened + shift)), np.int64)


def _log_odds(state: State, pool: Sequence[Vector], holders: Sequence[Ints], guesses: list[int] | None) -> list[float]:
    """Weigh each message without its own guess, which would only confirm itself."""
    splits = [(SHARES - spam, spam) for spam in guesses] if guesses else [(0, 0)] * len(pool)
    guessed = Table()
    for vector, (ham, spam) in zip(pool, splits, strict=True):
        guessed.add_each(vector.ids, spam << 32 | ham)
    totals = state.totals._replace(ham_shares=sum(ham for ham, _ in splits), spam_shares=sum(guesses or ()))
    scorer, weight = Scorer(state._replace(totals=totals)), TUNING.guess_weight / SHARES
    return [
        scorer.assess(vector.ids, held, guessed.get(vector.ids), (ham * weight, spam * weight)).log_odds
        for vector, held, (ham, spam) in zip(pool, holders, splits, strict=True)
    ]


class _LabelledOnly:
    """A `CountSource` that hides unlabelled mail, so that its counts are never asked for."""

    def __init__(self, source: CountSource) -> None:
        self._source = source

    def state(self) -> State:
        return _without_guesses(self._source.state())

    def counts(self, ids: Ints, kinds: Sequence[int] = (HOLDERS,)) -> tuple[State, list[Ints]]:
        state, counts = self._source.counts(ids, kinds)
        return _without_guesses(state), counts

    def histogram(self) -> tuple[State, dict[int, int]]:
        return self._source.histogram()

    def sample(self, label: Label, limit: int, after: str = "") -> list[Sampled]:
        return self._source.sample(label, limit, after)


def _without_guesses(state: State) -> State:
    return state._replace(totals=state.totals._replace(unlabelled=0, ham_shares=0, spam_shares=0))
