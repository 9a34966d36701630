import hashlib
import os
import stat
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from spamfilter import scoring
from spamfilter.errors import SpamfilterError
from spamfilter.learning.undoing import to_undo
from spamfilter.store import open_store, records
from spamfilter.store.backup import backup, restore
from spamfilter.store.ledger import Ledger
from spamfilter.store.transaction import put_notes
from tests.helpers.stores import audit, cli, content, engine_on, file_size_limit, forget, put, teach, train, undo
from tests.helpers.support import mail, mails, run, write_mbox

pytestmark = pytest.mark.slow


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved"


def framed(*frames):
    """Build a backup file as docs/reference/storage.md describes it."""
    data = hashed = b"spamfilter backup 1\n"
    for kind, payload in (*frames, (b"E", b"")):
        hashed += (frame := kind + len(payload).to_bytes(4, "little") + payload)
        data += frame + hashlib.sha256(hashed).digest()
    return data


def test_a_model_moves_to_each_backend_and_back_unchanged(store, tmp_path, saved):
    origin = train(tmp_path / "origin")
    train(origin.site, 2, "张三\udcff")
    put_notes(origin.ledger, {"sync/INBOX": b"\0\xff"})
    forget(origin, mails("ham", 2))
    assert backup(origin.site, str(saved)) == (42, 1)
    assert restore(store, str(saved)) == (42, 1)
    assert content(store) == content(origin.site)
    probes = mails("ham", 2, first=90) + mails("spam", 2, first=90)
    for settings in ({}, {"model": "bernoulli"}, {"model": "multinomial"}, {"user": "张三\udcff"}):
        scores = [scoring.score_batch(engine_on(where, **settings), probes) for where in (store, origin.site)]
        assert scores[0] == scores[1]
    backup(store, str(saved))
    restore(back := open_store(str(tmp_path / "back")), str(saved))
    assert content(back) == content(origin.site)
    assert to_undo(engine_on(store).ledger).forgotten == 2
    undo(engine_on(store))


def test_the_commands(db, tmp_path, saved):
    train(train(db, 3).site, 1, "ann")
    assert b"Saved 8 learned messages of the site and 1 user" in run("backup", saved, umask=0).stdout
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    teach(engine := engine_on(db), "spam", mails("spam", 5))
    assert "--force" in cli("restore", saved, code=1)
    assert engine.ledger.state().totals.spam == 5
    assert "Restored 8 learned messages" in cli("restore", saved, "--force")
    assert engine.ledger.state().totals.spam == 3
    run("restore", "/dev/stdin", "--db", tmp_path / "piped", stdin=saved.read_bytes())
    assert content(open_store(str(tmp_path / "piped"))) == content(engine.site)


def test_a_backup_cut_short_in_a_pipe_restores_nothing(db, saved):
    backup(train(":memory:", 3).site, str(saved))
    before = content(store := train(db, 1).site)
    assert b"cut short" in run("restore", "/dev/stdin", "--force", stdin=saved.read_bytes()[:-1], code=1).stderr
    assert content(store) == before


