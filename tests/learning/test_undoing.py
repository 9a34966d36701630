"""`log`, `undo` and `redo`."""

import json
import os
import pty
import subprocess

import pytest

from spamfilter.engine import digest
from spamfilter.learning import undoing
from spamfilter.learning.run import Learning
from spamfilter.learning.undoing import to_undo
from tests.helpers.stores import audit, cli, engine_on, forget, model, redo, teach, train, undo
from tests.helpers.support import command, mail, mails, write_mbox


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
    undo(engine)
    assert model(engine.site) == before


def test_undo_spares_what_an_overlapping_run_changed_later():
    engine = engine_on(":memory:")
    with Learning(engine, "long") as long:
        long.teach(engine.entry(mail("ham", 0), "ham"))
        long.flush()
        teach(engine, "spam", mails("spam", 2))
        long.teach(engine.entry(mail("spam", 0), "ham"))
    assert to_undo(engine.ledger).description == "learn --spam"
    undo(engine)
    assert {entry.digest for entry in engine.ledger.all_entries()} == {digest(mail("ham", 0)), digest(mail("spam", 0))}
    assert audit(engine.ledger) == []


def test_an_interrupted_undo_is_finished_by_the_next(monkeypatch):
    before = model((engine := train(":memory:", 3)).site)
    teach(engine, "spam", mails("ham", 7))
    monkeypatch.setattr(undoing, "BATCH", 2)
    commit = undoing.transact

    def commit_and_stop(*args):
        commit(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(undoing, "transact", commit_and_stop)
        undo(engine)
    assert audit(engine.ledger) == []
    assert engine.ledger.state().totals.spam == 8
    undo(engine)
    assert model(engine.site) == before


def test_only_the_last_runs_are_remembered(monkeypatch):
    monkeypatch.setattr("spamfilter.learning.prune.RUNS_KEPT", 3)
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
    undo(engine)
    assert engine.ledger.labels([digest(raw)]) == {}
    assert audit(engine.ledger) == []


@pytest.mark.parametrize("lesson_between", [False, True])
def test_after_an_interrupted_refit_undoing_again_takes_back_nothing_more(monkeypatch, lesson_between):
    def interrupt(_):
        raise KeyboardInterrupt

    teach(engine := train(":memory:", 3), "spam", mails("spam", 1, first=9))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(undoing, "refit", interrupt)
        undo(engine)
    teach(engine, "ham", mails("ham", lesson_between, first=9))
    undo(engine)
    assert engine.known()[:2] == (3 + lesson_between, 3)
    assert engine.ledger.state().fitted


def test_redo_brings_runs_back_in_order(db):
    store, models = train(db, 3).site, []
    forget(engine_on(db), mails("spam", 1))
    assert "nothing to redo" in cli("redo", code=1)
    for _ in range(3):
        models.append(model(store))
        assert "spamfilter redo" in cli("undo")
    assert "Would redo" in cli("redo", "--dry-run")
    for expected in reversed(models):
        cli("redo")
        assert model(store) == expected
    assert "(undone)" not in cli("log")


def test_a_run_is_chosen_by_its_id_and_a_dry_run_changes_nothing(db):
    teach(engine := engine_on(db), "ham", mails("ham", 60))
    teach(engine, "ham", mails("ham", 1))  # which confirms it
    teach(engine, "spam", mails("spam", 2))
    first, before = logged()[-1]["id"], model(engine.site)
    assert first in cli("log")
    assert "60 new" in cli("undo", first.upper(), "--dry-run")
    assert model(engine.site) == before
    cli("undo", first)
    assert engine.known()[:2] == (1, 2)
    assert "no run 'nonsense'" in cli("undo", "nonsense", code=1)
    cli("redo", first)
    assert model(engine.site) == before
    cli("undo", last := logged()[0]["id"])
    assert "undone already" in cli("undo", last, code=1)


@pytest.mark.parametrize(("answer", "flags", "left"), [(b"n\n", [], 60), (b"y\n", [], 0), (b"", ["--yes"], 0)])
def test_on_a_terminal_a_large_undo_asks_first(db, answer, flags, left):
    teach(engine := engine_on(db), "ham", mails("ham", 60))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(command("undo", *flags), stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert (b"60 messages?" in done.stderr) == (not flags)
    assert engine.known().ham == left


def test_relabelling_most_of_a_class_warns_and_names_undo(db, tmp_path):
    train(db, 10)
    assert "undo" not in cli("learn", "--ham", write_mbox(tmp_path / "few", mails("spam", 2)))
    said = cli("learn", "--ham", write_mbox(tmp_path / "most", mails("spam", 9)))
    assert "7 messages had been learned with the opposite label" in said
    assert "`spamfilter undo`" in said


def test_what_is_spared_is_reported_and_can_be_reversed_later(db):
    teach(engine := engine_on(db), "spam", mails("spam", 3))
    teach(engine, "ham", mails("spam", 2))
    second, first = (run["id"] for run in logged())
    assert "left 2 messages alone" in cli("undo", first)
    cli("undo")
    cli("undo", first)
    assert engine.known()[:2] == (0, 0)
    assert "left 2 messages alone" in cli("redo", second)
    cli("redo", first)
    cli("redo", second)
    assert engine.known()[:2] == (2, 1)


def test_redo_spares_a_label_confirmed_since():
    teach(engine := engine_on(":memory:"), "spam", mails("spam", 60))
    teach(engine, "ham", mails("spam", 60))
    undo(engine)
    teach(engine, "spam", mails("spam", 1))
    assert (redo(engine).spared, engine.known()[:2]) == (1, (59, 1))


def test_undoing_more_than_keep_costs_no_other_run():
    engine = engine_on(":memory:", keep=10)
    for label in ("ham", "spam"):
        teach(engine, label, mails(label, 8))
    before = model(engine.site)
    for action in (undo, undo, redo, redo):
        action(engine)
    assert model(engine.site) == before


def test_a_run_that_is_wholly_spared_still_stands(db):
    cli("rules", "block", "a@example.org")
    cli("rules", "allow", "a@example.org")
    second, first = (run["id"] for run in logged())
    assert "Undid nothing of" in cli("undo", first)
    cli("undo", second)
    assert [(run["undone"], run["state"]) for run in logged()] == [(True, "undone"), (False, "")]
    assert cli("rules") == "block a@example.org\n"
    cli("redo")
    assert cli("rules") == "allow a@example.org\n"


def test_a_run_that_is_partly_spared_says_both_counts_and_undo_comes_back_to_it(db):
    teach(engine := engine_on(db), "ham", mails("ham", 1))
    teach(engine, "spam", mails("spam", 3))
    teach(engine, "ham", mails("spam", 1))
    said = cli("undo", logged()[1]["id"])
    assert ("Undid the changes to 2 messages in" in said, "left 1 message alone" in said) == (True, True)
    assert [run["state"] for run in logged()] == ["", "partly undone", ""]
    cli("undo")
    cli("undo")
    assert ([run["state"] for run in logged()], engine.known()[:2]) == (["undone", "undone", ""], (1, 0))
