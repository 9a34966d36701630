"""What every `--model` must do."""

import math
import subprocess
import sys

import pytest

from spamfilter import Filter
from spamfilter.evaluation.examples import by_digest, prepare
from spamfilter.evaluation.metrics import roc_error
from spamfilter.evaluation.replay import replay
from spamfilter.models import DEFAULT_MODEL, MODEL_NAMES
from spamfilter.settings import Settings
from tests.helpers.support import mail, mails

every_model = pytest.mark.parametrize("model", MODEL_NAMES)
PROBES = [*mails("ham", 3, first=900), *mails("spam", 3, first=900)]


def taught(model, ham=40, spam=40, db=":memory:"):
    spamfilter = Filter(db, model=model)
    spamfilter.learn(mails("ham", ham), "ham")
    spamfilter.learn(mails("spam", spam), "spam")
    return spamfilter


def log_odds(spamfilter, messages=PROBES):
    return [spamfilter.score(message).log_odds for message in messages]


@every_model
@pytest.mark.parametrize(("ham", "spam"), [(0, 0), (20, 0), (0, 20)])
def test_all_is_unsure_while_a_class_is_empty(model, ham, spam):
    spamfilter = taught(model, ham, spam)
    assert {spamfilter.score(message).verdict for message in PROBES} == {"unsure"}
    assert all(map(math.isfinite, log_odds(spamfilter)))


@every_model
@pytest.mark.parametrize(("ham", "spam"), [(1, 1), (5, 5), (40, 2)])
def test_scores_are_finite_with_little_learned(model, ham, spam):
    assert all(map(math.isfinite, log_odds(taught(model, ham, spam), [*PROBES, b"", "", "unheard of"])))


@every_model
def test_classes_that_cannot_be_told_apart_are_no_error(model):
    spamfilter = Filter(":memory:", model=model)
    spamfilter.learn(["\0" * length for length in range(1, 7)], "ham")
    spamfilter.learn(["\0" * length for length in range(7, 13)], "spam")
    assert spamfilter.score("\0").verdict != "spam"


@every_model
def test_scores_and_explains_from_an_existing_store_without_changing_it(model, db):
    taught(DEFAULT_MODEL, db=db).close()
    stored = db.read_bytes()
    with Filter(db, model=model) as spamfilter:
        assert [score > 0 for score in log_odds(spamfilter)] == [False] * 3 + [True] * 3
        explanation = spamfilter.explain(PROBES[-1])
        assert sum(explanation.shares.values()) == pytest.approx(spamfilter.score(PROBES[-1]).log_odds)
    assert db.read_bytes() == stored


@every_model
def test_the_order_of_learning_does_not_matter(model):
    backward = Filter(":memory:", model=model)
    backward.learn(mails("spam", 40)[::-1], "spam")
    backward.learn(mails("ham", 40)[::-1], "ham")
    assert log_odds(backward) == pytest.approx(log_odds(taught(model)))


@every_model
def test_follows_a_store_that_changes_but_keeps_its_size(model):
    spamfilter = taught(model, 10, 10)
    assert spamfilter.score(PROBES[-1]).log_odds > 0
    for number in range(12):
        spamfilter.learn(mail("ham", number % 10), "spam")
        spamfilter.learn(mail("spam", number % 10), "ham")
        spamfilter.score(PROBES[-1])
    assert spamfilter.score(PROBES[-1]).log_odds < 0


@every_model
def test_learns_online_from_the_past_alone(model):
    examples = by_digest(prepare((y == "spam", raw, None) for y in ("ham", "spam") for raw in mails(y, 30)))
    trial = replay(examples, Settings(model=model))
    assert roc_error(trial.is_spam[30:], trial.log_odds[30:]) < 5
    flipped = examples[:40] + [example._replace(is_spam=not example.is_spam) for example in examples[40:]]
    assert replay(flipped, Settings(model=model)).log_odds[:41].tolist() == trial.log_odds[:41].tolist()


@pytest.mark.parametrize("model", [DEFAULT_MODEL, "multinomial", "bernoulli", "poisson"])
def test_models_of_counts_score_without_numpy(model, db):
    taught(DEFAULT_MODEL, 5, 5, db).close()
    program = f"import sys, spamfilter; spamfilter.Filter(model={model!r}).score(b'hi'); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"
