import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import sparse, stats
from scipy.special import softmax
from sklearn import naive_bayes

from spamfilter import bayes

pytestmark = pytest.mark.filterwarnings("error")

COUNTING = [bayes.BernoulliNB, bayes.MultinomialNB, bayes.PoissonNB]
KINDS = [*COUNTING, bayes.CategoricalNB, bayes.GaussianNB]
ESTIMATES = ["mle", "map", "mean", "predictive"]


@pytest.fixture
def data(rng):
    y = np.arange(60) % 3
    return rng.poisson(rng.uniform(0.5, 2, (3, 4))[y]).astype(float), y


@pytest.mark.parametrize("kind", ["BernoulliNB", "MultinomialNB", "CategoricalNB", "GaussianNB"])
def test_agrees_with_scikit_learn(kind, dataset, rng):
    X, y = dataset
    if kind == "CategoricalNB":
        X = np.digitize(X, [0.1, 1.5, 4])
    settings = {"BernoulliNB": {"alpha": 0.3}, "CategoricalNB": {"min_categories": 2}}.get(kind, {})
    weights = None if kind == "GaussianNB" else rng.random(len(y))
    ours, theirs = (getattr(module, kind)(**settings).fit(X, y, weights) for module in (bayes, naive_bayes))
    assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-7)


@pytest.mark.parametrize("estimate", ESTIMATES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_feature_is_as_if_never_measured(kind, estimate, data):
    X, y = data
    holed = np.column_stack([X[:, :3], np.full(len(X), np.nan)])
    full, narrow = (kind(estimate=estimate, alpha=2).fit(rows, y) for rows in (X, X[:, :3]))
    assert_allclose(full.predict_proba(holed), narrow.predict_proba(X[:, :3]), atol=1e-7)
    assert_allclose(full.predict_proba([[np.nan] * 4]), [full.class_prior_])


@pytest.mark.parametrize("kind", [bayes.BernoulliNB, bayes.PoissonNB, bayes.CategoricalNB, bayes.GaussianNB])
def test_learns_a_column_from_the_rows_that_have_it(kind, data):
    X, y = data
    holed = X.copy()
    holed[30:, 0] = np.nan
    proba = kind().fit(holed, y).predict_proba([[1, np.nan, np.nan, np.nan]])
    assert_allclose(proba, kind().fit(X[:30, :1], y[:30]).predict_proba([[1]]), atol=1e-7)


def test_multinomial_refuses_to_learn_missing_counts():
    with pytest.raises(ValueError, match="missing counts"):
        bayes.MultinomialNB().fit([[1, np.nan]], [0])


@pytest.mark.parametrize("kind", COUNTING)
def test_sparse_equals_dense(kind, data):
    X, y = data
    rows = sparse.csr_matrix(X)
    assert_allclose(kind().fit(rows, y).predict_proba(rows), kind().fit(X, y).predict_proba(X))
    assert (rows.toarray() == X).all()


@pytest.mark.parametrize("kind", [*COUNTING, bayes.CategoricalNB])
def test_unsmoothed_zeros_rule_out_a_class(kind):
    model = kind(estimate="mle").fit([[1, 0], [0, 1]], [0, 1])
    assert model.predict_proba([[1, 0], [0, 1]]).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="row 1 is impossible in every class"):
        model.predict([[1, 0], [1, 1]])


@pytest.mark.parametrize(
    ("kind", "value"), [(bayes.PoissonNB, -1), *((bayes.CategoricalNB, v) for v in (-1, 0.5, 1e9))]
)
def test_values_outside_the_model_are_refused(kind, value):
    with pytest.raises(ValueError, match=r"not negative|category codes"):
        kind().fit([[value]], [0])


def test_an_unseen_category_counts_as_missing(data):
    model = bayes.CategoricalNB().fit(*data)
    assert_allclose(model.predict_proba([[99, 1, 0, 2]]), model.predict_proba([[np.nan, 1, 0, 2]]))


def test_multinomial_predictive_is_dirichlet_multinomial(data):
    X, y = data
    row = np.array([5, 0, 2, 1])
    logs = [stats.dirichlet_multinomial.logpmf(row, X[y == c].sum(axis=0) + 0.5, 8) for c in range(3)]
    assert bayes.MultinomialNB(alpha=0.5, estimate="predictive").fit(X, y).predict_proba([row])[0] == approx(
        softmax(logs)
    )


def test_poisson_predictive_is_negative_binomial(data):
    X, y = data
    logs = [stats.nbinom.logpmf(X, X[y == c].sum(axis=0) + 0.5, 22 / 23).sum(axis=1) for c in range(3)]
    model = bayes.PoissonNB(alpha=0.5, beta=2, estimate="predictive").fit(X, y)
    assert_allclose(model.predict_proba(X), softmax(logs, axis=0).T)


@pytest.mark.parametrize(("estimate", "rate"), [("mle", 8 / 2), ("map", 10 / 6), ("mean", 11 / 6)])
def test_poisson_rates(estimate, rate):
    assert bayes.PoissonNB(alpha=3, beta=4, estimate=estimate).fit([[3], [5]], [0, 0]).rate_.item() == approx(rate)


def test_gaussian_posterior():
    X, y = [[0], [2], [4], [6]], [0, 0, 1, 1]
    # The prior is 2 rows of mean 3 and variance 5, so each scatter is 2 + 2·5 + 2² = 16, about the means 2 and 4.
    mode = bayes.GaussianNB(alpha=2, estimate="map").fit(X, y)
    assert_allclose([mode.theta_[:, 0], mode.var_[:, 0]], [[2, 4], [16 / 7, 16 / 7]])
    logs = stats.t.logpdf(9, df=4, loc=[2, 4], scale=np.sqrt(16 / 4 * (1 + 1 / 4)))
    assert bayes.GaussianNB(alpha=2, estimate="predictive").fit(X, y).predict_proba([[9]])[0] == approx(softmax(logs))


@pytest.mark.parametrize("estimate", ["mle", "predictive"])
@pytest.mark.parametrize("kind", KINDS)
def test_samples_are_as_the_model_expects(kind, estimate, data):
    X, y = data
    model = kind(estimate=estimate).fit(X[:20], y[:20])
    rows, labels = model.sample(10_000, random_state=1)
    assert np.bincount(labels) / len(labels) == approx(model.class_prior_, abs=0.02)
    # Chances are calibrated on samples from the very model that gives them.
    proba = model.predict_proba(rows)
    assert (proba.argmax(axis=1) == labels).mean() == approx(proba.max(axis=1).mean(), abs=0.015)
    assert (rows == model.sample(10_000, random_state=1)[0]).all()
