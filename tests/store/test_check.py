"""`check` notices each kind of damage."""

import json

import pytest

from spamfilter.engine import digest
from spamfilter.errors import StoreError
from spamfilter.store import open_store, records
from tests.store.helpers import cli, content, counts_of, engine_on, forget, put, train
from tests.support import mail, mails


def record(prefix, alter):
    def spoil(store):
        (key,) = store.keys(prefix, 1)
        put(store, {key: alter(store.get([key])[0])})

    return spoil


def count(alter):
    return lambda store: put(store, counts=alter(*next(iter(counts_of(store).items()))))


def state(**fields):
    return record("state", lambda data: json.dumps(json.loads(data) | fields).encode())


DAMAGE = {
    "count raised": (count(lambda key, held: {key: held + 1}), "the counts differ"),
    "count lost": (count(lambda key, held: {key: 0}), "the counts differ"),
    "count invented": (count(lambda key, held: {12345: 1}), "the counts differ"),
    "entry lost": (record("entry/", lambda data: None), "ledger record"),
    "entry garbled": (record("entry/", lambda data: data[:-3]), "cannot be read"),
    "entry relabelled": (record(f"entry/{digest(mail('ham', 0))}", lambda d: d.replace(b'"ham"', b'"spam"')), "ledger"),
    "vector lost": (record("vector/", lambda data: None), "ledger record"),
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
    "run garbled": (record("run/", lambda data: b"[]"), "cannot be read"),
    "step garbled": (record("step/", lambda data: b"{"), "cannot be read"),
}


@pytest.mark.parametrize("user", ["", "ann"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_noticed_and_the_advice_mends_it(db, tmp_path, kind, user):
    spoil, complaint = DAMAGE[kind]
    shelf = train(db, 3, user).ledger.store
    cli("backup", tmp_path / "saved")
    spoil(shelf)
    said = cli("check", code=1)
    assert str(db) in said
    assert complaint in said
    assert "`spamfilter restore --force BACKUP`" in said
    cli("restore", "--force", tmp_path / "saved")
    assert "Sound: the counts equal the sum of 6 messages" in cli("check")


def test_a_count_is_never_clamped_at_zero(db):
    store = train(db, 3).site
    put(store, counts=dict.fromkeys(counts_of(store), 0))
    before = content(store)
    with pytest.raises(StoreError, match="damaged"):
        forget(engine_on(db), mails("ham", 1))
    assert content(store) == before


def test_an_empty_store_is_sound(db):
    assert "Nothing has been learned" in cli("check")
    put(open_store(str(db)), {records.note_key("a"): b""})
    assert "Nothing has been learned" in cli("check")
