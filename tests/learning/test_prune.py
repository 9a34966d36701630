import time

import pytest

from spamfilter.errors import StoreError
from spamfilter.learning import prune
from tests.helpers.stores import cli, content, engine_on, model, teach, train, undo
from tests.helpers.support import mails


def taught_days_ago(db, monkeypatch, days, first):
    then = time.time_ns() - days * 86400 * 10**9
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: then)
        for label in ("ham", "spam"):
            teach(engine_on(db), label, mails(label, 2, first))


def test_keep_leaves_the_model_of_the_last_learned_in_a_smaller_file(db, monkeypatch):
    monkeypatch.setattr("spamfilter.learning.run.FEW", 0)
    store, size = train(db, 100).site, db.stat().st_size
    assert "Retired 90 ham, 90 spam." in cli("prune", "--keep", 10)
    fresh = engine_on(":memory:")
    for label in ("ham", "spam"):
        teach(fresh, label, mails(label, 10, first=90))
    assert model(store) == model(fresh.site)
    assert db.stat().st_size < size / 3
    cli("check")


@pytest.mark.parametrize(
    ("options", "retired"),
    [
        (["--older-than", "1y"], 2),
        (["--older-than", "2M"], 4),
        (["--older-than", "15 weeks"], 2),
        (["--older-than", "99"], 4),
        (["--older-than", "1y", "--keep", 3], 3),
        (["--older-than", "30d", "--keep", 5], 4),
        (["--older-than", "9999y"], 0),
    ],
)
def test_older_than_goes_by_when_a_message_was_learned(db, monkeypatch, options, retired):
    for first, days in enumerate((400, 100, 1)):
        taught_days_ago(db, monkeypatch, days, 2 * first)
    cli("prune", *options)
    assert engine_on(db).ledger.state().totals[:2] == (6 - retired,) * 2


def test_a_dry_run_bad_options_and_emptying_a_class_change_nothing(db):
    before = content(store := train(db, 3).site)
    assert "Would retire 1 ham, 1 spam." in cli("prune", "--keep", 2, "--dry-run")
    assert "--force" in cli("prune", "--older-than", 0, code=1)
    for options in ([], ["--keep", 0], ["--older-than", "soon"], ["--older-than", "-1d"]):
        cli("prune", *options, code=2)
    assert "Retired nothing" in cli("prune", "--keep", 3)
    assert content(store) == before
    assert "Retired 3 ham, 3 spam" in cli("prune", "--older-than", 0, "--force")


def test_undo_stops_at_a_prune(db):
    engine = train(db, 3)
    cli("prune", "--keep", 2)
    teach(engine, "ham", mails("ham", 1, first=9))
    cli("undo")
    assert "cannot be undone" in cli("undo", code=1)
    assert engine.ledger.state().totals[:2] == (2, 2)
    assert engine.site.keys("step/", 9) == []


def test_a_run_made_during_a_prune_can_be_undone(monkeypatch):
    engine, expire = train(":memory:", 3), prune.expire
    monkeypatch.setattr(prune, "expire", lambda *args: (teach(engine, "ham", mails("ham", 1, 9)), expire(*args)))
    prune.prune(engine.ledger, prune.surplus(engine.ledger, 2, None)["spam"])
    undo(engine)
    assert engine.ledger.state().totals[:2] == (3, 2)


def test_a_message_corrected_during_a_prune_is_kept(monkeypatch):
    engine, expire = train(":memory:", 3), prune.expire
    monkeypatch.setattr(prune, "expire", lambda *args: (teach(engine, "ham", mails("spam", 1)), expire(*args)))
    prune.prune(engine.ledger, prune.surplus(engine.ledger, 1, None)["spam"])
    assert engine.ledger.state().totals[:2] == (4, 1)


def test_pruning_no_store_makes_none(db):
    assert "Retired nothing" in cli("prune", "--keep", 1)
    assert not db.exists()


def test_a_prune_that_fails_says_how_far_it_came(db, monkeypatch):
    def no_room(_):
        raise StoreError("the disk is full")

    train(db, 10)
    monkeypatch.setattr("spamfilter.store.sqlite.store.SqliteStore.compact", no_room)
    assert "retired 16 of 16 messages, but could not finish" in cli("prune", "--keep", 2, code=1)
    assert "sum of 4 messages" in cli("check")
