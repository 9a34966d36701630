from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.metrics import mutual_info_score

from spamfilter.bayes import AODE, SPODE, TAN, BayesianNetwork, CategoricalNB

pytestmark = pytest.mark.filterwarnings("error")

SIZES = [2, 3, 2, 4, 2]


@pytest.fixture
def data(rng):
    """Within a class, column 2 depends on 0, and 1, 3 and 4 depend on 2."""
    y = rng.integers(0, 3, 600)
    X = rng.integers(0, SIZES, (600, 5))
    for child, parent in (2, 0), (1, 2), (3, 2), (4, 2):
        X[:, child] = np.where(rng.random(600) < 0.6, (X[:, parent] + y) % SIZES[child], X[:, child])
    return X, y


def spode_joint(X, y, row, parent):
    """P(class, row) by counting, leaving out missing values."""
    joint = []
    for label in range(3):
        own = X[y == label]
        matching = own[own[:, parent] == row[parent]]
        chance = len(own) / len(X) * (len(matching) + 1) / (len(own) + SIZES[parent])
        for column in set(np.flatnonzero(~np.isnan(row))) - {parent}:
            chance *= ((matching[:, column] == row[column]).sum() + 1) / (len(matching) + SIZES[column])
        joint.append(chance)
    return np.array(joint)


@pytest.mark.parametrize("row", [[1, 2, 0, 3, 1], [0, 1, 1, np.nan, 0]])
def test_spode_and_aode_against_counting(data, row):
    joints = {parent: spode_joint(*data, row, parent) for parent in np.flatnonzero(~np.isnan(row))}
    for parent, joint in joints.items():
        assert SPODE(parent=parent).fit(*data).predict_proba([row])[0] == approx(joint / joint.sum())
    total = sum(joints.values())
    assert AODE().fit(*data).predict_proba([row])[0] == approx(total / total.sum())


def test_aode_without_a_usable_parent_is_naive_bayes(data):
    X, y = data
    assert_allclose(AODE(min_count=1000).fit(X, y).predict_proba(X), CategoricalNB().fit(X, y).predict_proba(X))


def test_known_dependencies_are_recovered(data):
    assert SPODE().fit(*data).parent_ == 2
    assert TAN().fit(*data).network_.parents == [(5,), (5, 2), (5, 0), (5, 2), (5, 2), ()]


def test_tan_has_the_tree_of_greatest_conditional_information(spambase):
    X, y = spambase[0][:, :10] > 0, spambase[1]
    information = np.zeros((10, 10))
    for i, j in combinations(range(10), 2):
        information[i, j] = sum((y == c).mean() * mutual_info_score(X[y == c, i], X[y == c, j]) for c in (0, 1))
    parents = TAN().fit(X, y).network_.parents
    edges = {frozenset([child, both[1]]) for child, both in enumerate(parents) if len(both) == 2}
    assert edges == set(map(frozenset, zip(*minimum_spanning_tree(-information).nonzero(), strict=True)))


@pytest.mark.parametrize("kind", [SPODE, TAN])
def test_the_network_is_the_model(kind, data):
    X, y = data
    model = kind().fit(X, y)
    refitted = BayesianNetwork(model.network_.parents).fit(np.column_stack([X, y]))
    for ours, expected in zip(model.network_.tables_[:5], refitted.tables_[:5], strict=True):
        assert_allclose(ours, expected)
    assert_allclose(model.predict_proba(X[:5]), [model.network_.query(5, dict(enumerate(row))) for row in X[:5]])


@pytest.mark.parametrize("kind", [SPODE, TAN])
@pytest.mark.parametrize("hole", [np.nan, 77])
def test_a_missing_or_unseen_parent_is_summed_out(kind, hole, data):
    model = kind().fit(*data)
    joint = [np.exp(model.network_.score_samples([[1, 2, v, 0, 1, c] for v in (0, 1)])).sum() for c in range(3)]
    assert model.predict_proba([[1, 2, hole, 0, 1]])[0] == approx(joint / np.sum(joint))


@pytest.mark.parametrize("kind", [SPODE, AODE, TAN])
def test_learns_what_naive_bayes_cannot_from_rows_with_holes(kind, rng):
    X = rng.integers(0, 2, (400, 2))
    y = X[:, 0] ^ X[:, 1]
    model = kind().fit(np.where(rng.random(X.shape) < 0.2, np.nan, X), y)
    assert (model.predict(X) == y).all()
    assert model.predict_proba([[np.nan, np.nan]])[0] == approx(model.class_prior_)


def test_too_many_pairs_are_refused():
    with pytest.raises(ValueError, match="too many pairs"):
        AODE().fit([[9000, 0]], [0])
