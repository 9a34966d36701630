"""What every backend promises."""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from spamfilter import scoring
from spamfilter.errors import StoreError
from spamfilter.learning.prune import prune, surplus
from spamfilter.store import open_store
from spamfilter.store.base import Change
from spamfilter.store.ledger import Ledger
from spamfilter.store.transaction import put_notes
from tests.helpers.stores import audit, change, content, counts_of, forget, model, put, teach, train, undo, words
from tests.helpers.support import command, mails, run, write_mbox

pytestmark = pytest.mark.slow

TOP = 2**64 - 1
NAMES = ["ann", "Ann", "a}b{c", "{}", "../x", "张三", "a b\r\n", "%61nn", "*", "\0", "\udcff", "x" * 5000]
shared = pytest.mark.parametrize("location", ["sqlite", "redis", "cluster"], indirect=True)


def test_a_new_store_is_empty_and_reading_leaves_it_so(store):
    assert store.fetch(words([1, 2]), ["a"]) == (words([0, 0]), [None])
    assert store.fetch(words([]), []) == (words([]), [])
    assert store.keys("", 10) == []
    assert counts_of(store) == {}
    put(store)
    assert store.users() == []


def test_records_and_counts_are_set_replaced_and_deleted(store):
    put(store, {"a": b"1", "b": b"", "发票": bytes(range(256))}, {0: 5, 7: 6, TOP: TOP})
    assert store.get(["b", "none", "发票", "b"]) == [b"", None, bytes(range(256)), b""]
    put(store, {"a": b"2", "b": None, "never": None}, {7: 0, 0: 9, 8: 0})
    assert store.fetch(words([TOP, 7, 0, 3, 0]), ["a", "b"]) == (words([TOP, 0, 9, 0, 9]), [b"2", None])
    assert counts_of(store) == {0: 9, TOP: TOP}
    assert store.keys("", 10) == ["a", "发票"]


@pytest.mark.parametrize("earlier", [[], [0], [70, 229], range(0, 230, 2), range(230)])
def test_many_records_at_once_replace_those_that_are_there(store, earlier):
    put(store, {f"{number:03}": b"old" for number in earlier})
    records = {f"{number:03}": None if number == 120 else b"%d" % number for number in reversed(range(230))}
    put(store, records)
    assert store.get(list(records)) == list(records.values())
    assert len(store.keys("", 1000)) == 229


def test_a_count_is_never_taken_for_an_id(store):
    put(store, {"a": b""}, {1: 3, 2: 4, 3: 77})
    assert store.fetch(words([3, 4, 1 << 8]), [])[0] == words([77, 0, 0])


def test_keys_come_in_order_within_the_prefix(store):
    put(store, dict.fromkeys(["a", "a/", "a/1", "a/10", "a/2", "a/é", "a0", "b/1", "[*", "(%"], b"x"))
    inside = ["a/", "a/1", "a/10", "a/2", "a/é"]
    assert store.keys("a/", 1 << 31) == inside
    assert store.keys("a/", 2, after="a/1") == ["a/10", "a/2"]
    assert store.keys("a/", 2, reverse=True) == ["a/é", "a/2"]
    assert store.keys("a/", 9, after="a/10", reverse=True) == ["a/1", "a/"]
    assert store.keys("a/", 0) == []
    assert store.keys("[", 9) == ["[*"]
    assert [key for page in store.scan("a/", 2) for key in page] == inside


def test_a_plan_that_raises_changes_nothing_and_blocks_nobody(store):
    put(store, {"a": b"1"})
    with pytest.raises(ZeroDivisionError):
        store.write(lambda: 1 / 0)
    put(store, {"b": b"2"})
    assert store.keys("", 9) == ["a", "b"]


def test_any_text_names_a_namespace_of_its_own(store):
    for number, name in enumerate(NAMES, 1):
        put(store.for_user(name), {"name": b"%d" % number}, {1: number})
    assert store.users() == sorted(NAMES)
    assert content(store) == {name: ({"name": b"%d" % n}, {1: n}) for n, name in enumerate(NAMES, 1)}
    assert store.for_user("ann").for_user("").get(["name"]) == [None]


def test_bulk_writes_and_fetches(store):
    chance = random.Random(1)
    counts = {chance.getrandbits(64): 1 + chance.getrandbits(40) for _ in range(300_000)}
    values = {f"key/{number:05}": b"%d" % number for number in range(21_000)}
    put(store, values, counts)
    assert store.fetch(words([*counts, 5]), list(values)) == (words([*counts.values(), 0]), list(values.values()))
    assert store.keys("key/", 1 << 31, reverse=True) == sorted(values, reverse=True)
    assert list(counts_of(store).items()) == sorted(counts.items())


def test_a_snapshot_holds_still_while_writing_goes_on(store):
    ann = store.for_user("ann")
    put(store, {"a": b"1"}, {1: 1})
    put(ann, {"a": b"2"}, {2: 2})
    before = content(store)
    with ann.snapshot() as still:
        put(store, {"a": None, "b": b"3"}, {1: 0, 3: 3})
        put(store.for_user("bob"), {"a": b"4"})
        assert content(still) == before
        assert (still.user, still.location, still.for_user("").location) == ("ann", store.location, store.location)