def test_every_cut_and_every_altered_byte_is_refused(saved):
    put(origin := open_store(":memory:"), {"note/a": b"value"}, {1: 2})
    put(store := open_store(":memory:"), {"note/kept": b""})
    backup(origin, str(saved))
    whole = saved.read_bytes()
    cuts = [whole[:size] for size in range(len(whole))]
    flips = [whole[:at] + bytes([whole[at] ^ 0x42]) + whole[at + 1 :] for at in range(len(whole))]
    for data in [*cuts, *flips, whole + b"\n"]:
        saved.write_bytes(data)
        with pytest.raises(SpamfilterError, match=f"^{saved} is (damaged|not a spamfilter backup)"):
            restore(store, str(saved), force=True)
    assert content(store) == {"": ({"note/kept": b""}, {})}


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"spamfilter backup 2\nanything", "newer spamfilter"),
        (framed((b"R", b'\5\0\0\0\x19\0\0\0state{"format":9,"scheme":"x"}')), "newer spamfilter"),
        (framed((b"R", b"\5\0\0\0\1\0\0\0state{")), "damaged"),
        (framed((b"R", b"\5\0\0\0\1\0\0\0sta")), "damaged"),
        (framed((b"C", bytes(24))), "damaged"),
        (framed((b"X", b"")), "damaged"),
        (mail("ham", 0), "not a spamfilter backup"),
        (None, "No such file"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_by_name_and_no_store_is_made(db, saved, data, complaint):
    if data:
        saved.write_bytes(data)
    said = cli("restore", saved, code=1)
    assert str(saved) in said
    assert complaint in said
    assert not db.exists()


def test_a_backup_overwrites_only_a_backup(db, tmp_path, saved):
    train(db, 1)
    (tmp_path / "link").symlink_to(db)
    os.link(db, tmp_path / "hard")
    box = write_mbox(tmp_path / "box", mails("ham", 1))
    before = db.read_bytes(), box.read_bytes()
    for target in (db, tmp_path / "link", f"{db}-journal"):
        assert "is the store itself" in cli("backup", target, code=1)
    for target in (box, tmp_path / "hard", tmp_path):
        assert "is not a backup" in cli("backup", target, code=1)
    assert "No such file" in cli("backup", tmp_path / "none" / "saved", code=1)
    assert (db.read_bytes(), box.read_bytes()) == before
    saved.touch()
    cli("backup", saved)
    cli("backup", saved)


def test_a_failed_backup_leaves_the_last_one(db, tmp_path, saved, server):
    train(db, 1)
    cli("backup", saved)
    train(server.url)
    before, listing = saved.read_bytes(), set(tmp_path.iterdir())
    assert "nothing to back up" in cli("backup", saved, "--db", tmp_path / "mistyped", code=1)
    assert b"TMPDIR" in run("backup", saved, "--db", server.url, code=1, preexec_fn=file_size_limit(9000)).stderr
    assert (saved.read_bytes(), set(tmp_path.iterdir())) == (before, listing)


def test_a_backup_that_stops_halfway_leaves_no_part_of_itself(tmp_path, saved, monkeypatch):
    backup(store := train(":memory:", 1).site, str(saved))
    before, listing = saved.read_bytes(), set(tmp_path.iterdir())
    monkeypatch.setattr("spamfilter.store.backup.MAX_FRAME", 10)
    with pytest.raises(SpamfilterError, match="too large"):
        backup(store, str(saved))
    assert (saved.read_bytes(), set(tmp_path.iterdir())) == (before, listing)


def test_a_restore_onto_a_full_disk_changes_nothing(db, saved):
    backup(train(":memory:", 100).site, str(saved))
    before = content(store := train(db, 1).site)
    assert b"full" in run("restore", saved, "--force", code=1, preexec_fn=file_size_limit(db.stat().st_size)).stderr
    assert content(store) == before


def test_a_damaged_file_is_moved_aside_as_the_message_says(db, tmp_path, saved):
    before = content((engine := train(db)).site)
    cli("backup", saved)
    os.truncate(db, 9000)
    assert "Move it aside and run `spamfilter restore BACKUP`" in cli("restore", saved, "--force", code=1)
    db.rename(tmp_path / "damaged")
    cli("restore", saved)
    assert content(engine.site) == before


@pytest.mark.parametrize("location", ["sqlite", "redis", "cluster"], indirect=True)
def test_backups_taken_during_learning_are_sound(store, location, saved):
    def learn():
        engine = engine_on(location)
        for raw in mails("spam", 15, first=3):
            teach(engine, "spam", [raw])

    train(store, 3)
    with ThreadPoolExecutor() as pool:
        learner, finished = pool.submit(learn), False
        while not finished:
            finished = learner.done()
            backup(store, str(saved))
            restore(copy := open_store(":memory:"), str(saved))
            assert audit(Ledger(copy)) == []
        learner.result()
    assert Ledger(copy).state().totals.spam == 18


def test_memory_does_not_grow_with_the_store(db, tmp_path, saved):
    put(store := open_store(str(db)), {records.note_key(str(number)): bytes(4000) for number in range(8000)})
    tracemalloc.start()
    try:
        backup(store, str(saved))
        restore(open_store(str(tmp_path / "copy")), str(saved))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < saved.stat().st_size / 4
