import numpy as np
import pytest

from spamfilter.bayes import LogisticRegression
from spamfilter.models.newton import Posterior


@pytest.mark.parametrize("gap", [0.0, 1.0, 50.0], ids=["mixed", "overlapping", "separate"])
def test_it_finds_the_mode_that_the_general_estimator_finds(gap):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 200)
    rows = rng.normal(size=(200, 5)) + gap * (labels[:, None] - 0.5)
    weights, means, precisions = rng.uniform(0.1, 3, 200), rng.normal(size=5) - 1, rng.uniform(0.2, 15, 5)
    general = LogisticRegression(means, precisions, fit_intercept=False).fit(rows, labels, weights)
    mode = Posterior(rows.tolist(), weights.tolist(), means.tolist(), precisions.tolist()).mode(labels.tolist())
    assert mode == pytest.approx(general.coef_, abs=1e-6)
