"""The scorers that read a store's counts, against the general estimators and scikit-learn."""

import numpy as np
import pytest
from scipy.stats import poisson
from sklearn import naive_bayes

from spamfilter import Filter, bayes, matrix
from tests.helpers.support import mails

HAM, SPAM = mails("ham", 25), mails("spam", 12)
PROBES = [*mails("ham", 3, first=900), *mails("spam", 3, first=900), HAM[0], "words never seen", ""]
IS_SPAM = np.arange(len(HAM + SPAM)) >= len(HAM)

pytestmark = pytest.mark.parametrize("alpha", [1.0, 0.05])


def scalar_log_odds(model, alpha):
    spamfilter = Filter(":memory:", model=model, alpha=alpha)
    spamfilter.learn(HAM, "ham")
    spamfilter.learn(SPAM, "spam")
    return [spamfilter.score(message).log_odds for message in PROBES]


def matrices():
    learned, columns = matrix(HAM + SPAM)
    return learned.toarray(), matrix(PROBES, columns=columns)[0].toarray()


def prior(alpha):
    return (np.bincount(IS_SPAM) + alpha) / (len(IS_SPAM) + 2 * alpha)


@pytest.mark.parametrize(
    ("model", "estimator"),
    [
        ("multinomial", bayes.MultinomialNB),
        ("multinomial", naive_bayes.MultinomialNB),
        ("bernoulli", bayes.BernoulliNB),
        ("bernoulli", naive_bayes.BernoulliNB),
        ("poisson", bayes.PoissonNB),
    ],
)
def test_equals_the_estimator(model, estimator, alpha):
    learned, probes = matrices()
    ham, spam = estimator(alpha=alpha, class_prior=prior(alpha)).fit(learned, IS_SPAM).predict_log_proba(probes).T
    assert scalar_log_odds(model, alpha) == pytest.approx(spam - ham)


def test_poisson_equals_scipys_distribution(alpha):
    """scikit-learn has no Poisson naive Bayes."""
    learned, probes = matrices()
    rates = [(rows.sum(axis=0) + alpha) / (len(rows) + 1) for rows in (learned[~IS_SPAM], learned[IS_SPAM])]
    ham, spam = (
        poisson.logpmf(probes, rate).sum(axis=1) + np.log(p) for rate, p in zip(rates, prior(alpha), strict=True)
    )
    assert scalar_log_odds("poisson", alpha) == pytest.approx(spam - ham)
