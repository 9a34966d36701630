"""What every classifier promises."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spamfilter import bayes

pytestmark = pytest.mark.filterwarnings("error")

NAIVE = [bayes.BernoulliNB, bayes.MultinomialNB, bayes.CategoricalNB, bayes.PoissonNB, bayes.GaussianNB]
GENERATIVE = [
    *map(partial, NAIVE),
    *(partial(kind, estimate="predictive") for kind in NAIVE),
    *map(partial, [bayes.SPODE, bayes.AODE, bayes.TAN]),
    *map(partial, [bayes.LinearDiscriminant, bayes.QuadraticDiscriminant, bayes.NearestCentroid]),
    partial(bayes.QuadraticDiscriminant, shrinkage=0.2, diagonal=True),
    partial(bayes.NearestCentroid, metric="mahalanobis"),
]


def name(make):
    return "-".join([make.func.__name__, *map(str, make.keywords.values())])


every = pytest.mark.parametrize("make", [*GENERATIVE, partial(bayes.LogisticRegression)], ids=name)
generative = pytest.mark.parametrize("make", GENERATIVE, ids=name)


@pytest.fixture
def data(rng):
    spam = rng.random(200) < 0.4
    rates = np.where(spam[:, None], [0.2, 0.2, 0.6, 0.7], [0.7, 0.6, 0.2, 0.1])
    return rng.binomial(3, rates).astype(float), np.where(spam, "spam", "ham")


def test_every_public_classifier_is_under_contract():
    classifiers = {name for name in bayes.__all__ if hasattr(getattr(bayes, name), "predict_log_proba")}
    assert classifiers == {make.func.__name__ for make in GENERATIVE} | {"LogisticRegression"}


@every
def test_learns_and_gives_consistent_chances(make, data):
    X, y = data
    before = X.copy()
    model = make().fit(X, y)
    proba = model.predict_proba(X)
    assert model.classes_.tolist() == ["ham", "spam"]
    assert_allclose(proba.sum(axis=1), 1)
    assert_allclose(np.log(proba), model.predict_log_proba(X), atol=1e-12)
    assert_allclose(proba[:1], model.predict_proba(X[:1].tolist()))
    assert (model.predict(X) == model.classes_[proba.argmax(axis=1)]).all()
    assert (model.predict(X) == y).mean() > 0.85
    assert model.predict_proba(X[:0]).shape == (0, 2)
    assert (before == X).all()


@every
def test_fit_forgets_earlier_rows(make, data):
    X, y = data
    used = make().fit(X[:50, :3] * 2, y[50:100])
    used.predict(X[:, :3])
    assert_allclose(used.fit(X, y).predict_proba(X), make().fit(X, y).predict_proba(X))


@every
def test_a_weight_counts_as_repeated_rows(make, data, rng):
    X, y = data
    weights = rng.integers(0, 4, len(y))
    repeated = make().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(make().fit(X, y, sample_weight=weights).predict_proba(X), repeated.predict_proba(X), atol=1e-8)


@every
def test_survives_pickling(make, data):
    model = make().fit(*data)
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(data[0]), model.predict_proba(data[0]))


@every
def test_constant_and_repeated_columns_and_unseen_values(make, data):
    X, y = data
    X = np.column_stack([X, X[:, 0], np.zeros(len(X)), np.ones(len(X))])
    model = make().fit(X, y)
    assert (model.predict(X) == y).mean() > 0.85
    assert np.isfinite(model.predict_log_proba([[0, 1, 900, 3, 2, 7, 0]])).all()


@every
def test_one_row_of_each_class_is_enough(make):
    X = [[2, 0, 1], [0, 2, 1]]
    assert make().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


@every
def test_one_class_is_enough(make, data):
    X, _ = data
    assert (make().fit(X, np.ones(len(X))).predict(X) == 1).all()


@every
def test_bad_input_gets_a_clear_error(make, data):
    X, y = data
    for message, call in {
        "not fitted": lambda: make().predict(X),
        "3 features": lambda: make().fit(X, y).predict(X[:, :3]),
        "a row for each sample": lambda: make().fit(X[0], y),
        "one label for each": lambda: make().fit(X, y[1:]),
        "no rows": lambda: make().fit(X[:0], y[:0]),
        "infinite": lambda: make().fit(X + np.inf, y),
        "y holds NaN": lambda: make().fit(X, np.full(len(y), np.nan)),
        "one weight for each": lambda: make().fit(X, y, sample_weight=[1]),
        "not negative": lambda: make().fit(X, y, sample_weight=-np.ones(len(y))),
        "'eggs' is not among": lambda: make().fit(X, y).partial_fit(X[:1], ["eggs"]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


@generative
def test_row_by_row_equals_all_at_once(make, data):
    X, y = (part[:40] for part in data)
    model = make()
    for row, label in zip(X, y, strict=True):
        model.partial_fit([row], [label], classes=["spam", "ham"]).predict([row])
    assert_allclose(model.predict_proba(X), make().fit(X, y).predict_proba(X), atol=1e-7)


@generative
def test_an_empty_class_has_no_chance(make, data):
    X, y = data
    proba = make().partial_fit(X, y, classes=["eggs", "ham", "spam"]).predict_proba(X)
    assert (proba[:, 0] == 0).all()
    assert_allclose(proba[:, 1:], make().fit(X, y).predict_proba(X), atol=1e-9)


@generative
def test_a_fixed_prior_shifts_the_log_odds(make, data):
    X, y = data
    even, skewed = (make(class_prior=prior).fit(X, y).predict_log_proba(X) for prior in ([0.5, 0.5], [0.2, 0.8]))
    assert_allclose(np.diff(skewed) - np.diff(even), np.log(4))
    with pytest.raises(ValueError, match="2 chances that sum to 1"):
        make(class_prior=[0.5, 0.6]).fit(X, y)


@pytest.mark.parametrize(
    ("kind", "setting"),
    [
        (bayes.BernoulliNB, {"alpha": -1}),
        (bayes.BernoulliNB, {"alpha": 0.5, "estimate": "map"}),
        (bayes.MultinomialNB, {"alpha": 0, "estimate": "predictive"}),
        (bayes.CategoricalNB, {"estimate": "guess"}),
        (bayes.CategoricalNB, {"min_categories": [2, 2]}),
        (bayes.PoissonNB, {"beta": 0}),
        (bayes.GaussianNB, {"var_smoothing": 0}),
        (bayes.LinearDiscriminant, {"shrinkage": 2}),
        (bayes.NearestCentroid, {"metric": "cosine"}),
        (bayes.AODE, {"alpha": 0}),
        (bayes.SPODE, {"parent": 4}),
        (bayes.LogisticRegression, {"prior_mean": [1, 2]}),
        (bayes.LogisticRegression, {"prior_precision": -1}),
    ],
)
def test_a_bad_setting_is_named(kind, setting, data):
    with pytest.raises(ValueError, match=next(iter(setting))):
        kind(**setting).fit(*data)
