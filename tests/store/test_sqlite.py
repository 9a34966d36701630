import os
import random
import signal
import sqlite3
import stat
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from spamfilter import scoring
from spamfilter.errors import StoreError
from spamfilter.store import open_store
from spamfilter.store.base import DamageError
from tests.helpers.stores import (
    audit,
    cli,
    content,
    counts_of,
    engine_on,
    file_size_limit,
    model,
    put,
    teach,
    train,
    words,
)
from tests.helpers.support import mail, mails, run, write_mbox


def sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return [db.execute(statement).fetchall() for statement in statements][-1]


def test_reading_creates_nothing(tmp_path):
    path = tmp_path / "new" / "store.db"
    for name in ("status", "check", "log", "score"):
        run(name, "--db", path, stdin=mail("ham", 0))
    assert not path.parent.exists()


def test_the_store_is_one_private_file(tmp_path):
    path = tmp_path / "new" / "store.db"
    run("learn", "--ham", "--db", path, stdin=mail("ham", 0), umask=0)
    assert list(path.parent.iterdir()) == [path]
    assert [stat.S_IMODE(made.stat().st_mode) for made in (path, path.parent)] == [0o600, 0o700]


def test_pruning_gives_an_older_file_small_pages_and_changes_no_score(db):
    teach(engine_on(db), "ham", mails("ham", 30))
    teach(engine_on(db), "spam", mails("spam", 30))
    assert sql(db, "PRAGMA page_size") == [(1024,)]
    sql(db, "PRAGMA page_size = 8192", "VACUUM")
    reader, size = engine_on(db), db.stat().st_size
    before = scoring.score(reader, mail("spam", 99))
    run("prune", "--keep", "100")
    assert sql(db, "PRAGMA page_size") == [(1024,)]
    assert db.stat().st_size < size
    assert scoring.score(reader, mail("spam", 99)) == before
    run("check")


def test_only_the_start_of_sender_and_subject_is_kept(db):
    subject = "Quarterly " + "x" * 80 + " overflow"
    headers = f"From: ann@example.org\nTo: recipient@example.org\nMessage-ID: <identifier@x>\nSubject: {subject}\n"
    teach(engine_on(db), "ham", [f"{headers}\nconfidential diagnosis https://clinic.example.org/\n".encode()])
    held = db.read_bytes()
    assert b"ann@example.org" in held
    assert b"Quarterly" in held
    assert [
        word for word in b"confidential diagnosis clinic overflow recipient identifier".split() if word in held
    ] == []


def edit_state(db, old, new):
    sql(db, f"UPDATE records SET value = CAST(replace(value, '{old}', '{new}') AS BLOB) WHERE key = 'state'")


def foreign_database(db):
    db.unlink()
    sql(db, "CREATE TABLE accounts (name)", "INSERT INTO accounts VALUES ('ann')")


