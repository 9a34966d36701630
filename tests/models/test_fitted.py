"""The models that are fitted from the ledger."""

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from spamfilter import Filter, matrix
from spamfilter.features.extract import extract
from spamfilter.models.dependence import Columns, most_informative
from tests.helpers.support import mails


def test_tokens_are_chosen_by_mutual_information():
    ham, spam = mails("ham", 12), mails("spam", 7)
    counts, ids = matrix(ham + spam)
    present = dict(zip(ids, (counts.toarray() > 0).T, strict=True))
    labels = np.arange(19) >= 12
    patterns = {tuple(column) for column in present.values()}
    of_pattern = {pattern: mutual_info_score(labels, pattern) for pattern in patterns}
    information = {key: of_pattern[tuple(column)] for key, column in present.items()}
    vectors = [extract(raw).vector for raw in ham + spam]

    chosen = most_informative(vectors[:12], vectors[12:], 60)

    assert [information[key] for key in chosen] == pytest.approx(sorted(information.values(), reverse=True)[:60])
    assert Columns(chosen).row(vectors[0]).tolist() == [present[key][0] for key in chosen]


@pytest.mark.parametrize("model", ["spode", "aode", "tan"])
def test_one_dependence_learns_an_exclusive_or(model):
    """Neither word says anything alone, so naive Bayes cannot."""
    spamfilter = Filter(":memory:", model=model)
    texts = {"ham": ["", "apple . . pear"], "spam": ["apple", "pear"]}
    for label, pair in texts.items():
        spamfilter.learn([text + "\0" * copy for text in pair for copy in range(1, 21)], label)
    assert [spamfilter.score(text).log_odds > 0 for pair in texts.values() for text in pair] == [0, 0, 1, 1]


@pytest.mark.parametrize("model", ["logistic", "tan", "qda"])
def test_no_opinion_rests_on_a_handful(model):
    spamfilter = Filter(":memory:", model=model)
    spamfilter.learn(mails("ham", 2), "ham")
    spamfilter.learn(mails("spam", 40), "spam")
    assert spamfilter.score(mails("spam", 1)[0]).log_odds == 0
