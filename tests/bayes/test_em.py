import math

import pytest
from pytest import approx

from spamfilter.bayes import run_em

# Rao's genetic linkage counts, of chances 1/2 + θ/4, (1 - θ)/2 and θ/4. The first hides the part that is due to θ.
COUNTS = 125, 38, 34


def expect(theta):
    log_likelihood = sum(n * math.log(p) for n, p in zip(COUNTS, (2 + theta, 1 - theta, theta), strict=True))
    return COUNTS[0] * theta / (2 + theta), log_likelihood


def maximise(hidden):
    return (hidden + COUNTS[2]) / (hidden + COUNTS[1] + COUNTS[2])


def test_climbs_to_the_maximum():
    result = run_em([0.1], expect, maximise, tol=1e-12)
    assert result.parameters == approx((15 + math.sqrt(53809)) / 394)
    assert result.converged
    assert list(result.objectives) == sorted(result.objectives)
    assert result.objectives[-1] == expect(result.parameters)[1]


@pytest.mark.parametrize("rounds", [0, 2])
def test_stops_after_max_rounds(rounds):
    result = run_em([0.1], expect, maximise, max_rounds=rounds)
    assert (len(result.objectives), result.converged) == (rounds + 1, False)


def test_keeps_the_best_restart():
    assert run_em([0.1, 0.6, 0.9], expect, maximise, max_rounds=0).parameters == 0.6


def test_discards_a_round_that_lowers_the_objective():
    result = run_em([0], lambda x: (x, -abs(x - 2)), lambda x: x + 1)
    assert (result.parameters, result.objectives) == (2, (-2, -1, 0))


def test_clear_errors():
    with pytest.raises(ValueError, match="at least one start"):
        run_em([], expect, maximise)
    with pytest.raises(ValueError, match="NaN"):
        run_em([math.nan], expect, maximise)
    with pytest.raises(ValueError, match="negative"):
        run_em([0.1], expect, maximise, tol=-1)
