from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from spamfilter.bayes import BayesianNetwork, search_structure

pytestmark = pytest.mark.filterwarnings("error")

CLOUDY, SPRINKLER, RAIN, WET = range(4)
LAWN = BayesianNetwork.from_tables(
    [(), (CLOUDY,), (CLOUDY,), (SPRINKLER, RAIN)],
    [
        [0.5, 0.5],
        [[0.5, 0.5], [0.9, 0.1]],
        [[0.8, 0.2], [0.2, 0.8]],
        [[[1, 0], [0.1, 0.9]], [[0.1, 0.9], [0.01, 0.99]]],
    ],
)


def random_network(rng):
    sizes, order = rng.integers(2, 4, 6), rng.permutation(6).tolist()
    parents = [[p for p in order[: order.index(v)] if rng.random() < 0.5] for v in range(6)]
    return BayesianNetwork.from_tables(parents, [rng.dirichlet([2] * sizes[v], sizes[parents[v]]) for v in range(6)])


@given(st.integers(0, 2**32), st.integers(1, 2), st.integers(0, 4))
def test_elimination_equals_enumeration(seed, asking, observing):
    rng = np.random.default_rng(seed)
    network, variables = random_network(rng), rng.permutation(6)
    asked = variables[:asking]
    evidence = {v: rng.integers(2) for v in variables[asking : asking + observing]}
    expected = np.zeros(network.n_categories_[asked])
    for row in map(np.array, product(*map(range, network.n_categories_))):
        if all(row[v] == value for v, value in evidence.items()):
            chances = [network.tables_[v][tuple(row[[*network.parents[v], v]])] for v in range(6)]
            expected[tuple(row[asked])] += np.prod(chances)
    assert_allclose(network.query(asked, evidence), expected / expected.sum())


def test_rain_explains_away_the_sprinkler():
    assert LAWN.query(SPRINKLER, {WET: 1})[1] == approx(0.2781 / 0.6471)
    assert LAWN.query(SPRINKLER, {WET: 1, RAIN: 1})[1] == approx(0.0891 / 0.4581)


def test_much_evidence_does_not_underflow():
    network = BayesianNetwork.from_tables([(), *[(0,)] * 400], [[0.3, 0.7], *[[[0.001, 0.999]] * 2] * 400])
    assert network.query(0, dict.fromkeys(range(1, 401), 0)) == approx([0.3, 0.7])


@pytest.mark.parametrize("seed", range(3))
def test_gibbs_approaches_the_exact_answer(seed):
    for network in LAWN, random_network(np.random.default_rng(seed)):
        estimate = network.gibbs([2, 0], {3: 1}, n_samples=20_000, random_state=seed)
        assert_allclose(estimate, network.query([2, 0], {3: 1}), atol=0.02)


def test_tables_are_recovered_from_samples_with_holes(rng):
    rows = LAWN.sample(20_000, random_state=rng)
    fitted = BayesianNetwork(LAWN.parents, estimate="mle").fit(np.where(rng.random(rows.shape) < 0.1, np.nan, rows))
    for table, expected in zip(fitted.tables_, LAWN.tables_, strict=True):
        assert_allclose(table, expected, atol=0.02)


def test_weights_and_unseen_parent_values():
    network = BayesianNetwork([(), (0,)], estimate="mle").fit([[0, 0], [0, 1]], sample_weight=[3, 1])
    assert network.tables_[1].tolist() == [[0.75, 0.25], [0.5, 0.5]]


def equivalence_class(parents):
    """Graphs with the same edges, and the same colliders whose parents are not joined, fit any data equally well."""
    edges = {frozenset([child, parent]) for child, own in enumerate(parents) for parent in own}
    pairs = ((child, frozenset(pair)) for child, own in enumerate(parents) for pair in combinations(own, 2))
    return edges, {(child, pair) for child, pair in pairs if pair not in edges}


@pytest.mark.parametrize("seed", range(3))
def test_a_known_structure_is_recovered(seed, rng):
    rows = np.column_stack([LAWN.sample(5000, random_state=seed), rng.integers(0, 3, 5000), np.ones(5000)])
    assert equivalence_class(search_structure(rows)) == equivalence_class(LAWN.parents)


def test_the_search_keeps_to_max_parents_and_makes_no_cycle(spambase):
    X = spambase[0][:, :10] > 0
    parents = search_structure(X, max_parents=2)
    assert max(map(len, parents)) == 2
    assert (
        BayesianNetwork(parents).fit(X).score_samples(X).sum()
        > BayesianNetwork([()] * 10).fit(X).score_samples(X).sum()
    )


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("cycle", lambda: BayesianNetwork([(1,), (0,)]).fit([[0, 1]])),
        ("other variables", lambda: BayesianNetwork([(2,), ()]).fit([[0, 1]])),
        ("not fitted", lambda: BayesianNetwork([()]).query(0)),
        ("sum to 1", lambda: BayesianNetwork.from_tables([()], [[0.5, 0.6]])),
        ("the shape", lambda: BayesianNetwork.from_tables([(), (0,)], [[0.5, 0.5]] * 2)),
        ("a table for each", lambda: BayesianNetwork.from_tables([(), ()], [[0.5, 0.5]])),
        ("impossible", lambda: LAWN.query(CLOUDY, {SPRINKLER: 0, RAIN: 0, WET: 1})),
        ("impossible", lambda: LAWN.gibbs(CLOUDY, {SPRINKLER: 0, RAIN: 0, WET: 1})),
        ("no value 2", lambda: LAWN.query(CLOUDY, {WET: 2})),
        ("not as evidence", lambda: LAWN.query(WET, {WET: 1})),
        ("from 0 to 3", lambda: LAWN.query(4)),
        ("does not have", lambda: LAWN.score_samples([[0, 0, 0, 2]])),
        ("use gibbs", lambda: BayesianNetwork([()] * 30).fit([[0] * 30]).query(range(30))),
        ("NaN", lambda: search_structure([[0, np.nan]])),
    ],
)
def test_clear_errors(message, call):
    with pytest.raises(ValueError, match=message):
        call()
