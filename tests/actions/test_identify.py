"""A message is one message in the history, the ledger and the folders, whatever headers it gained on its way."""

import re
import sqlite3
from contextlib import closing

import pytest

from spamfilter.engine import Engine, digest
from spamfilter.settings import load_settings
from spamfilter.store import records
from tests.helpers.stores import cli, counts, deliver, engine_on, model, put, rows, teach
from tests.helpers.support import mail, run

SPAM = mail("spam", 900)
SPAM_ID = SPAM.split(b"Message-ID: ")[1].split()[0].decode()
ADDED = b"Delivered-To: reader@example.org\nReceived: by mx.example.org id 1\n"


def test_a_lesson_by_id_is_the_lesson_from_the_file(on_each_backend):
    site = Engine(load_settings()).site
    deliver(SPAM)
    on_each_backend.learn(SPAM, "ham")
    from_file = model(site)
    cli("forget", "--id", SPAM_ID)
    assert rows()[0]["label"] is None
    cli("learn", "--ham", "--id", SPAM_ID)
    assert (model(site), rows()[0]["label"], on_each_backend.learn(SPAM, "ham").known) == (from_file, "ham", 1)


@pytest.mark.parametrize("raw", [SPAM, re.sub(rb"Message-ID.*\n", b"", SPAM)], ids=["with an id", "with none"])
@pytest.mark.parametrize("by_id_first", [False, True])
def test_the_delivered_copy_is_the_same_message(on_each_backend, by_id_first, raw):
    deliver(raw)
    lessons = [
        lambda: on_each_backend.learn(ADDED + raw, "ham"),
        lambda: cli("learn", "--ham", "--id", rows()[0]["id"]),
    ]
    for lesson in lessons[:: -1 if by_id_first else 1]:
        lesson()
        assert (counts(), rows()[0]["label"]) == ((201, 200), "ham")
    assert cli("log").splitlines()[0].endswith(": 1 new")
    assert on_each_backend.forget(ADDED + raw).forgotten == 1


def test_copies_are_one_message_without_the_history_and_through_undo(trained):
    assert trained.learn([SPAM, ADDED + SPAM], "spam").known == 1
    assert trained.learn(b"X-Original-To: a\n" + SPAM, "ham").relabelled == 1
    trained.forget(ADDED + SPAM)
    trained.undo()
    assert (trained.learn(ADDED + SPAM, "ham").known, counts(), trained.check()) == (1, (201, 200), [])


def test_messages_that_differ_are_not_one(trained):
    others = [SPAM + b"more", SPAM.replace(b"Subject:", b"Subject: Re:"), SPAM.replace(b"ID: <", b"ID: <2")]
    assert trained.learn([SPAM, *others], "spam").new == 4


def test_a_folder_does_not_override_a_lesson_by_id(trained, db):
    deliver(SPAM)
    cli("learn", "--spam", "--id", SPAM_ID)
    teach(engine_on(db), "ham", [ADDED + SPAM], "inferred")
    assert counts() == (200, 201)


def test_a_copy_that_an_older_release_taught_is_known_by_its_link_in_the_history(trained, db):
    deliver(SPAM)
    trained.learn(ADDED + SPAM, "spam")
    entry = engine_on(db).ledger.labels([name := digest(ADDED + SPAM)])[name]
    old = {records.entry_key(name): records.dump_entry(entry._replace(alias="")), records.alias_key(entry.alias): None}
    put(engine_on(db).site, old)
    assert rows()[0]["label"] is None
    with closing(sqlite3.connect(f"{db}.history")) as history, history:
        history.execute("UPDATE rows SET link = ?", [f" {name}"])
    assert rows()[0]["label"] == "spam"
    assert "1 relabelled" in cli("learn", "--ham", "--id", SPAM_ID)


def test_messages_that_share_a_message_id_are_listed(trained):
    deliver(SPAM, ADDED + SPAM)
    cli("explain", "--id", SPAM_ID)
    deliver(SPAM + b"more", user="ann")
    refusal = cli("learn", "--ham", "--id", SPAM_ID, code=1)
    assert [row["id"] in refusal for row in rows()] == [True, True, False]
    assert "1 new" in cli("learn", "--ham", "--id", SPAM_ID, "--user", "ann")


def test_mail_that_delivery_judged_gets_no_second_row_from_sync(on_each_backend, tree):
    ham, passed = mail("ham", 900), run("filter", "--cost-ratio", "1e300", stdin=SPAM).stdout
    tree.deliver("INBOX", ADDED + passed, ADDED + run("filter", stdin=ham).stdout)
    before = rows()
    assert tree.sync(move=True).done == {"file": 1}
    assert [row["verdict"] for row in before] == ["ham", "unsure"]
    assert [(row["id"], row["verdict"]) for row in rows()] == [(before[0]["id"], "ham"), (before[1]["id"], "spam")]
