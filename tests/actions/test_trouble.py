"""An owner who reads no logs is told when an account needs them."""

import email
import email.policy
import json
import os
import subprocess
from contextlib import closing
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from spamfilter.accounts import trouble
from spamfilter.accounts.marks import NOTICE
from tests.helpers.dovecot import PASSWORD
from tests.helpers.proxy import HANG_UP, Proxy
from tests.helpers.stores import cli, counts
from tests.helpers.support import clock_ahead, command, eventually, mail, mails, run, sent_by
from tests.helpers.web import web

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def desktop(home, monkeypatch):
    """Stand in for the program that shows a notification, and return a function that lists what it was given."""
    (home / "bin").mkdir()
    (shown := home / "shown").touch()
    for name in ("notify-send", "osascript"):
        (home / "bin" / name).write_text(f'#!/bin/sh\necho "$@" >> "{shown}"\n')
        (home / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
    return lambda: shown.read_text().splitlines()


def troubles():
    return json.loads(cli("status", "--format", "json"))["troubles"]


def notices(box):
    return [raw for raw in box.messages("INBOX") if NOTICE.encode() in raw]


def text_of(raw):
    return " ".join(email.message_from_bytes(raw, policy=email.policy.default).get_content().split())


def test_every_report_leads_with_an_account_that_has_not_been_synced_for_a_day(tree, trained, db):
    tree.save()
    assert cli("status").startswith("Ready.")
    for lock in db.parent.glob("store.db.sync-*"):
        os.utime(lock, (os.path.getmtime(lock) - 90_000,) * 2)
    for said in (cli("status"), cli("stats"), text_of(run("history", "--digest").stdout)):
        assert said.removeprefix("Needs attention.\n").startswith(f"Account maildir: {tree.root} was last synced 1 day")
    with web() as link:
        assert b"last synced 1 day" in build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(link).read()
    assert "Needs attention" not in cli("status", "--db", db.with_name("other.db"))
    cli("sync")
    assert troubles() == []


def test_a_changed_password_shows_at_once_and_on_the_desktop_once_a_day(hosted, trained, desktop, monkeypatch):
    hosted.save()
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", "stale")
    hosted.deliver(hosted.junk, mail("spam", 900))
    assert "the login was refused" in cli("sync", code=1)
    assert ("login was refused" in troubles()[0]["text"], desktop()) == (True, [])
    for days, shown in ((0.01, 1), (0.5, 1), (1.1, 2)):
        with clock_ahead(monkeypatch, days):
            cli("sync", code=1)
        assert ["login was refused" in line for line in desktop()] == [True] * shown
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", PASSWORD)
    cli("sync")
    assert (troubles(), counts()) == ([], (200, 201))


def test_a_watcher_of_an_unsaved_account_leaves_word_too(hosted, trained):
    with subprocess.Popen(command("sync", *hosted.arguments, "--watch"), stdout=subprocess.PIPE) as watcher:
        try:
            watcher.stdout.readline()
            (hosted.server.root / "users" / hosted.user).write_text(f"{hosted.user}:{{PLAIN}}another\n")
            hosted.server.kick(hosted.user)
            eventually(lambda: "login was refused" in cli("status"))
        finally:
            watcher.terminate()


def test_a_mistyped_account_is_no_trouble(hosted, monkeypatch):
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", "wrong")
    cli("sync", *hosted.arguments, code=1)
    assert troubles() == []


def test_a_dropped_connection_is_told_only_after_a_day_and_loses_nothing(host, trained, desktop, monkeypatch):
    box = host("IMAP4rev1 ID UIDPLUS NAMESPACE")
    with closing(Proxy(box.server)) as proxy:
        box.arguments[0] = f"imaps://{box.user}@127.0.0.1:{proxy.port}"
        box.save().deliver("INBOX", spam := mail("spam", 900))
        proxy.reply = lambda line: HANG_UP if b"STORE" in line else None
        for days, shown in ((0, 0), (0.5, 0), (1.1, 1)):
            with clock_ahead(monkeypatch, days):
                cli("sync", code=1)
            assert len(desktop()) == shown
        proxy.reply = lambda _: None
        cli("sync")
    assert (box.messages("INBOX"), box.messages(box.junk), counts()) == ([], [spam], (200, 200))


def test_held_lessons_put_one_notice_in_the_inbox_which_is_never_learned(any_box, trained, monkeypatch):
    box = any_box
    box.deliver(box.junk, *(spam := mails("spam", 22, 900)))
    box.account().close()
    box.save().move_all(box.junk, spam, "INBOX")
    box.account().close()
    cli("sync"), cli("sync")
    (notice,) = notices(box)
    assert "22 messages moved out of Junk" in text_of(notice)
    box.flag("INBOX", notice, "S")
    box.sync(move=True), box.sync(move=True, after_days=5)
    box.move("INBOX", notice, box.junk)
    box.sync()
    run("learn", "--ham", stdin=notice, code=1)
    assert counts() == (200, 222)


def test_a_forged_notice_is_filed_like_any_spam(tree, trained):
    tree.deliver("INBOX", sent_by(mail("spam", 900), "a@else.example", "Received: by mx.example.org", f"{NOTICE}: yes"))
    assert tree.sync(move=True).done == {"file": 1}


@pytest.mark.parametrize("what", ["Junk", "store"])
def test_what_stops_a_reachable_account_is_told_in_its_inbox(tree, trained, db, desktop, monkeypatch, what):
    monkeypatch.setattr(trouble, "PATIENCE", 0)
    tree.save()
    trained.close()
    tree.delete("Junk") if what == "Junk" else db.write_bytes(b"nonsense" * 99)
    cli("sync", code=1), cli("sync", code=1)
    (notice,) = notices(tree)
    assert (what in text_of(notice), desktop()) == (True, [])


def test_a_failure_after_a_notice_is_told_too_and_other_runs_do_not_repeat_it(hosted, trained, desktop, monkeypatch):
    monkeypatch.setattr(trouble, "PATIENCE", 0)
    hosted.save()
    cli("setup", "127.0.0.1", "--unsure", "Maybe", "--yes", "--no-service")
    hosted.delete("Maybe")
    (
        cli("sync", code=1),
        cli("sync", "--no-move"),
        cli("sync", "127.0.0.1", "--junk", "Typo", code=1),
        cli("sync", code=1),
    )
    (notice,) = notices(hosted)
    assert ("--no-unsure" in text_of(notice), desktop()) == (True, [])
    assert "Maybe" not in text_of(run("history", "--digest", "--user", "bob").stdout)
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", "stale")
    cli("sync", code=1)
    assert len(desktop()) == 1


def test_a_healthy_account_with_little_spam_is_told_so_once(tree):
    tree.deliver("INBOX", *mails("ham", 30), read=True)
    tree.deliver("Junk", *mails("spam", 30))
    assert "cautious" in cli("sync", tree.root)
    tree.deliver("INBOX", mail("spam", 900))
    assert "cautious" not in cli("sync", tree.root, "--move") + cli("status") + cli("doctor")
