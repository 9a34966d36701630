"""Numbers that can be checked by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.special import expit

from spamfilter import bayes

# Outlook, temperature, humidity and wind.
WEATHER = ["SOR", "HMC", "HN", "WS"]
PLAYED = ["OHHW", "RMHW", "RCNW", "OCNS", "SCNW", "RMNW", "SMNS", "OMHS", "OHNW"]
STAYED_IN = ["SHHW", "SHHS", "RCNS", "SMHW", "RMHS"]


def encode(*days):
    return [[np.nan if v == "?" else values.index(v) for v, values in zip(day, WEATHER, strict=True)] for day in days]


def tennis(**settings):
    return bayes.CategoricalNB(**settings).fit(encode(*PLAYED, *STAYED_IN), ["yes"] * 9 + ["no"] * 5)


def test_two_binary_features():
    ranks = np.arange(10)[:, None]
    X = np.vstack([ranks < [8, 5], ranks < [3, 7]])
    model = bayes.BernoulliNB(estimate="mle", class_prior=[0.6, 0.4]).fit(X, ["A"] * 10 + ["B"] * 10)
    assert model.class_prior_ * np.exp(model.feature_log_prob_.sum(axis=1)) == approx([0.24, 0.084])
    assert model.predict_proba([[1, 1]])[0, 0] == approx(0.741, abs=5e-4)


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [("mle", [3 / 8, 4 / 8, 1 / 8]), ("map", [4 / 11, 5 / 11, 2 / 11]), ("predictive", [5 / 14, 6 / 14, 3 / 14])],
)
def test_estimates_from_counts(estimate, expected):
    values = np.repeat([0, 1, 2], [3, 4, 1])[:, None]
    settings = {"alpha": 2, "estimate": estimate}
    assert np.exp(bayes.MultinomialNB(**settings).fit([[3, 4, 1]], [0]).feature_log_prob_[0]) == approx(expected)
    assert np.exp(bayes.CategoricalNB(**settings).fit(values, [0] * 8).feature_log_prob_[0][0]) == approx(expected)
    assert bayes.BayesianNetwork([()], **settings).fit(values).tables_[0] == approx(expected)


def test_gaussian_mle():
    model = bayes.GaussianNB().fit([[4], [6], [8]], [0, 0, 0])
    assert (model.theta_.item(), model.var_.item()) == approx((6, 8 / 3))


def test_shared_covariance_gives_a_logistic_posterior(rng):
    X, y = rng.normal(size=(50, 3)), rng.integers(0, 2, 50)
    model = bayes.LinearDiscriminant().fit(X, y)
    weights = np.linalg.solve(model.covariance_, model.means_[1] - model.means_[0])
    bias = np.log(y.mean() / (1 - y.mean())) - weights @ model.means_.mean(axis=0)
    assert_allclose(model.predict_proba(X)[:, 1], expit(X @ weights + bias))
    assert_allclose(np.diff(X @ model.coef_.T + model.intercept_)[:, 0], X @ weights + bias)


def test_poisson_features_give_a_logistic_posterior(rng):
    X, y = rng.poisson(2, (50, 3)), rng.integers(0, 2, 50)
    ham, spam = X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)
    score = X @ np.log(spam / ham) + (ham - spam).sum() + np.log(y.mean() / (1 - y.mean()))
    assert_allclose(bayes.PoissonNB(estimate="mle").fit(X, y).predict_proba(X)[:, 1], expit(score))


def test_tennis_with_two_features_missing():
    model = tennis(estimate="mle")
    outlook, _, _, wind = model.feature_log_prob_
    assert model.class_prior_ * np.exp(outlook[:, 0] + wind[:, 1]) == approx([0.1286, 0.0476], abs=5e-5)
    assert model.predict_proba(encode("S??S"))[0, 1] == approx(0.270, abs=5e-4)


def test_tennis_smoothing_lifts_a_zero():
    assert np.exp(tennis(estimate="mle").feature_log_prob_[0][0, 1]) == 0
    assert np.exp(tennis().feature_log_prob_[0][0, 1]) == approx(1 / 8)


def test_tennis_with_add_one_smoothing():
    assert tennis().predict_proba(encode("SMNW"))[0, 1] == approx(0.768, abs=5e-4)
