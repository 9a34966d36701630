"""`log` and `undo`."""

import json

import pytest

from spamfilter.engine import digest
from spamfilter.learning import history
from spamfilter.learning.history import undo
from spamfilter.store.audit import audit
from tests.store.helpers import cli, engine_on, forget, model, teach, train
from tests.support import mail, mails, write_mbox


def logged(*args):
    return [json.loads(line) for line in cli("log", "--format", "jsonl", *args).splitlines()]


def test_undo_takes_back_a_folder_taught_with_the_wrong_flag(db, tmp_path):
    before = model(store := train(db, 5).site)
    cli("learn", "--spam", write_mbox(tmp_path / "inbox", mails("ham", 8)))
    assert "inbox: 3 new, 5 relabelled" in cli("undo")
    assert model(store) == before
    assert cli("log").splitlines()[0].endswith("3 new, 5 relabelled (undone)")
    cli("undo")
    cli("undo")
    assert "nothing to undo" in cli("undo", code=1)
    assert model(store) == model(engine_on(":memory:").site)


def test_undo_restores_the_vector_that_a_relabelling_replaced():
    raw, engine = "Subject: a\n\n发票优惠\n".encode("gb18030"), train(":memory:", 2)
    teach(engine, "ham", [raw])
    before = model(engine.site)
    teach(engine_on(engine.site, default_charset="gb18030"), "spam", [raw])
    undo(engine.ledger)
    assert model(engine.site) == before


def test_undo_spares_what_an_overlapping_run_changed_later():
    engine = engine_on(":memory:")
    with engine.learning("long") as long:
        long.teach(engine.entry(mail("ham", 0), "ham"))
        long.flush()
        teach(engine, "spam", mails("spam", 2))
        long.teach(engine.entry(mail("spam", 0), "ham"))
    assert undo(engine.ledger).description == "learn --spam"
    assert {entry.digest for entry in engine.ledger.all_entries()} == {digest(mail("ham", 0)), digest(mail("spam", 0))}
    assert audit(engine.ledger) == []


def test_an_interrupted_undo_is_finished_by_the_next(monkeypatch):
    before = model((engine := train(":memory:", 3)).site)
    teach(engine, "spam", mails("ham", 7))
    monkeypatch.setattr(history, "_LOT", 2)
    commit = history.transact

    def commit_and_stop(*args):
        commit(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(history, "transact", commit_and_stop)
        undo(engine.ledger)
    assert audit(engine.ledger) == []
    assert engine.ledger.state().totals.spam == 8
    undo(engine.ledger)
    assert model(engine.site) == before


def test_only_the_last_runs_are_remembered(monkeypatch):
    monkeypatch.setattr(history, "RUNS_KEPT", 3)
    engine = engine_on(":memory:")
    for count in range(1, 7):
        teach(engine, "ham", mails("ham", count, first=10 * count))
    assert [run.new for run in engine.ledger.runs()] == [6, 5, 4]
    assert len(engine.site.keys("step/", 99)) == 15


def test_the_log_shows_runs_and_their_messages_newest_first(db):
    assert "nothing has been learned" in cli("log")
    engine = train(db, 5)
    teach(engine, "spam", mails("ham", 1))
    forget(engine, mails("spam", 1))
    runs = logged()
    assert [[(step["before"], step["after"]) for step in run["messages"]] for run in runs] == [
        [("spam", None)],
        [("ham", "spam")],
        [(None, "spam")] * 3,
        [(None, "ham")] * 3,
    ]
    assert runs[0]["messages"][0]["subject"].encode() in mail("spam", 0)
    assert [run["messages"] for run in logged("-n", 2, "--messages", 0)] == [[], []]
    assert len(logged("--messages", 10**30)[-1]["messages"]) == 5
    assert "ham -> spam" in cli("log")


def test_mail_text_cannot_steer_the_log(db):
    teach(engine_on(db), "ham", [b"From: \x1b]0;x\x07\nSubject: =?utf-8?q?one=0Atwo=1B[2J=E2=80=AE?=\n\nhello\n"])
    lines = cli("log").splitlines()
    assert len(lines) == 2
    assert all(map(str.isprintable, lines))
    assert "two" in lines[1]


def test_confirming_what_a_folder_implied_is_a_run_of_its_own(db):
    engine, raw = engine_on(db), mail("spam", 0)
    teach(engine, "spam", [raw], basis="inferred")
    teach(engine, "spam", [raw])
    assert "confirmed" in cli("undo")
    assert engine.ledger.labels([digest(raw)])[digest(raw)].basis == "inferred"
    undo(engine.ledger)
    assert engine.ledger.labels([digest(raw)]) == {}
    assert audit(engine.ledger) == []
