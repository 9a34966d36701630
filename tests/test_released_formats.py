"""What each release stored must open, whole, for ever. Never regenerate a folder in fixtures/: add one."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from spamfilter import Filter, matrix, read_mail
from spamfilter.store import records
from tests.redis_servers import RedisServer
from tests.store.helpers import engine_on, put
from tests.support import json_lines, run

pytestmark = pytest.mark.slow

TESTS = Path(__file__).parent
RELEASES = sorted((TESTS / "fixtures").glob("format-*"))


def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.fixture
def redis_from(tmp_path, monkeypatch):
    server = None

    def start(dump):
        nonlocal server
        server = RedisServer(tmp_path / "redis", "--appendonly", "no")
        shutil.copy(dump, server.folder)
        server.start()
        monkeypatch.setenv("SPAMFILTER_DB", server.url)

    yield start
    if server:
        server.stop()


@pytest.mark.parametrize("kept_as", ["store.db", "backup", "dump.rdb"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_it_opens_whole(release, kept_as, db, redis_from):
    if kept_as == "backup":
        run("restore", release / kept_as)
    elif kept_as == "dump.rdb":
        redis_from(release / kept_as)
    else:
        shutil.copy(release / kept_as, db)
    run("check")
    status = Filter().status()

    assert [status.ham, status.spam, status.unlabelled, status.features] == expected(release)["counts"]
    for model in ("multinomial", "fieldwise"):
        scores = [row["log_odds"] for row in json_lines("score", release / "probe.mbox", "--model", model)]
        assert scores == pytest.approx(expected(release)[model], abs=1e-5)
    assert Filter(user="reader").status().ham == 1
    assert status.doubted == expected(release).get("doubted", 0)
    run("undo")
    assert (Filter().status().spam, Filter().check()) == (status.spam + 1, [])
    assert Filter().learn(read_mail(release / "learned-spam.mbox"), "spam").known == status.spam


@pytest.mark.parametrize("pruned", [False, True])
def test_the_first_lesson_refits_format_1_and_its_corrections_stay_beyond_doubt(db, pruned):
    shutil.copy(TESTS / "fixtures/format-1/store.db", db)
    ledger = engine_on(db).ledger
    for each in ledger.runs() if pruned else ():
        put(ledger.store, dict.fromkeys(ledger.store.keys(records.step_key(each.time), 99)))
        put(ledger.store, {records.run_key(each.time): records.dump_run(each._replace(undoable=False))})
    before = ledger.state().fit
    Filter().learn(next(read_mail(TESTS / "fixtures/format-1/learned-spam.mbox")), "spam")
    assert ledger.state().fit != before
    assert {entry.basis for entry in ledger.all_entries("ham")} == {"deliberate"}
    assert Filter().check() == []


def test_short_mail_is_read_as_it_was():
    """These pins are of the first reader. A later one keeps those of the cases that it reads alike."""
    for name, digest in expected(TESTS / "fixtures/format-1")["feature_ids"].items():
        ids = matrix(read_mail(TESTS / "mail/cases" / name))[1]
        assert hashlib.sha256(str(ids).encode()).hexdigest()[:16] == digest, name
