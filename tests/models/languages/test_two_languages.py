"""What someone sees whose second language is rare in real mail and common in spam."""

import json
import math
import re
from unittest.mock import patch

import pytest

from spamfilter import Filter, scoring
from spamfilter.engine import Engine, digest
from spamfilter.learning.run import Learning
from spamfilter.models.tuning import TUNING
from spamfilter.settings import Settings
from spamfilter.setup.forecast import forecast
from spamfilter.store import records
from tests.helpers.bilingual import letter, letters, mailbox, text, written
from tests.helpers.stores import put
from tests.helpers.support import run, write_mbox

pytestmark = pytest.mark.slow

SECOND = ["Chinese", "Russian", "Nameless"]


def taught(ham, spam, location=":memory:"):
    spamfilter = Filter(location)
    spamfilter.learn(ham, "ham")
    spamfilter.learn(spam, "spam")
    return spamfilter


def held(spamfilter, messages):
    return sum(spamfilter.score(message).verdict == "spam" for message in messages) / len(messages)


def new(language, label, length=60):
    return letters(language, label, 40, first=1000, length=length)


def everyday(language, length=60):
    """Real mail of a kind that has not been learned: nothing but its language speaks against it."""
    return new(language, "everyday", length)


def languages(location, user=""):
    engine = Engine(Settings(db=str(location)), user)
    found = {each.name: (each.ham, each.spam, each.spam_only) for each in engine.count_source.state().fit.languages}
    engine.close()
    return found


def alter_state(location, change):
    engine = Engine(Settings(db=str(location)))
    stored = json.loads(engine.site.get([records.STATE])[0])
    change(stored)
    put(engine.site, {records.STATE: json.dumps(stored).encode()})
    engine.close()


def without_languages(ham, spam):
    with patch("spamfilter.models.fitting.census", return_value=()):
        return taught(ham, spam)


@pytest.mark.parametrize("language", SECOND)
def test_real_mail_is_kept_where_one_count_for_all_would_lose_it(language):
    spamfilter = taught(*mailbox(language, ham=4))
    assert held(spamfilter, new(language, "ham") + new(language, "ham", 24)) == 0
    assert held(spamfilter, new(language, "spam")) > 0.3
    assert held(without_languages(*mailbox(language, ham=4)), new(language, "ham")) > 0


@pytest.mark.parametrize("language", SECOND)
def test_spam_in_the_main_language_is_caught_where_one_count_for_all_would_miss_it(language):
    assert held(taught(*mailbox(language)), new("English", "spam")) > 0.5
    assert held(without_languages(*mailbox(language)), new("English", "spam")) < 0.2


@pytest.mark.parametrize("language", SECOND)
@pytest.mark.parametrize("words", [6, 20, 60, 200])
def test_mixed_real_mail_is_kept(language, words):
    both = [f"{text(language, 'everyday', n, words)}\n{text('English', 'everyday', n)}" for n in range(20)]
    assert held(taught(*mailbox(language)), list(map(letter, both))) == 0


def test_a_token_is_weighed_by_the_totals_of_its_language_and_what_is_shared_by_all():
    ham, spam = mailbox("Russian", 10, 30)
    engine = Engine(Settings(db=":memory:"))
    with Learning(engine, "test") as learning:
        for label, messages in (("ham", ham), ("spam", spam)):
            for at, message in enumerate(messages):
                learning.teach(engine.entry(message + b"7 " + "ёж".encode() * (at >= len(messages) - 2), label))
    ratios = {
        clue.token: clue.log_ratio for clue in scoring.explain(engine, f"{text('Russian', 'ham', 0)} ёж 7", 999).clues
    }
    assert ratios["ёж"] == pytest.approx(math.log((2 * 15 / 30 + 0.05) / (2 * 15 / 10 + 0.05)))
    assert ratios["7"] == pytest.approx(0)


