import json
import os
import signal
import time

import pytest

from spamfilter.setup.autostart import Systemd
from spamfilter.store import records
from tests.helpers.daemon import request, serving
from tests.helpers.stores import cli, engine_on, put
from tests.helpers.support import mail, run

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)


def troubles(code):
    findings = [json.loads(line) for line in cli("doctor", "--format", "jsonl", code=code).splitlines()]
    assert all(finding["remedy"] for finding in findings if finding["level"] != "ok")
    return {finding["topic"]: finding["text"] for finding in findings if finding["level"] != "ok"}


@pytest.fixture
def working(trained):
    run("filter", stdin=HAM)
    assert cli("doctor").startswith("All is well.")


def test_a_store_that_is_empty_unused_or_damaged(db, request):
    assert "no ham or spam" in troubles(2)["store"]
    assert not db.exists()
    request.getfixturevalue("trained")
    assert list(troubles(1)) == ["verdicts"]
    put(engine_on(db).site, {records.HISTOGRAM: b""})
    assert "damaged" in troubles(2)["store"]


def test_bad_settings_are_a_finding(home):
    (home / "config.toml").write_text("cost_ratio = ")
    assert list(troubles(2)) == ["settings"]


def test_verdicts_and_lessons_that_have_stopped(working, monkeypatch):
    later = time.time() + 40 * 86_400
    monkeypatch.setattr("time.time", lambda: later)
    assert list(troubles(1)) == ["verdicts", "lessons"]


def test_a_recipe_that_uses_another_store(working, home, db):
    (home / ".procmailrc").write_text(":0fw\n| spamfilter filter\n")
    assert ".local/share/spamfilter/store.db, and not" in troubles(2)["delivery"]
    (home / ".procmailrc").write_text(f":0fw\n| spamfilter filter --db $HOME/{db.name}\n")
    assert troubles(0) == {}


def test_an_account_and_its_service(working, tree, db):
    cli("setup", tree.root, "--yes", "--no-service")
    tree.deliver("INBOX", run("filter", "--db", db.with_name("other.db"), stdin=SPAM).stdout)
    assert "this store's history does not have it" in troubles(1)["account maildir"]
    tree.deliver("INBOX", run("filter", stdin=mail("ham", 901)).stdout)
    assert troubles(0) == {}
    Systemd().install()
    for lock in db.parent.glob("store.db.sync-*"):
        os.utime(lock, (1, 1))
    found = troubles(2)
    assert ("is not running" in found["service"], "days ago" in found["account maildir"]) == (True, True)
    tree.root.rename(tree.root.with_name("moved"))
    assert "no such folder" in troubles(2)["account maildir"]


def test_a_daemon_that_answers_hangs_or_has_gone(trained, monkeypatch):
    monkeypatch.setattr("spamfilter.actions.doctor_server.ANSWER_SECONDS", 2)
    with serving() as daemon:
        daemon.send(request("CHECK", SPAM))
        assert "milter answers on" in cli("doctor")
        for pid in daemon.children():
            os.kill(pid, signal.SIGSTOP)
        try:
            assert "does not answer" in troubles(2)["daemon"]
        finally:
            for pid in daemon.children():
                os.kill(pid, signal.SIGCONT)
    assert "is not running" in troubles(2)["daemon"]
