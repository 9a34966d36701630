import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest, bootstrap
from sklearn import metrics as oracle

from spamfilter.evaluation import metrics
from spamfilter.evaluation.metrics import ham_needed, recommend


def scored(ham, spam):
    return np.arange(len(ham) + len(spam)) >= len(ham), np.array([*ham, *spam], float)


def normal(ham, spam, gap=3.0):
    rng = np.random.default_rng(1)
    return scored(rng.normal(0, 1, ham), rng.normal(gap, 1, spam))


tied_scores = st.lists(st.integers(-4, 4), min_size=1, max_size=30)


@given(tied_scores, tied_scores)
def test_roc_error_and_log_loss_agree_with_scikit_learn(ham, spam):
    labels, scores = scored(ham, spam)
    assert metrics.roc_error(labels, scores) == pytest.approx(100 - 100 * oracle.roc_auc_score(labels, scores))
    assert metrics.log_loss(labels, scores) == pytest.approx(oracle.log_loss(labels, expit(scores)))


@given(tied_scores, tied_scores, st.sampled_from([0.1, 10, 25, 50]))
def test_spam_missed_is_the_best_point_of_the_roc_within_the_loss(ham, spam, percent):
    labels, scores = scored(ham, spam)
    lost, caught, _ = oracle.roc_curve(labels, scores, drop_intermediate=False)
    best = caught[lost <= percent / 100 + 1e-12].max()
    assert metrics.spam_missed(labels, scores, percent) == pytest.approx(100 - 100 * best)


def test_the_interval_agrees_with_scipys_bootstrap():
    labels, scores = normal(200, 100, gap=1.5)
    expected = bootstrap(
        (scores[~labels], scores[labels]),
        lambda ham, spam: 100 * np.mean(ham[:, None] > spam),
        n_resamples=2000,
        method="percentile",
        random_state=1,
    ).confidence_interval
    assert metrics.roc_error_interval(labels, scores) == pytest.approx(expected, rel=0.05)


def test_log_loss_of_extreme_log_odds_is_not_clipped():
    assert metrics.log_loss(*scored([5000], [5000])) == 2500


def test_total_cost_ratio():
    labels, scores = scored([-3, 0, 1], [-1, 2, 3, 8])
    assert [metrics.total_cost_ratio(labels, scores, ratio) for ratio in (1, 9, 999)] == [4 / 2, 4 / 2, 4 / 3]
    assert metrics.total_cost_ratio(*scored([-1], [1]), 1) == math.inf


def upper_bound(lost, ham):
    return 100 * binomtest(lost, ham, alternative="less").proportion_ci(0.95).high


@pytest.mark.parametrize(("ham", "budget"), [(2995, 0.1), (5000, 1), (400, 5)])
def test_the_recommendation_keeps_the_budget_and_wastes_none(ham, budget):
    labels, scores = normal(ham, 500)
    advice = recommend(labels, scores, budget)
    assert advice.enough_ham
    assert advice.ham_lost == (scores[~labels] > math.log(advice.cost_ratio)).sum()
    assert advice.spam_caught_percent == pytest.approx(100 * np.mean(scores[labels] > math.log(advice.cost_ratio)))
    assert upper_bound(advice.ham_lost, ham) <= budget
    assert upper_bound(int((scores[~labels] > math.log(advice.cost_ratio / 1.11)).sum()), ham) > budget


def test_with_too_little_ham_it_says_what_can_be_shown():
    assert ham_needed(0.1) == 2995
    assert not recommend(*normal(2994, 10), 0.1).enough_ham
    advice = recommend(*normal(100, 100), 0.1)
    assert (advice.enough_ham, advice.budget_percent, advice.ham_lost) == (False, 3.0, 0)


def test_the_recommendation_at_the_extremes():
    assert recommend(*scored([-9] * 50, [-5]), 10).cost_ratio == 1
    assert recommend(*scored([5000] * 50, [6000]), 10).cost_ratio is None