@pytest.mark.parametrize("language", SECOND)
@pytest.mark.parametrize("left_in_the_inbox", [0, 1, 3])
def test_a_language_of_spam_is_caught_until_the_first_rescue(language, left_in_the_inbox):
    ham, spam = mailbox(language, ham=0)
    spamfilter = taught(ham + letters(language, "spam", left_in_the_inbox, first=500), spam)
    assert held(spamfilter, new(language, "spam")) == 1
    assert held(spamfilter, new(language, "ham")) > 0.5
    spamfilter.learn(written(language, "ham", 0), "ham")
    assert held(spamfilter, new(language, "ham")) == 0


def test_a_rescue_counts_though_it_is_not_in_the_sample(tmp_path):
    ham, spam = mailbox("Chinese", ham=0)
    with patch.object(type(TUNING), "sample", 40):
        spamfilter = taught(ham, spam, tmp_path / "db")
        spamfilter.learn(max(letters("Chinese", "ham", 20), key=digest), "ham")
    assert languages(tmp_path / "db")["Chinese"] == (1, pytest.approx(60, rel=0.2), False)


@pytest.mark.parametrize("language", SECOND)
def test_a_users_rescue_protects_that_user_alone(tmp_path, language):
    site = taught(*mailbox(language, ham=0), tmp_path / "db")
    ann = Filter(tmp_path / "db", user="ann")
    ann.learn(written(language, "ham", 0), "ham")
    assert held(ann, new(language, "ham")) == 0
    assert held(site, new(language, "ham")) > 0.5
    assert "Only 1 real mail in this language" in ann.explain(written(language, "ham", 1)).summary


def test_a_user_may_have_a_language_that_the_site_lacks(tmp_path):
    taught(*mailbox("Chinese"), tmp_path / "db")
    ann = Filter(tmp_path / "db", user="ann")
    ann.learn(letters("Turkish", "ham", 5) + letters("Chinese", "ham", 2, first=100), "ham")
    ann.learn(letters("Turkish", "spam", 40), "spam")
    expected = {"Turkish": (5, 40, False), "Chinese": (14, 60, False), "English": (300, 60, False)}
    assert languages(tmp_path / "db", "ann") == expected
    assert held(ann, new("Turkish", "ham")) == 0
    assert held(ann, new("Turkish", "spam")) > 0.3


def test_a_spam_left_in_a_users_inbox_is_no_rescue(tmp_path):
    taught(*mailbox("Russian", ham=0), tmp_path / "db")
    ann = Filter(tmp_path / "db", user="ann")
    ann.learn([*letters("English", "ham", 60, first=500), written("Russian", "spam", 500)], "ham")
    assert languages(tmp_path / "db", "ann")["Russian"] == (1, 60, True)


def test_a_users_rescue_counts_once_the_site_has_the_language(tmp_path):
    site = taught(*mailbox("Russian", 0, 0), tmp_path / "db")
    Filter(tmp_path / "db", user="ann").learn(written("Russian", "ham", 0), "ham")
    site.learn(letters("Russian", "spam", 60), "spam")
    assert languages(tmp_path / "db", "ann")["Russian"] == (1, 60, False)


def test_a_users_damaged_namespace_does_not_stop_the_site_from_gaining_a_language(tmp_path):
    site = taught(*mailbox("Russian", 0, 0), tmp_path / "db")
    put(Engine(Settings(db=str(tmp_path / "db")), "ann").ledger.store, {records.STATE: b"{"})
    assert site.learn(letters("Russian", "spam", 60), "spam").new == 60


def test_a_rescue_with_a_long_english_footer_counts_for_its_own_language(tmp_path):
    spamfilter = taught(*mailbox("Russian", ham=0), tmp_path / "db")
    spamfilter.learn(letter(f"{text('Russian', 'ham', 0, 15)}\n{text('English', 'ham', 999, 200)}"), "ham")
    assert languages(tmp_path / "db")["Russian"] == (1, 60, False)


