"""`check` notices each kind of damage."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from spamfilter import scoring
from spamfilter.actions.maintain import repair
from spamfilter.engine import digest
from spamfilter.errors import StoreError
from spamfilter.store import open_store, records
from tests.helpers.stores import audit, cli, content, counts_of, engine_on, forget, model, put, teach, train
from tests.helpers.support import command, eventually, mail, mails


def record(prefix, alter):
    def spoil(store):
        (key,) = store.keys(prefix, 1)
        put(store, {key: alter(store.get([key])[0])})

    return spoil


def count(alter):
    return lambda store: put(store, counts=alter(*next(iter(counts_of(store).items()))))


def state(**fields):
    return record("state", lambda data: json.dumps(json.loads(data) | fields).encode())


def lose_a_message(store):
    name = digest(mail("ham", 0))
    put(store, {records.entry_key(name): None, records.vector_key("ham", name): None})


DAMAGE = {
    "count raised": (count(lambda key, held: {key: held + 1}), "the counts differ"),
    "count lost": (count(lambda key, held: {key: 0}), "the counts differ"),
    "count invented": (count(lambda key, held: {12345: 1}), "the counts differ"),
    "entry lost": (record("entry/", lambda data: None), "ledger record"),
    "entry garbled": (record("entry/", lambda data: data[:-3]), "cannot be read"),
    "entry relabelled": (record(f"entry/{digest(mail('ham', 0))}", lambda d: d.replace(b'"ham"', b'"spam"')), "ledger"),
    "vector lost": (record("vector/", lambda data: None), "ledger record"),
    "message lost": (lose_a_message, "lost 1 message"),
    "vector cut": (record("vector/", lambda data: data[:-1]), "cut short"),
    "vector altered": (record("vector/", lambda data: b"\0" * 7 + data[7:]), "the counts differ"),
    "age lost": (record("age/", lambda data: None), "ledger record"),
    "age altered": (record("age/", lambda data: data[::-1]), "ledger record"),
    "histogram lost": (record("histogram", lambda data: None), "histogram"),
    "state lost": (record("state", lambda data: None), "the totals differ"),
    "state garbled": (record("state", lambda data: b"\xff"), "cannot be read"),
    "totals altered": (state(totals={"ham": 1}), "the totals differ"),
    "totals mistyped": (state(totals={"ham": "many"}), "cannot be read"),
    "weight not a number": (state(weights={"prior": float("nan")}), "weight"),
    "weight altered": (record("state", lambda data: data.replace(b'"body":0.', b'"body":8.')), "weight"),
    "weight lost": (record("state", lambda data: re.sub(rb'"body":[^,]+,', b"", data)), "weight"),
    "doubt invented": (state(doubted_spam=["0" * 32]), "doubts"),
    "readers altered": (state(read_by=[[1, 99]]), "the totals differ"),
    "run garbled": (record("run/", lambda data: b"[]"), "cannot be read"),
    "step garbled": (record("step/", lambda data: b"{"), "cannot be read"),
}
REPAIRABLE = {kind for kind in DAMAGE if not kind.startswith(("entry", "vector", "message"))} | {"vector altered"}


@pytest.mark.parametrize("user", ["", "ann"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_noticed_and_the_advice_mends_it(db, tmp_path, kind, user):
    spoil, complaint = DAMAGE[kind]
    namespace = train(db, 3, user).ledger.store
    cli("backup", tmp_path / "saved")
    before = model(namespace)
    spoil(namespace)
    said = cli("check", code=1)
    assert str(db) in said
    assert complaint in said
    if kind in REPAIRABLE:
        assert "`spamfilter check --repair`" in said
        assert complaint in cli("check", "--repair")
    else:
        assert "`spamfilter restore --force BACKUP`" in said
        hurt = content(namespace)
        cli("check", "--repair", code=1)
        assert content(namespace) == hurt
        cli("restore", "--force", tmp_path / "saved")
    assert "Sound: the counts equal the sum of 6 messages" in cli("check")
    assert (model(namespace) == before) == (kind != "vector altered")  # which looks like wrong counts


@pytest.mark.parametrize("most_counts", [100, 10**6])
def test_counts_are_checked_and_repaired_in_parts(store, monkeypatch, most_counts):
    monkeypatch.setattr("spamfilter.store.audit.MOST_COUNTS", most_counts)
    teach(engine := train(store, 4), "unlabelled", mails("ham", 2, first=9))
    assert audit(engine.ledger) == []
    before, held = model(store), counts_of(store)
    put(store, counts=dict.fromkeys(list(held)[::3], 0) | {0: 1, 2**64 - 1: 1, max(held): 9})
    assert audit(engine.ledger) == ["the counts differ from the sum of the ledger"]
    repair(engine, "")
    assert model(store) == before


@pytest.mark.parametrize("kind", ["weight altered", "weight lost"])
def test_with_damaged_weights_it_still_scores_and_any_lesson_mends_them(db, kind):
    before = model((engine := train(db)).site)
    DAMAGE[kind][0](engine.site)
    assert scoring.score(engine, mail("ham", 99)).log_odds < 0 < scoring.score(engine, mail("spam", 99)).log_odds
    teach(engine, "ham", mails("ham", 1))
    assert (model(engine.site), audit(engine.ledger)) == (before, [])


@pytest.mark.parametrize("args", [["check"], ["backup", "saved"]], ids=["check", "backup"])
def test_a_terminated_command_leaves_no_file_behind(db, tmp_path, args):
    train(db).close()
    (folder := tmp_path / "scratch").mkdir()
    with closing(sqlite3.connect(db)) as holder:
        holder.execute("BEGIN EXCLUSIVE")  # keeps the command waiting, with its copy begun
        process = subprocess.Popen(command(*args), cwd=folder, env=os.environ | {"TMPDIR": str(folder)})
        eventually(lambda: list(folder.glob("*/*")))
        process.terminate()
    assert process.wait(60) == 143
    assert list(folder.iterdir()) == []


def test_a_count_is_never_clamped_at_zero(db):
    store = train(db, 3).site
    put(store, counts=dict.fromkeys(counts_of(store), 0))
    before = content(store)
    with pytest.raises(StoreError, match=r"damaged.*--repair"):
        forget(engine_on(db), mails("ham", 1))
    assert content(store) == before


def test_an_empty_store_is_sound(db):
    assert "Nothing has been learned" in cli("check")
    put(open_store(str(db)), {records.note_key("a"): b""})
    assert "Nothing has been learned" in cli("check")
