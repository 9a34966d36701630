import pytest

from spamfilter import Filter
from spamfilter.evaluation.examples import arrival, by_digest, prepare
from spamfilter.evaluation.habits import Habit
from spamfilter.evaluation.mistakes import KEPT, Mistakes
from spamfilter.evaluation.replay import cross_validate, replay
from spamfilter.mail.message import Message
from spamfilter.settings import Settings
from tests.helpers.support import mails

MULTINOMIAL = Settings(model="multinomial")


def examples(each):
    labelled = ((y == "spam", raw, lambda raw=raw: raw) for y in ("ham", "spam") for raw in mails(y, each))
    return by_digest(prepare(labelled))


def learned_when_scored(run, *args, **options):
    known = {}
    run(*args, **options, watch=lambda at, assessment, _: known.update({at: assessment.totals[:2]}))
    return [known[at] for at in sorted(known)]


@pytest.mark.parametrize("model", ["fieldwise", "multinomial"])
def test_the_scores_are_those_of_the_product(model, monkeypatch):
    monkeypatch.setattr("spamfilter.learning.run.FEW", 0)  # a replay of every label gives them in bulk
    stream, spamfilter, expected = examples(8), Filter(":memory:", model=model), []
    for example in stream:
        expected.append(spamfilter.score(example.reread()))
        spamfilter.learn(example.reread(), example.label)
    trial = replay(stream, Settings(model=model))
    assert trial.log_odds == pytest.approx([score.log_odds for score in expected])
    assert trial.verdicts == [score.verdict for score in expected]


def test_a_repeat_is_scored_again_but_learned_once_and_the_last_label_stands():
    first = examples(1)[0]._replace(is_spam=False)
    stream = [first, first, first._replace(is_spam=True), first]
    assert learned_when_scored(replay, stream) == [(0, 0), (1, 0), (1, 0), (0, 1)]


def test_delayed_labels_arrive_late():
    known = learned_when_scored(replay, examples(4), habit=Habit("delayed", 3))
    assert list(map(sum, known)) == [0, 0, 0, 0, 1, 2, 3, 4]


def test_feedback_on_mistakes_learns_what_was_wrong_or_unsure():
    stream = examples(30)
    trial = replay(stream, MULTINOMIAL, Habit("mistakes"))
    wrong = sum(verdict != example.label for verdict, example in zip(trial.verdicts, stream, strict=True))
    assert 2 <= trial.learned == wrong < 30


def test_wrong_labels_are_taught_but_the_true_ones_are_measured():
    stream = examples(30)
    trial = replay(stream, MULTINOMIAL, Habit(wrong=1))
    assert list(trial.is_spam) == [example.is_spam for example in stream]
    assert (trial.log_odds[30:] < 0).tolist() == trial.is_spam[30:].tolist()


@pytest.mark.parametrize(
    ("is_spam", "verdict", "draw", "lesson"),
    [
        (False, "ham", 0.0, ("ham", "inferred")),
        (False, "unsure", 0.9, ("ham", "inferred")),
        (False, "spam", 0.0, ("ham", "deliberate")),
        (True, "spam", 0.0, None),
        (True, "unsure", 0.9, ("spam", "deliberate")),
        (True, "ham", 0.01, ("ham", "inferred")),
    ],
)
def test_what_folders_teach(is_spam, verdict, draw, lesson):
    assert Habit("folders", wrong=0.05).lesson(is_spam, verdict, draw) == lesson


def test_folds_are_even_and_keep_copies_together():
    assert set(learned_when_scored(cross_validate, examples(10) * 2, MULTINOMIAL, folds=5)) == {(8, 8)}


def test_with_more_folds_than_messages_each_is_left_out_alone():
    stream, spamfilter = examples(4), Filter(":memory:", model="multinomial")
    for example in stream[1:]:
        spamfilter.learn(example.reread(), example.label)
    trial = cross_validate(stream, MULTINOMIAL, folds=10**9)
    assert trial.log_odds[0] == pytest.approx(spamfilter.score(stream[0].reread()).log_odds)


def test_the_worst_mistakes_are_explained_as_they_were_made():
    stream = examples(60)
    stream[60:] = [example._replace(is_spam=True) for example in stream[60:]]
    mistakes = Mistakes(stream)
    trial = replay(stream, MULTINOMIAL, watch=mistakes.watch)
    worst = mistakes.worst("spam")
    assert [each.explanation.score.log_odds for each in worst] == sorted(trial.log_odds[trial.is_spam])[:KEPT]
    assert all(each.ham_learned + each.spam_learned == each.place for each in worst)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        (
            "Date: 1 Jan 2030 00:00\nReceived: a; 1 Jan 1970 01:00:09 +0100\nReceived: b; 2 Jan 1970 00:00",
            9,
        ),
        ("Received: by a\nDate: Thu, 01 Jan 1970 00:01:00 GMT", 60),
        ("Date: 1 Jan 99999999999999999999 00:00:00 +0000", None),
        ("Date: soon", None),
    ],
)
def test_arrival(headers, seconds):
    assert arrival(Message(f"{headers}\n\nHello\n".encode()).headers) == seconds