def test_forgetting_and_undoing_are_exact_and_the_order_does_not_matter():
    (ham, spam), probes = mailbox("Russian"), new("Russian", "spam") + everyday("Turkish")
    spamfilter = taught(ham, spam)
    before = list(map(spamfilter.score, probes))
    assert list(map(taught(ham[::-1], spam[::-1]).score, probes)) == before
    for take_back in (spamfilter.undo, lambda: spamfilter.forget(letters("Turkish", "ham", 20))):
        spamfilter.learn(letters("Turkish", "ham", 20), "ham")
        assert list(map(spamfilter.score, probes)) != before
        take_back()
        assert list(map(spamfilter.score, probes)) == before
    assert spamfilter.check() == []


@pytest.mark.parametrize("user", ["", "ann"])
def test_a_fit_without_languages_gains_them_at_anyones_next_run(tmp_path, user):
    ham, spam = mailbox("Russian")
    taught(ham, spam, tmp_path / "db").close()
    alter_state(tmp_path / "db", lambda stored: (stored.pop("languages"), stored.pop("languages_checksum")))
    assert languages(tmp_path / "db") == {}
    Filter(tmp_path / "db", user=user).learn(ham[:60], "ham")
    assert languages(tmp_path / "db") == {"Russian": (12, 60, False), "English": (300, 60, False)}


def test_altered_languages_are_found_and_repaired(tmp_path):
    taught(*mailbox("Russian"), tmp_path / "db").close()
    alter_state(tmp_path / "db", lambda stored: stored["languages"].reverse())
    assert Filter(tmp_path / "db").check() == ["the weights of the model have been altered"]
    run("check", "--repair", "--db", tmp_path / "db")
    assert list(languages(tmp_path / "db")) == ["Russian", "English"]


def test_the_commands_say_it_in_plain_words(tmp_path):
    ham, spam = mailbox("Chinese")
    spam += letters("Russian", "spam", 15)
    taught(ham, spam, tmp_path / "db").close()

    def said(*args, **options):
        return " ".join(run(*args, "--db", tmp_path / "db", **options).stdout.decode().split())

    assert (
        "Languages: English: about 300 real mails and about 60 spam "
        "Chinese: 12 real mails and about 60 spam; cautious until it has more real mail "
        "Russian: 15 spam, and no mail known to be real;"
    ) in said("status")
    assert json.loads(said("status", "--format", "json"))["languages"][1]["ham"] == 12
    thin = "Only 12 real mails in this language (Chinese) have been learned"
    assert thin in said("explain", stdin=written("Chinese", "spam", 999))
    assert "No real mail in this language (Russian)" in said("explain", stdin=written("Russian", "ham", 0))
    assert "language" not in said("explain", stdin=written("English", "spam", 999))
    assert "language" not in said("explain", "--model", "poisson", stdin=written("Chinese", "spam", 999))
    said("filter", stdin=b"Message-ID: <a@example.org>\n" + written("Chinese", "spam", 999))
    assert thin in said("explain", "--id", "a@example.org")

    sources = "--ham", write_mbox(tmp_path / "ham", ham), "--spam", write_mbox(tmp_path / "spam", spam), "--folds", 2
    figures = json.loads(said("eval", *sources, "--format", "json"))["languages"]
    sizes = [(each["language"], each["ham"], each["lost"], each["spam"]) for each in figures]
    assert sizes == [("English", 300, 0, 60), ("Chinese", 12, 0, 60), ("Russian", 0, 0, 15)]
    assert "spamfilter Russian 0 0 15 15" in said("eval", *sources)


def test_the_forecast_has_each_languages_figures(tmp_path):
    taught(*mailbox("Chinese"), tmp_path / "db").close()
    sentences = forecast(Engine(Settings(db=str(tmp_path / "db"))), {}).text.split(". ")
    assert [each.split(":")[0] for each in sentences if "spam caught" in each] == ["English", "Chinese"]
    assert re.search(r"of \d\d spam caught, 0 of \d real mails junked$", sentences[2])
