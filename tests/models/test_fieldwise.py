import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import Filter, scoring
from spamfilter.bayes import least_risk
from spamfilter.engine import Engine
from spamfilter.learning.run import Learning
from spamfilter.models.evidence import TERMS
from spamfilter.models.gaussian import held_out_sample
from spamfilter.models.scorer import caution
from spamfilter.results import decide, probability
from spamfilter.settings import Settings
from tests.helpers.support import mail, mails


def taught(ham, spam):
    engine = Engine(Settings(db=":memory:"))
    with Learning(engine, "test") as learning:
        for label, messages in (("ham", ham), ("spam", spam)):
            for message in messages:
                learning.teach(engine.entry(message, label))
    return engine


def evidence(engine, message):
    return engine.model.evidence(engine.read(message).features.vector)


def test_evidence_follows_the_equations():
    engine = taught(["tea", "tea cake", "cake"], ["prize"])
    prize, tea = math.log((1 * 1.5 + 0.05) / 0.05), math.log(0.05 / (2 * 0.5 + 0.05))
    body = (prize**2 - tea**2) / (prize - tea + 10)
    expected = dict.fromkeys(TERMS, 0) | {"body": body, "overall": body, "length": math.log(4) - 4}
    expected["rarities"] = (prize / 1 + tea / 2) / (5 + 10)
    assert dict(zip(TERMS, evidence(engine, "prize tea unseen"), strict=True)) == pytest.approx(expected)


def test_held_out_evidence_is_what_a_store_without_the_message_gives():
    ham, spam = mails("ham", 5), mails("spam", 4)
    sample = held_out_sample(taught(ham, spam).count_source)
    without = evidence(taught(ham, spam[1:]), spam[0])
    assert np.isclose(sample.evidence[sample.is_spam], without).all(axis=1).sum() == 1


def test_the_order_of_learning_does_not_matter():
    ham, spam = mails("ham", 30), mails("spam", 20)
    assert scoring.score(taught(ham, spam), mail("spam", 99)) == scoring.score(
        taught(ham[::-1], spam[::-1]), mail("spam", 99)
    )


def test_less_ham_means_less_certainty():
    odds = [
        scoring.score(taught(mails("ham", count), mails("spam", 300)), mail("spam", 999)).log_odds
        for count in (3, 30, 300)
    ]
    assert odds == sorted(odds)
    assert odds[0] < math.log(99) < odds[2]


@given(st.floats(-50, 50), st.floats(0.01, 50), st.integers(1, 10**6), st.floats(-50, 50))
def test_caution_only_lowers_and_keeps_the_order(log_odds, more, ham, clear_spam):
    lower, higher = (odds + caution(odds, ham, clear_spam, 1.5) for odds in (log_odds, log_odds + more))
    assert lower <= log_odds
    assert lower < higher


@given(st.floats(-20, 20), st.sampled_from([0.5, 1.5, 9, 99, 999]))
def test_the_verdict_is_the_action_of_least_risk(log_odds, cost_ratio):
    chance = probability(log_odds)
    files_it = least_risk(np.array([[1 - chance, chance]]), [[0, 1], [cost_ratio, 0]])[0] == 1
    assert decide(log_odds, cost_ratio, 0.5) == ("spam" if files_it else "unsure" if chance > 0.5 else "ham")


def test_unlabelled_mail_teaches_words_that_no_label_has():
    spamfilter = Filter(":memory:")
    spamfilter.learn([f"lunch meeting notes {word}" for word in "abcdefgh"], "ham")
    spamfilter.learn([f"claim cash prize {word}" for word in "abcdefgh"], "spam")
    before = [spamfilter.score(word).log_odds for word in ("agenda", "jackpot")]
    pool = [
        f"{words} {number}"
        for words in ("lunch meeting notes agenda", "claim cash prize jackpot")
        for number in range(40)
    ]
    spamfilter.learn(pool, "unlabelled")

    assert before[0] == before[1]
    assert spamfilter.score("agenda").log_odds < spamfilter.score("jackpot").log_odds - 0.5
    assert spamfilter.check() == []
    spamfilter.forget(pool)
    assert [spamfilter.score(word).log_odds for word in ("agenda", "jackpot")] == before


def test_guesses_depend_on_the_set_alone_and_never_override_a_label():
    lessons = [
        (mails("ham", 10), "ham"),
        (mails("spam", 10), "spam"),
        (mails("ham", 40) + mails("spam", 40), "unlabelled"),
    ]
    results = []
    for order in (lessons, lessons[::-1]):
        spamfilter = Filter(":memory:")
        for messages, label in order:
            spamfilter.learn(messages, label)
        results.append((spamfilter.status(), spamfilter.score(mail("spam", 99))))
    assert results[0] == results[1]
    assert (results[0][0].ham, results[0][0].spam, results[0][0].unlabelled) == (10, 10, 60)
