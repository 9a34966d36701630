import numpy as np
import pytest

from spamfilter.bayes import least_risk


def test_zero_one_loss_picks_the_most_probable_class(rng):
    proba = rng.dirichlet(np.ones(4), 50)
    assert (least_risk(proba, 1 - np.eye(4)) == proba.argmax(axis=1)).all()


@pytest.mark.parametrize(("spam", "action"), [(0.05, 0), (0.2, 2), (0.98, 2), (0.995, 1)])
def test_costs_set_the_thresholds(spam, action):
    deliver, discard, ask = [0, 1], [9, 0], [0.1, 0.1]
    assert least_risk([1 - spam, spam], [deliver, discard, ask]) == action


def test_a_tie_goes_to_the_earlier_action():
    assert least_risk([0.25, 0.75], [[0, 1], [3, 0]]) == 0


@pytest.mark.parametrize(
    ("proba", "loss"), [([1, 0], [0, 1]), ([1, 0], [[0, 1, 2]]), ([1, 0], [[0, np.inf]]), ([np.nan, 0], [[0, 1]])]
)
def test_bad_input(proba, loss):
    with pytest.raises(ValueError, match="must"):
        least_risk(proba, loss)
