from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from sklearn import mixture

from spamfilter.bayes import GaussianMixture, run_em

both = pytest.mark.parametrize("covariance", ["full", "diag"])

WEIGHTS = np.array([0.5, 0.3, 0.2])
MEANS = np.array([[-6.0, 0], [0, 5], [6, -1]])
SPREADS = np.array([[1, 2], [0.5, 1], [1.5, 0.5]])


@pytest.fixture
def blobs(rng):
    components = rng.choice(3, 1500, p=WEIGHTS)
    return rng.normal(MEANS[components], SPREADS[components]), components


@both
def test_a_known_mixture_is_recovered(covariance, blobs):
    X, components = blobs
    model = GaussianMixture(range(1, 6), covariance).fit(X)
    assert (model.n_components_, model.converged_) == (3, True)
    order = model.means_[:, 0].argsort()
    variances = model.covariances_ if covariance == "diag" else model.covariances_.diagonal(axis1=1, axis2=2)
    assert_allclose(model.weights_[order], WEIGHTS, atol=0.04)
    assert_allclose(model.means_[order], MEANS, atol=0.2)
    assert_allclose(np.sqrt(variances[order]), SPREADS, rtol=0.1)
    assert (model.predict(X) == order[components]).mean() > 0.99


@both
def test_agrees_with_scikit_learn(covariance, dataset, rng):
    X = np.log1p(dataset[0][::3, -3:]) + rng.normal(0, 0.1, (len(dataset[0][::3]), 3))
    ours = GaussianMixture(2, covariance, n_init=1, tol=1e-11, max_iter=2000).fit(X)
    # Started from our answer, so that both sit on the same local maximum.
    precisions = 1 / ours.covariances_ if covariance == "diag" else np.linalg.inv(ours.covariances_)
    start = {"weights_init": ours.weights_, "means_init": ours.means_, "precisions_init": precisions}
    theirs = mixture.GaussianMixture(2, covariance_type=covariance, reg_covar=0, init_params="random", **start).fit(X)
    assert_allclose(ours.score_samples(X), theirs.score_samples(X), atol=1e-3)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)
    assert ours.bic(X) == approx(theirs.bic(X))


@both
def test_no_round_lowers_the_likelihood(covariance, rng):
    objectives = []

    # The driver would hide a fall, so take the steps without it.
    def take_every_step(starts, e_step, m_step, **settings):
        parameters = next(starts)
        for _ in range(40):
            expected, objective = e_step(parameters)
            objectives.append(objective)
            parameters = m_step(expected)
        return run_em([parameters], e_step, m_step, **settings)

    with patch("spamfilter.bayes.mixture.run_em", take_every_step):
        GaussianMixture(5, covariance, min_variance=0.2).fit(rng.poisson(1, (200, 3)))
    assert np.diff(objectives).min() > -1e-12
    assert objectives[-1] > objectives[0]


@both
@pytest.mark.filterwarnings("error")
def test_copies_of_a_few_rows_give_a_component_each(covariance):
    X = np.repeat([[0, 1, 7], [5, 2, 7]], [30, 10], axis=0)
    model = GaussianMixture(50, covariance).fit(X)
    assert sorted(model.weights_) == approx([0.25, 0.75])
    assert np.isfinite(model.score_samples([[100, -100, 0]])).all()
    assert GaussianMixture([1, 2], covariance).fit(X[:1]).n_components_ == 1


def test_is_seeded_and_restarts_help(rng):
    X = rng.random((200, 2))
    once, again, best = (GaussianMixture(6, n_init=n).fit(X) for n in (1, 1, 8))
    assert (once.means_ == again.means_).all()
    assert best.bic(X) < once.bic(X)


@pytest.mark.parametrize(
    "setting", [{"n_components": 0}, {"n_components": []}, {"n_init": 0}, {"covariance_type": "x"}, {"min_variance": 0}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        GaussianMixture(**setting).fit([[0], [1]])
