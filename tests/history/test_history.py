import email
import email.policy
import json
import sqlite3
import stat
from contextlib import closing

import pytest

from spamfilter import scoring
from spamfilter.engine import Engine
from spamfilter.history.history import Query
from spamfilter.history.stats import Period, in_words, trend
from spamfilter.settings import load_settings
from tests.helpers.stores import cli, deliver, rows
from tests.helpers.support import clock_ahead, mail, mails, run, sent_by

HAM, SPAM = mail("ham", 900), mail("spam", 900)
SPAM_ID = SPAM.split(b"Message-ID: ")[1].split()[0].decode()


def test_filter_records_and_score_does_not(on_each_backend):
    run("filter", stdin=HAM)
    run("filter", "--user", "ann", stdin=SPAM)
    run("score", stdin=SPAM)
    assert [(row["verdict"], row["user"], row["label"]) for row in rows()] == [("spam", "ann", None), ("ham", "", None)]
    assert rows()[0]["log_odds"] == on_each_backend.score(SPAM).log_odds


def test_searching(on_each_backend):
    deliver(sent_by(SPAM, "=?utf-8?b?5bqX?= <Ads@shop.example>"), days_ago=3)
    deliver(HAM, SPAM, user="ann")
    queries = ["--verdict spam", "--since 2d", "--from ads@SHOP", "--user ann", "店", "店 absent", "-n 1"]
    assert [len(rows(*query.split())) for query in queries] == [2, 2, 1, 2, 1, 0, 1]


def test_explaining_gives_the_reasons_of_the_time(on_each_backend):
    deliver(SPAM)
    then = run("explain", "--top", 10, "--format", "json", stdin=SPAM).stdout.decode()
    on_each_backend.learn(SPAM, "ham")
    for name in (SPAM_ID, SPAM_ID.strip("<>"), rows()[0]["id"].upper()):
        assert cli("explain", "--id", name, "--format", "json") == then
    assert "Taught:   as real mail" in cli("explain", "--id", SPAM_ID)
    assert "no message in the history" in cli("explain", "--id", "absent", code=1)


def test_it_is_bounded_and_can_be_erased_or_turned_off(on_each_backend, monkeypatch):
    deliver(HAM, days_ago=93)
    deliver(mail("ham", 3), days_ago=2)
    deliver(*mails("ham", 2))
    monkeypatch.setenv("SPAMFILTER_HISTORY_DAYS", "1000")
    assert len(rows()) == 3
    monkeypatch.setenv("SPAMFILTER_HISTORY_ROWS", "2")
    deliver(SPAM)
    assert [row["verdict"] for row in rows()] == ["spam", "ham"]
    cli("history", "--clear")
    monkeypatch.setenv("SPAMFILTER_HISTORY_DAYS", "0")
    run("filter", stdin=SPAM)
    assert "no history is kept" in cli("history", code=1)
    monkeypatch.delenv("SPAMFILTER_HISTORY_DAYS")
    assert rows() == []


def test_a_clock_that_leaps_ahead_erases_nothing_and_its_row_does_not_stay_on_top(on_each_backend, monkeypatch):
    deliver(HAM, days_ago=80)
    deliver(*mails("ham", 3))
    with clock_ahead(monkeypatch, 400):
        for raw in mails("spam", 3):
            deliver(raw)
    deliver(mail("ham", 3))
    assert [row["verdict"] for row in rows()] == ["ham"] * 5 + ["spam"] * 3
    assert (len(rows("--since", "1d")), json.loads(cli("stats", "--format", "json"))["spam"]) == (4, 0)
    cli("explain", "--id", rows()[-1]["id"])


def test_rows_of_one_microsecond_are_all_kept(on_each_backend):
    history = (engine := Engine(load_settings())).history
    history.add(scoring.score_delivery(engine, SPAM, "filter")[1] * 3)
    assert len({row.id for row in history.search(Query())}) == 3


def test_it_works_on_a_cluster(cluster, monkeypatch):
    monkeypatch.setenv("SPAMFILTER_DB", cluster[1].url)
    deliver(SPAM)
    cli("learn", "--spam", "--id", SPAM_ID)
    assert [row["label"] for row in rows()] == ["spam"]


def test_the_file_is_private_and_holds_little_of_the_text(trained, db):
    run("filter", stdin=HAM + b"unheardof words")
    file = db.with_name("store.db.history")
    assert (stat.S_IMODE(file.stat().st_mode), b"unheardof" in file.read_bytes()) == (0o600, False)


@pytest.mark.parametrize("fault", ["locked", "damaged", "a folder"])
def test_mail_is_delivered_when_it_cannot_be_written(trained, db, fault):
    sound, file = run("filter", stdin=SPAM).stdout, db.with_name("store.db.history")
    with closing(sqlite3.connect(file)) as other:
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            file.unlink()
            file.mkdir() if fault == "a folder" else file.write_bytes(b"nonsense" * 999)
        done = run("filter", stdin=SPAM)
        assert (done.stdout, done.stderr.count(b"\n"), b"history" in done.stderr) == (sound, 1, True)
        assert trained.learn(HAM, "ham").new == 1


def test_stats_count_each_week_and_user(on_each_backend):
    deliver(HAM, SPAM, mail("spam", 901), user="ann")
    deliver(mail("ham", 901), days_ago=8)
    on_each_backend.learn(SPAM, "ham")
    on_each_backend.learn(mail("ham", 901), "spam")
    stats = json.loads(cli("stats", "--format", "json"))
    counts = [[week[name] for name in ("ham", "spam", "caught", "rescued", "missed")] for week in stats["weeks"]]
    assert counts == [[1, 2, 1, 1, 0], [1, 0, 0, 0, 1]]
    assert [week["ham"] for week in stats["users"]["ann"]["weeks"]] == [1, 0]
    assert "For ann:\nIn the last 7 days, of 3 messages, it caught 1 spam" in cli("stats")


@pytest.mark.parametrize(
    ("missed", "rescued", "expected"),
    [(40, 0, "worse"), (22, 1, "steady"), (2, 0, "better"), (2, 5, "steady"), (2, 7, "worse")],
)
def test_only_a_clear_change_is_a_trend(missed, rescued, expected):
    earlier = [Period(0, ham=400, spam=100, missed=20)] * 4
    assert trend([Period(0, ham=400, spam=100, missed=missed, rescued=rescued), *earlier]) == expected
    assert trend(earlier[:1]) == "unknown"


def test_a_week_is_compared_with_the_one_before():
    weeks = [Period(0, ham=400, spam=100, missed=missed) for missed in (10, 0, 35, 45)]
    assert "worse than the week before, when of 500 messages it missed 0," in in_words(weeks)[-1]
    assert trend([weeks[0], Period(0), *weeks[2:]]) == "unknown"


def test_the_digest_is_a_message_in_which_mail_text_stays_text(trained):
    hostile = "=?utf-8?q?=E5=BA=97=0ABcc:_x@example.net=1B[2J_http://example.net?= <a@example.net>"
    deliver(HAM, sent_by(SPAM, hostile))
    deliver(mail("spam", 901), days_ago=2)
    written = run("history", "--digest", "--to", "me@example.org").stdout
    digest = email.message_from_bytes(written, policy=email.policy.default)
    assert (digest["to"], digest["subject"]) == ("me@example.org", "spamfilter held 1 message, and was unsure of 0")
    assert "From: 店Bcc: x@example.net [2J http[:]//example.net" in digest.get_content()
    assert "not an address" in cli("history", "--digest", "--to", "a@", code=1)
    assert "\x1b" not in cli("history", "--verdict", "spam")