UNUSABLE = {
    "newer layout": (lambda db: sql(db, "PRAGMA user_version = 2"), "newer spamfilter"),
    "newer records": (lambda db: edit_state(db, '"format":', '"format":9'), "newer spamfilter"),
    "newer features": (lambda db: edit_state(db, '"scheme":"', '"scheme":"next-'), "newer spamfilter"),
    "another database": (foreign_database, "not a spamfilter store"),
    "a mailbox": (lambda db: write_mbox(db, mails("ham", 3)), "not a spamfilter store"),
    "one byte": (lambda db: db.write_bytes(b"\n"), "not a spamfilter store"),
    "cut short": (lambda db: os.truncate(db, db.stat().st_size // 2), "damaged"),
    "zeroed": (lambda db: db.write_bytes(db.read_bytes()[:4096].ljust(db.stat().st_size, b"\0")), "damaged"),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_file_is_refused_by_name_and_left_as_it_was(db, tmp_path, kind):
    spoil, complaint = UNUSABLE[kind]
    train(db).close()
    cli("backup", tmp_path / "saved")
    (tmp_path / "mail").write_bytes(mail("spam", 99))
    spoil(db)
    before = db.read_bytes()
    commands = [["score", tmp_path / "mail"], ["learn", "--spam", tmp_path / "mail"], ["forget", tmp_path / "mail"]]
    commands += [["status"], ["check"], ["log"], ["undo"], ["prune", "--keep", 1], ["backup", tmp_path / "other"]]
    for args in [*commands, ["restore", "--force", tmp_path / "saved"]]:
        said = cli(*args, code=1)
        assert str(db) in said, args
        assert complaint in said, args
        assert db.read_bytes() == before, args
    assert not (tmp_path / "other").exists()


def test_a_folder_is_not_a_store(tmp_path):
    assert str(tmp_path).encode() in run("status", "--db", tmp_path, code=1).stderr


def test_random_damage_gives_only_store_errors(db):
    train(db, 3).close()
    whole, chance, noticed = db.read_bytes(), random.Random(1), 0
    used = [at for at, byte in enumerate(whole) if byte]
    text = [at for at in used if whole[at - 3 : at + 4].isascii() and 0 not in whole[at - 3 : at + 4]]
    for at in chance.sample(used, 60) + chance.sample(text, 140):
        db.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
        with closing(engine_on(db)) as engine:
            try:
                scoring.score(engine, mail("ham", 0))
                noticed += bool(audit(engine.ledger))
            except StoreError:
                noticed += 1
    assert noticed > 100


@contextmanager
def unprivileged():
    """Root may write anywhere, so as root the test gives that up for a while."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_a_read_only_store_scores_but_does_not_learn():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "store.db")
        with closing(train(path)) as engine:
            expected = scoring.score(engine, mail("spam", 99))
        path.chmod(0o444)
        path.parent.chmod(0o555)
        with unprivileged(), closing(engine_on(path)) as engine:
            assert scoring.score(engine, mail("spam", 99)) == expected
            with pytest.raises(StoreError, match="read-only"):
                teach(engine, "spam", [mail("spam", 99)])


def test_a_full_disk_loses_nothing_and_learning_resumes(db, tmp_path):
    with closing(train(db)) as engine:
        before = content(engine.site)
    box = write_mbox(tmp_path / "box", mails("spam", 300))
    failed = run("learn", "--spam", box, code=1, preexec_fn=file_size_limit(db.stat().st_size + 8192))
    assert str(db).encode() in failed.stderr
    assert b"full" in failed.stderr
    assert content(open_store(str(db))) == before
    assert b"280 new" in run("learn", "--spam", box).stdout
    run("check")


def test_no_room_for_a_snapshot_is_not_called_damage(db):
    train(db).close()
    assert b"TMPDIR" in run("check", code=1, preexec_fn=file_size_limit(8192)).stderr


def kill_a_writer_within_its_commit(db):
    """A process that writes past its limit on file size is killed, once it stops ignoring the signal."""
    held = db.read_bytes()
    script = f"""
import signal
from tests.helpers.stores import engine_on, teach
from tests.helpers.support import mails
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
teach(engine_on({str(db)!r}), "spam", mails("spam", 200))
"""
    done = subprocess.run([sys.executable, "-B", "-c", script], preexec_fn=file_size_limit(len(held) + 16384))
    assert done.returncode == -signal.SIGXFSZ
    assert db.read_bytes() != held, "the kill should find the file half written"


@pytest.mark.parametrize("file_mode", [0o444, 0o666])
def test_a_reader_who_cannot_roll_a_journal_back_is_told_the_cure(file_mode):
    with tempfile.TemporaryDirectory() as folder:
        train(path := Path(folder, "store.db")).close()
        kill_a_writer_within_its_commit(path)
        for file in path.parent.iterdir():
            file.chmod(file_mode)
        path.parent.chmod(0o555)
        with unprivileged(), closing(engine_on(path)) as engine, pytest.raises(StoreError) as raised:
            scoring.score(engine, mail("spam", 99))
        assert f"{path}-journal" in str(raised.value)
        assert "`spamfilter status`" in str(raised.value)
        path.parent.chmod(0o755)
        for file in path.parent.iterdir():
            file.chmod(0o644)
        cli("status", "--db", path)
        assert list(path.parent.iterdir()) == [path]


def test_a_writer_killed_within_a_commit_leaves_the_store_as_it_was(db):
    with closing(train(db)) as engine:
        before = content(engine.site)
    kill_a_writer_within_its_commit(db)
    assert content(engine.site) == before
    teach(engine, "spam", mails("spam", 60))
    calm = train(":memory:")
    teach(calm, "spam", mails("spam", 60))
    assert model(engine.site) == model(calm.site)


def test_waiting_for_a_lock_is_bounded(db, monkeypatch):
    monkeypatch.setattr("spamfilter.store.sqlite.file.BUSY_SECONDS", 0.05)
    store = open_store(str(db))
    put(store, {"a": b"1"})
    with closing(sqlite3.connect(db)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert store.get(["a"]) == [b"1"]
        with pytest.raises(StoreError, match="locked by another process"):
            put(store, {"a": b"2"})
    put(store, {"a": b"3"})


def test_a_file_put_in_its_place_is_picked_up(db, tmp_path):
    store = open_store(str(db))
    put(store, {"a": b"old"}, {1: 1})
    assert store.fetch(words([1]), ["a"]) == (words([1]), [b"old"])
    put(open_store(str(tmp_path / "other")), {"a": b"new"}, {1: 2})
    (tmp_path / "other").replace(db)
    assert store.fetch(words([1]), ["a"]) == (words([2]), [b"new"])


def test_blocks_split_as_counts_come_and_join_as_they_go(db):
    chance, store, held, depths = random.Random(1), open_store(str(db)), {}, []
    put(store.for_user("ann"), counts={5: 5})
    for size in (100, 1000, 200_000, 150_000, 3000, 1, 0, 500):
        changes = {chance.getrandbits(64): chance.randrange(1, 99) for _ in range(size - len(held))}
        changes |= dict.fromkeys(list(held)[size:], 0)
        put(store, counts=changes)
        held = {key: count for key, count in (held | changes).items() if count}
        assert counts_of(store) == held
        assert store.fetch(words(changes), [])[0] == words(changes.values())
        depths += sql(db, "SELECT depth FROM shelves WHERE user = x''")[0]
        assert sql(db, "SELECT max(length(pairs)) FROM blocks")[0][0] < 4096
    assert depths == [0, 3, 11, 11, 5, 0, 0, 2]
    assert counts_of(store.for_user("ann")) == {5: 5}


def test_the_cache_stays_within_its_bound_and_answers_the_same(db, monkeypatch):
    monkeypatch.setattr("spamfilter.store.sqlite.counts.CACHE_BYTES", 50_000)
    chance, store = random.Random(1), open_store(str(db))
    held = {chance.getrandbits(64): count for count in range(1, 20_000)}
    put(store, counts=held)
    for _ in range(100):
        ids = [*chance.sample(list(held), 5), chance.getrandbits(64)]
        assert store.fetch(words(ids), [])[0] == words(held.get(key, 0) for key in ids)
    assert 25_000 < store.counts.cache.size() <= 50_000


def test_a_reader_sees_each_commit_and_the_loss_of_the_file(db):
    reader, writer, ids = open_store(str(db)), open_store(str(db)), words([1, 2])
    put(writer, {"note": b"old"}, {1: 5})
    assert reader.fetch(ids, ["note"]) == (words([5, 0]), [b"old"])
    put(writer, {"note": b"new"}, {2: 7})
    assert reader.fetch(ids, ["note"]) == (words([5, 7]), [b"new"])
    db.unlink()
    assert reader.fetch(ids, ["note"]) == (words([0, 0]), [None])


@pytest.mark.parametrize("cache_bytes", [50_000, 5_000_000])
def test_preloading_changes_no_answer(db, monkeypatch, cache_bytes):
    monkeypatch.setattr("spamfilter.store.sqlite.counts.CACHE_BYTES", cache_bytes)
    chance, store = random.Random(1), open_store(str(db))
    store.preload()
    assert not db.exists()
    held = {chance.getrandbits(64): count for count in range(1, 20_000)}
    put(store, counts=held)
    store.preload()
    assert store.fetch(words(held), [])[0] == words(held.values())
    put(open_store(str(db)), counts={7: 7})
    assert store.fetch(words([7]), [])[0] == words([7])


def test_damage_met_in_preloading_is_met_again_in_scoring(db):
    put(store := open_store(str(db)), counts={1: 5})
    sql(db, "UPDATE blocks SET pairs = x'00'")
    for read in (store.preload, lambda: store.fetch(words([1]), [])):
        with pytest.raises(StoreError, match="damaged"):
            read()


def test_an_error_that_is_not_damage_is_not_called_so(db):
    train(db, 3).close()
    sql(db, "CREATE TRIGGER audit BEFORE INSERT ON records BEGIN SELECT raise(ABORT, 'not today'); END")
    with pytest.raises(StoreError, match="could not be used: not today") as raised:
        teach(engine_on(db), "ham", [mail("ham", 99)])
    assert not isinstance(raised.value, DamageError)


def test_a_namespace_that_claims_too_many_counts_is_not_split_to_fit(db):
    put(store := open_store(str(db)), counts={1: 5})
    sql(db, "UPDATE shelves SET entries = 1 << 36")
    with pytest.raises(StoreError, match="damaged"):
        put(store, counts={2: 5})
    assert sql(db, "SELECT depth FROM shelves") == [(0,)]
