"""Accuracy on real mail may not fall. Each bar is a little below what the model does."""

import pytest

from benchmarks.corpora import read_listed
from benchmarks.trials import called, error, held_out, spam_caught
from spamfilter.evaluation.examples import prepare
from spamfilter.evaluation.habits import Habit
from spamfilter.evaluation.replay import replay
from spamfilter.mail.index import read_index


@pytest.fixture(scope="module")
def examples(corpus):
    return prepare(read_listed(read_index(str(corpus("spamassassin") / "index.shuffled"))[:3000]))


@pytest.mark.parametrize(("one_wrong_in", "caught", "ranking_error"), [(10_000, 0.89, 0.03), (33, 0.84, 0.09)])
def test_after_learning_in_bulk(examples, one_wrong_in, caught, ranking_error):
    taught = [
        example._replace(is_spam=example.is_spam != (number % one_wrong_in == 0))
        for number, example in enumerate(examples[::2], 1)
    ]
    trial = held_out(taught, examples[1::2])
    assert spam_caught(trial) >= caught
    assert called(trial, False, "spam") <= 2
    assert error(trial) <= ranking_error


def test_when_learning_from_folders(examples):
    trial = replay(examples, habit=Habit("folders", wrong=0.05))
    assert spam_caught(trial) >= 0.83
    assert called(trial, False, "spam") <= 3
