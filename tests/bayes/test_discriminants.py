import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import naive_bayes, neighbors
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from spamfilter.bayes import FisherProjection, LinearDiscriminant, NearestCentroid, QuadraticDiscriminant


def pooled_covariance(X, y):
    return sum((y == c).mean() * np.cov(X[y == c].T, bias=True) for c in np.unique(y))


@pytest.fixture
def scaled(dataset):
    """With pooled variances of 1, scikit-learn shrinks toward the same target."""
    X, y = dataset
    return X / np.sqrt(pooled_covariance(X, y).diagonal()), y


@pytest.mark.parametrize("shrinkage", [0.0, 0.3])
def test_lda_agrees_with_scikit_learn(scaled, shrinkage):
    X, y = scaled
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(X, y)
    assert_allclose(
        LinearDiscriminant(shrinkage=shrinkage).fit(X, y).predict_proba(X), theirs.predict_proba(X), atol=1e-8
    )


def test_qda_agrees_with_scikit_learn(scaled):
    X, y = scaled
    ours = QuadraticDiscriminant(shrinkage=0.1).fit(X, y).predict_proba(X)
    theirs = QuadraticDiscriminantAnalysis(reg_param=0.1).fit(X, y).predict_proba(X)
    # Some versions of scikit-learn divide a class's scatter by n - 1.
    assert_allclose(ours, theirs, atol=0.02)


def test_qda_is_bayes_rule_on_normal_densities(rng):
    X, y = rng.normal(size=(90, 3)) ** 3, np.arange(90) % 3
    logs = [
        stats.multivariate_normal(X[y == c].mean(axis=0), np.cov(X[y == c].T, bias=True)).logpdf(X) for c in range(3)
    ]
    assert_allclose(QuadraticDiscriminant().fit(X, y).predict_proba(X), softmax(logs, axis=0).T, atol=1e-10)


def test_diagonal_qda_is_gaussian_naive_bayes(dataset):
    X, y = dataset
    theirs = naive_bayes.GaussianNB(var_smoothing=0).fit(X, y)
    assert_allclose(QuadraticDiscriminant(diagonal=True).fit(X, y).predict_proba(X), theirs.predict_proba(X), atol=1e-7)


def test_euclidean_centroid_agrees_with_scikit_learn(dataset):
    X, y = dataset
    assert (NearestCentroid().fit(X, y).predict(X) == neighbors.NearestCentroid().fit(X, y).predict(X)).all()


def test_mahalanobis_centroid_picks_the_nearest_mean(dataset):
    X, y = dataset
    model = NearestCentroid(metric="mahalanobis").fit(X, y)
    distances = cdist(X, model.means_, "mahalanobis", VI=np.linalg.inv(pooled_covariance(X, y)))
    assert (model.predict(X) == distances.argmin(axis=1)).all()


@pytest.mark.parametrize("kind", [LinearDiscriminant, QuadraticDiscriminant])
def test_units_and_redundant_columns_change_nothing(kind, rng):
    y = np.arange(80) % 2
    X = rng.normal(size=(80, 3)) + y[:, None]

    def disguise(constant):
        return np.column_stack([X * [1e-8, 1, 1e8] + [0, 1e4, 0], X[:, 0] - X[:, 2], np.full(80, constant)])

    proba = kind().fit(disguise(0.1), y).predict_proba(disguise(50.0))
    assert_allclose(proba, kind().fit(X, y).predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("kind", [LinearDiscriminant, QuadraticDiscriminant, NearestCentroid])
def test_with_only_constant_columns_the_prior_decides(kind):
    model = kind().fit(np.full((4, 2), 0.1), [0, 1, 1, 1])
    assert model.predict_proba([[3, 4]])[0] == approx(model.class_prior_)


def test_fisher_direction_and_separation(dataset):
    X, y = dataset[0], dataset[1] > 0
    fisher = FisherProjection().fit(X, y)
    coef = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).coef_[0]
    assert_allclose(fisher.direction_, coef / np.linalg.norm(coef), atol=1e-7)
    line = fisher.transform(X)
    assert fisher.separation_ == approx((line[y].mean() - line[~y].mean()) ** 2 / pooled_covariance(line, y))


def test_fisher_without_a_direction():
    fisher = FisherProjection().fit([[1], [-1], [2], [-2]], [0, 0, 1, 1])
    assert (fisher.direction_.tolist(), fisher.separation_) == ([0], 0)
    with pytest.raises(ValueError, match="exactly two classes"):
        FisherProjection().fit([[1], [2]], [0, 0])