def test_replace_needs_force_and_leaves_nothing_of_the_old(store):
    store.replace([("", change({"a": b"1"}, {1: 1})), ("ann", change({"b": b"2"}))], force=False)
    assert store.fetch(words([1]), [])[0] == words([1])
    new = [("bob", change({"c": b"3"})), ("", change({"d": b"4"}, {2: 2})), ("", change(counts={TOP: 3}))]
    with pytest.raises(StoreError, match=r"not empty.*--force"):
        store.replace(new, force=False)
    store.replace(new, force=True)
    assert content(store) == {"": ({"d": b"4"}, {2: 2, TOP: 3}), "bob": ({"c": b"3"}, {})}
    assert store.fetch(words([1]), [])[0] == words([0])


def test_a_replace_that_fails_changes_nothing(store):
    def changes():
        yield "", change({"b": b"2"}, {2: 2})
        yield "ann", change({"c": b"3"})
        raise ZeroDivisionError

    put(store, {"a": b"1"}, {1: 1})
    with pytest.raises(ZeroDivisionError):
        store.replace(changes(), force=True)
    assert content(store) == {"": ({"a": b"1"}, {1: 1})}


def test_a_closed_store_opens_again(store):
    put(store, {"a": b"1"})
    store.close()
    assert store.get(["a"]) == [b"1"]


def test_notes_take_any_name(store):
    ledger, notes = Ledger(store), {"sync/垃圾邮件": b"1", "sync/\udce9": b"2", "sync/\U0010ffff": b"3"}
    put_notes(ledger, {**notes, "sync/gone": b"4", "other": b"5"})
    put_notes(ledger, {"sync/gone": None})
    assert ledger.notes("sync/") == notes
    assert ledger.notes("sync/垃") == {"sync/垃圾邮件": b"1"}


def test_learning_gives_the_same_model_everywhere(store):
    def lifetime(store):
        engine = train(store)
        teach(engine, "spam", mails("ham", 5))
        teach(engine, "unlabelled", mails("ham", 3, first=50))
        forget(engine, mails("spam", 4))
        undo(engine)
        prune(engine.ledger, surplus(engine.ledger, 12, None)["spam"])
        assert audit(engine.ledger) == []
        return model(store), scoring.score_batch(engine, mails("spam", 3, first=90))

    assert lifetime(store) == lifetime(open_store(":memory:"))


def increment(store):
    def plan():
        (count,), _ = store.fetch(words([1]), [])
        return change({"count": b"%d" % (count + 1)}, {1: count + 1, TOP: count + 1})

    store.write(plan)


@shared
def test_racing_writers_lose_nothing_and_readers_see_whole_commits(location):
    def write():
        with closing(open_store(location)) as store:
            for _ in range(25):
                increment(store)

    wide = words([1, *range(2, 45_000), TOP])
    with ThreadPoolExecutor(4) as pool, closing(open_store(location)) as store:
        writers = [pool.submit(write) for _ in range(4)]
        while not all(writer.done() for writer in writers):
            counts, (record,) = store.fetch(wide, ["count"])
            assert counts[0] == counts[-1] == int(record or 0)
            with store.snapshot() as still:
                assert counts_of(still).get(TOP, 0) == int(still.get(["count"])[0] or 0)
        assert [writer.result() for writer in writers] == [None] * 4
        assert store.get(["count"]) == [b"100"]


@shared
def test_a_reader_sees_what_another_connection_commits(store, location):
    with closing(open_store(location)) as other:
        for count in (1, 2):
            increment(other)
            assert store.fetch(words([1]), [])[0] == words([count])
        other.replace([("", Change({"a": b""}))], force=True)
        assert store.fetch(words([1]), [])[0] == words([0])


@shared
def test_parent_and_child_both_work_after_a_fork(store, location):
    script = """
import os, sys
from spamfilter.store import open_store
from tests.store.test_contract import increment
store = open_store(sys.argv[1])
increment(store)
child = os.fork()
for _ in range(20):
    increment(store)
if not child:
    store.close()
    sys.exit()
assert os.waitpid(child, 0)[1] == 0
increment(store)
"""
    subprocess.run([sys.executable, "-c", script, location], check=True, timeout=120)
    assert store.get(["count"]) == [b"42"]


@shared
def test_many_learners_at_once_end_where_one_would(store, location, tmp_path):
    lessons = [(label, mails(label, 20, first)) for label in ("ham", "spam") for first in (0, 10, 20)]
    boxes = [(label, write_mbox(tmp_path / f"box{n}", messages)) for n, (label, messages) in enumerate(lessons)]
    learners = [subprocess.Popen(command("learn", f"--{label}", box, "--db", location)) for label, box in boxes]
    assert [learner.wait(120) for learner in learners] == [0] * len(lessons)
    assert b"80 messages" in run("check", "--db", location).stdout
    assert sum(run.new for run in Ledger(store).runs()) == 80
    assert model(store) == model(train(":memory:", 40).site)
