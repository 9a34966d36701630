"""`status` and `check --suspects`."""

import json
import time

from spamfilter import scoring
from spamfilter.actions.maintain import suspects
from spamfilter.actions.status import advice
from spamfilter.engine import digest
from tests.helpers.stores import cli, deliver, engine_on, teach, train
from tests.helpers.support import mail, mails


def status():
    return json.loads(cli("status", "--format", "json"))


def test_status_says_what_is_lacking(db):
    assert cli("status").startswith("Not ready: no ham or spam")
    assert (status()["ready"], status()["last_learned"], status()["store"]) == (False, None, str(db))
    teach(engine_on(db), "ham", mails("ham", 3))
    assert "`spamfilter learn --spam MAILBOX`" in cli("status")
    teach(engine_on(db), "spam", mails("spam", 2))
    assert cli("status").startswith("Working, but with only 3 ham and 2 spam")
    facts = status()
    assert (facts["ready"], facts["ham"], facts["spam"], facts["bytes"]) == (True, 3, 2, db.stat().st_size)
    assert facts["features"] == len({key for e in engine_on(db).ledger.all_entries() for key in e.vector.ids})


def test_status_counts_recent_corrections_that_still_stand(trained, monkeypatch):
    def corrections():
        return status()["lately"]["false_alarms"], status()["lately"]["misses"]

    assert cli("status").startswith("Ready.")
    trained.learn(mails("ham", 2, first=300), "ham")
    assert corrections() == (0, 0)
    trained.learn(mails("spam", 1, first=300), "ham")
    trained.learn(mails("ham", 2, first=400), "spam")
    assert corrections() == (1, 2)
    assert "1 ham that it called spam and 2 spam that it let through" in cli("status")
    trained.undo()
    assert corrections() == (1, 0)
    later = time.time_ns() + 31 * 86400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert "taught nothing in 30 days" in cli("status")


def test_suspects_are_the_mislabelled_messages(db):
    engine = train(db, 100)
    assert "label of 0 messages" in cli("check", "--suspects")
    teach(engine, "spam", [mail("ham", 0)])
    teach(engine, "ham", [mail("spam", 0)])
    found = {entry.digest: log_odds > 0 for entry, log_odds, _ in suspects(engine.ledger)}
    assert found == {digest(mail("ham", 0)): False, digest(mail("spam", 0)): True}
    listing = cli("check", "--suspects")
    assert "label of 2 messages" in listing
    assert scoring.score(engine, mail("ham", 0)).subject in listing


def test_one_class_alone_has_no_suspects(db):
    teach(engine_on(db), "ham", mails("ham", 2) + mails("spam", 1))
    assert "label of 0 messages" in cli("check", "--suspects")


def test_a_cost_ratio_beyond_what_the_ham_allows_is_pointed_out(db):
    train(db, 200)
    assert advice(engine_on(db, cost_ratio=270)) == ""
    assert "needs 929 ham learned; with 200" in advice(engine_on(db, cost_ratio=999))


def test_a_users_first_correction_counts(trained, db):
    teach(engine_on(db, "ann"), "ham", [mail("spam", 900)])
    assert json.loads(cli("status", "--user", "ann", "--format", "json"))["lately"]["false_alarms"] == 1


def test_status_and_stats_count_the_same_mistakes(on_each_backend):
    held = mails("spam", 3, first=900)
    deliver(*held, held[0], mail("ham", 900))
    on_each_backend.learn([*held, *mails("spam", 9, first=800)], "ham")
    on_each_backend.learn(mail("ham", 900), "spam")
    week, lately = json.loads(cli("stats", "--format", "json")), status()["lately"]
    assert (lately["false_alarms"], lately["misses"]) == (week["rescued"], week["missed"]) == (3, 1)
