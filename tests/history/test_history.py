import email
import email.policy
import json
import sqlite3
import stat
from contextlib import closing

import pytest

from spamfilter.engine import Engine
from spamfilter.history.history import MICROS_PER_DAY, Query
from spamfilter.history.stats import Week, trend
from spamfilter.settings import load_settings
from tests.helpers.stores import cli, model
from tests.helpers.support import mail, mails, run, sent_by

HAM, SPAM = mail("ham", 900), mail("spam", 900)
SPAM_ID = SPAM.split(b"Message-ID: ")[1].split()[0].decode()


def deliver(*messages, user="", days_ago=0):
    with closing(Engine(load_settings())) as engine:
        judged = [record for raw in messages for record in engine.judge(raw, "filter", [user])[1]]
        engine.record(
            [(row._replace(time=row.time - days_ago * MICROS_PER_DAY), detail) for row, detail in judged], pytest.fail
        )


def rows(*args):
    return [json.loads(line) for line in cli("history", *args, "--format", "jsonl").splitlines()]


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
    assert "Taught:   as ham" in cli("explain", "--id", SPAM_ID)
    assert "no message in the history" in cli("explain", "--id", "absent", code=1)


def test_a_lesson_by_id_is_the_lesson_from_the_file(on_each_backend):
    site = on_each_backend._engine.site
    deliver(SPAM)
    on_each_backend.learn(SPAM, "ham")
    from_file = model(site)
    cli("forget", "--id", SPAM_ID)
    assert rows()[0]["label"] is None
    cli("learn", "--ham", "--id", SPAM_ID)
    assert (model(site), rows()[0]["label"], on_each_backend.learn(SPAM, "ham").known) == (from_file, "ham", 1)


@pytest.mark.parametrize("by_id_first", [False, True])
def test_the_delivered_copy_is_the_same_message_though_it_gained_headers(on_each_backend, by_id_first):
    copy = b"Delivered-To: reader@example.org\n" + SPAM
    deliver(SPAM)
    lessons = [lambda: on_each_backend.learn(copy, "ham"), lambda: cli("learn", "--ham", "--id", SPAM_ID)]
    for lesson in lessons[:: -1 if by_id_first else 1]:
        lesson()
        assert (on_each_backend.status().ham, rows()[0]["label"]) == (201, "ham")
    assert on_each_backend.forget(copy).forgotten == 1


def test_the_copy_stays_the_same_message_through_undo_and_forget(trained, tmp_path):
    (copy := tmp_path / "copy.eml").write_bytes(b"Delivered-To: reader@example.org\n" + SPAM)
    deliver(SPAM)
    cli("learn", "--ham", "--id", SPAM_ID)
    for _ in range(2):
        cli("learn", "--ham", copy)
        assert trained.status().ham == 201
        cli("undo")
    assert "Forgot 1" in cli("forget", copy)


def test_a_folder_does_not_override_a_lesson_by_id(trained):
    deliver(SPAM)
    cli("learn", "--spam", "--id", SPAM_ID)
    with trained._engine.learning("sync") as learning:
        learning.teach(trained._engine.entry(b"Delivered-To: a\n" + SPAM, "ham", "inferred"))
    assert (trained.status().ham, trained.status().spam) == (200, 201)


def test_messages_that_share_a_message_id_are_listed(trained):
    deliver(SPAM, SPAM)
    cli("explain", "--id", SPAM_ID)
    deliver(SPAM + b"more", user="ann")
    refusal = cli("learn", "--ham", "--id", SPAM_ID, code=1)
    assert [row["id"] in refusal for row in rows()] == [True, True, False]
    assert "1 new" in cli("learn", "--ham", "--id", SPAM_ID, "--user", "ann")


def test_it_is_bounded_and_can_be_erased_or_turned_off(on_each_backend, monkeypatch):
    deliver(HAM, days_ago=91)
    deliver(*mails("ham", 3))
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


def test_rows_of_one_microsecond_are_all_kept(on_each_backend):
    history = (engine := on_each_backend._engine).history
    history.add(engine.judge(SPAM, "filter")[1] * 3)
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
    ("missed", "rescued", "expected"), [(40, 0, "worse"), (22, 1, "steady"), (2, 0, "better"), (2, 5, "worse")]
)
def test_only_a_clear_change_is_a_trend(missed, rescued, expected):
    earlier = [Week(0, ham=400, spam=100, missed=20)] * 4
    assert trend([Week(0, ham=400, spam=100, missed=missed, rescued=rescued), *earlier]) == expected
    assert trend(earlier[:1]) == "unknown"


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
