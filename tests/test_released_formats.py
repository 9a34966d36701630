"""What each release stored must open, whole, for ever. Never regenerate a folder in fixtures/: add one."""

import json
import shutil
from pathlib import Path

import pytest

from spamfilter import Filter, read_mail
from spamfilter.accounts.holding import held_lessons
from spamfilter.accounts.mover import Move
from spamfilter.accounts.saved import saved_accounts
from spamfilter.accounts.state import SyncState
from spamfilter.engine import Engine
from spamfilter.features.extract import extract
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.settings import load_settings
from spamfilter.store import records
from spamfilter.store.transaction import put_notes
from tests.helpers.redis import RedisServer
from tests.helpers.stores import engine_on, put
from tests.helpers.support import json_lines, mail, run, sent_by

pytestmark = pytest.mark.slow

TESTS = Path(__file__).parent
RELEASES = sorted((TESTS / "fixtures").glob("format-*"))
READER_1 = json.loads((TESTS / "fixtures/reader-1.json").read_text("utf-8"))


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
        released, assess = expected(release)[model], Engine(load_settings(model=model)).model.assess
        vectors = [Vector.from_bytes(bytes.fromhex(each)) for each in READER_1["probe vectors"]]
        assert [assess(vector).log_odds for vector in vectors] == pytest.approx(released, abs=1e-5)
        # Today's reader makes slightly different vectors of the same mail.
        scores = [row["log_odds"] for row in json_lines("score", release / "probe.mbox", "--model", model)]
        assert scores == pytest.approx(released, rel=0.1)
    assert Filter(user="reader").status().ham == 1
    assert status.doubted == expected(release).get("doubted", 0)
    run("undo")
    assert (Filter().status().spam, Filter().check()) == (status.spam + 1, [])
    assert Filter().learn(read_mail(release / "learned-spam.mbox"), "spam").known == status.spam


@pytest.mark.parametrize("kept_as", ["store.db", "dump.rdb"])
def test_rules_correspondents_the_history_and_accounts_open_whole(kept_as, db, redis_from):
    release = TESTS / "fixtures/format-4"
    for name in ("store.db", "store.db.history", "config.toml"):
        shutil.copy(release / name, db.parent)
    if kept_as == "dump.rdb":
        redis_from(release / kept_as)
    senders = "a@shop.example", "ads@shop.example", "pal@else.example"
    rules = [Filter(cost_ratio=1).score(sent_by(mail("spam", 900), sender)).rule for sender in senders]
    assert rules == ["allow @shop.example", "block ads@shop.example", "correspondent"]
    rows = json_lines("history")
    assert [(row["user"], row["log_odds"] > 0) for row in rows] == [("reader", True), ("reader", False)]
    assert b"Its strongest words" in run("explain", "--id", rows[0]["id"]).stdout
    assert b"1 new" in run("learn", "--spam", "--id", rows[0]["id"]).stdout
    assert saved_accounts()["home"].junk == ["Held"]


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


def test_a_token_has_the_id_that_the_first_reader_gave_it():
    relayed = b"Received: from mx.example.org ([192.0.2.7]) id 4AB12C9\nAuthentication-Results: mx; spf=pass\n"
    messages = [relayed + b"User-Agent: Mutt\n\nWIN $500 at https://www.example.co.uk/now!!!"]
    messages += read_mail(*(TESTS / "mail/cases").glob("*.eml"))
    spellings = {key: token for raw in messages for key, token in extract(raw, spelled=True).spellings.items()}
    ids = {f"{FIELD_NAMES[key & FIELD_MASK]} {token}": f"{key:016x}" for key, token in spellings.items()}
    kept = ids.keys() & READER_1["ids"].keys()
    assert {name: ids[name] for name in kept} == {name: READER_1["ids"][name] for name in kept}
    assert {name.split()[0] for name in kept} == set(FIELD_NAMES) - {"markup"}
    assert len(kept) > 0.8 * len(READER_1["ids"])


def test_a_fit_with_languages_opens_and_scores_as_it_did():
    release = TESTS / "fixtures/languages-1"
    run("restore", release / "backup")
    run("check")
    engine = Engine(load_settings())
    assert [[each.name, each.ham, each.spam] for each in engine.ledger.state().fit.languages] == expected(release)[
        "mail"
    ]
    vectors = [Vector.from_bytes(bytes.fromhex(each)) for each in expected(release)["probe vectors"]]
    assert [engine.model.assess(each).log_odds for each in vectors] == pytest.approx(expected(release)["fieldwise"])


def test_aliases_and_the_moves_of_a_run_open(db):
    run("restore", TESTS / "fixtures/aliases-1/backup")
    run("check")
    engine, raw = Engine(load_settings()), (TESTS / "fixtures/aliases-1/rescued.eml").read_bytes()
    (entry,) = engine.learned([copy := engine.identify(b"Delivered-To: another@example.org\n" + raw)])
    (stored,) = engine.ledger.moves(engine.ledger.runs()[0]).values()
    move = Move.from_bytes(stored)
    assert (entry.label, move.alias, move.to_junk, move.target, move.placement.side) == (
        "ham",
        copy.alias,
        True,
        ".Junk",
        "junk",
    )
    assert SyncState(engine, move.account).messages[move.digest].alias == copy.alias


def test_the_notes_of_a_renamed_folder_and_of_held_lessons_open(db):
    engine, notes = Engine(load_settings()), json.loads((TESTS / "fixtures/sync-notes-1.json").read_text())
    put_notes(engine.ledger, {name: note.encode() for name, note in notes.items()})
    state = SyncState(engine, "/home/ann/Mail")
    assert (len(state.messages), state.identities.former_names) == (7, [".Junk"])
    assert [(held.account, held.ham, held.spam) for held in held_lessons(engine)] == [("/home/ann/Mail", 5, 0)]


def test_the_notes_of_unsure_mail_and_of_gmail_open(db):
    engine, notes = Engine(load_settings()), json.loads((TESTS / "fixtures/sync-notes-2.json").read_text())
    put_notes(engine.ledger, {name: note.encode() for name, note in notes.items()})
    state = SyncState(engine, "imaps://ann@imap.example.org")
    (tracked,) = state.messages.values()
    assert (tracked.placement.side, tracked.placement.undecided, tracked.server_id) == ("unsure", True, 1234)
    assert (state.folders["Unsure"].role, state.folders["INBOX"].wanted(["7:3", "7:4"]), state.looked) == (
        "unsure",
        ["7:4"],
        5,
    )
