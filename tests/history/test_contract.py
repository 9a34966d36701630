"""What every backend of the history must do, and then what only a file or only a server can meet."""

import fcntl
import multiprocessing
import os
import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from spamfilter.errors import StoreError
from spamfilter.history.backend import MOST_BYTES_DROPPED, MOST_DROPPED, Item, most_bytes
from spamfilter.history.rows import load_detail, load_row
from spamfilter.history.sqlite import SqliteHistory
from spamfilter.store import open_store
from tests.helpers.daemon import request, serving
from tests.helpers.redis import RedisServer
from tests.helpers.stores import put
from tests.helpers.support import ROOT, eventually, mails

START, FOREVER, MANY = 1_800_000_000_000_000, 1 << 62, 50_000
RELEASED = ROOT / "tests/fixtures/format-4"
ROWS, DETAILS, LINKS = (f"spamfilter:{{user=}}:history:{part}" for part in ("rows", "details", "links"))


def item(number, alias="", size=10):
    return Item(START + number, alias, b"row %d" % number, bytes(size))


def add(history, *items, oldest=0, most=MANY):
    history.add(items, oldest, most)


def numbers(found):
    return [time - START for time, _ in found]


def kept(history):
    return numbers(history.page(FOREVER, MANY))


def on_redis(url):
    pytest.importorskip("redis")
    from spamfilter.history.redis import RedisHistory

    return closing(RedisHistory(url))


def on_file(db, patience=10):
    db.touch()
    return closing(SqliteHistory(str(db), patience))


class ReleasedSqlite:
    """Writes as the released versions do."""

    def __init__(self, path):
        self.path = path

    def run(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as db, db:
            return db.execute(statement, values).fetchall()

    def add(self, new):
        self.run("INSERT INTO rows VALUES (NULL, ?, ?, '', ?)", *new[:3])
        self.run("INSERT INTO details VALUES (?, ?)", new.time, new.detail)

    def link(self, alias, text):
        self.run("UPDATE rows SET link = ? WHERE alias = ?", text, alias)

    def drop_oldest(self):
        self.run("DELETE FROM rows WHERE time = (SELECT min(time) FROM rows)")

    def clear(self):
        self.run("DELETE FROM rows")


class ReleasedRedis:
    def __init__(self, client):
        self.client = client

    def add(self, new):
        self.client.hset(DETAILS, new.time, new.detail)
        self.client.zadd(ROWS, {b"%d %s %s" % (new.time, new.alias.encode(), new.row): new.time})
        self.client.hsetnx(LINKS, new.alias, "")

    def link(self, alias, text):
        if self.client.hexists(LINKS, alias):
            self.client.hset(LINKS, alias, text)

    def drop_oldest(self):
        time, alias, _ = self.client.zpopmin(ROWS)[0][0].split(b" ", 2)
        self.client.hdel(DETAILS, time)
        self.client.hdel(LINKS, alias)

    def clear(self):
        self.client.unlink(ROWS, DETAILS, LINKS)


@pytest.fixture(params=["sqlite", "server", "cluster"])
def both(request, db):
    if request.param == "sqlite":
        with on_file(db) as history:
            yield history, ReleasedSqlite(history.location)
        return
    redis, nodes = pytest.importorskip("redis"), request.getfixturevalue(request.param)
    kind, url = (redis.Redis, nodes.url) if request.param == "server" else (redis.RedisCluster, nodes[0].url)
    with on_redis(url) as history, kind.from_url(url, protocol=2) as client:
        yield history, ReleasedRedis(client)


@pytest.fixture
def history(both):
    return both[0]


@pytest.fixture
def released(both):
    return both[1]


def test_an_empty_history_has_nothing(history):
    history.replace(item(1, "a"))
    history.clear()
    assert (kept(history), history.find(["a"]), history.old_links(["a"]), history.detail(START)) == ([], [], {}, None)


def test_rows_are_paged_newest_first_and_outlast_the_connection(history):
    add(history, item(3), item(1), Item(START + 2, "a", b"a \0\xff row", b"\xff\0 detail"))
    history.close()
    assert kept(history) == [3, 2, 1]
    assert history.page(START + 3, 1) == [(START + 2, b"a \0\xff row")]
    assert history.detail(START + 2) == b"\xff\0 detail"


def test_a_time_that_is_taken_moves_on(history):
    add(history, *[item(1, "a")] * 3)
    assert kept(history) == numbers(history.find(["a"])) == [3, 2, 1]


def test_find_matches_whole_aliases_once(history):
    add(history, item(1, "a"), item(2, "ab"), item(3, "b"), item(4, "a"), item(5))
    assert history.find(["ab"]) == [(START + 2, b"row 2")]
    assert numbers(history.find(["a", "b", "a", "", "c"])) == [4, 3, 1]
    assert (history.find([]), history.old_links([])) == ([], {})


def test_find_takes_thousands_of_aliases_and_of_rows(history):
    aliases = [f"{number:016x}" for number in range(5000)]
    add(history, *(item(number, aliases[min(number, 2000)]) for number in range(4000)))
    assert numbers(history.find(aliases)) == list(range(4000))[::-1]
    assert history.old_links(aliases) == {}


def test_replace_needs_the_same_time_and_alias(history, released):
    add(history, item(1, "ab"), item(2))
    released.link("ab", "x y")
    for number, alias in (1, "ab"), (2, ""):
        history.replace(Item(START + number, alias, b"new", b"new detail"))
    for number, alias in (1, "a"), (1, ""), (3, "ab"):
        history.replace(item(number, alias))
    assert history.page(FOREVER, 9) == [(START + 2, b"new"), (START + 1, b"new")]
    assert history.find(["ab", "a"]) == [(START + 1, b"new")]
    assert [history.detail(START + number) for number in (1, 2, 3)] == [b"new detail", b"new detail", None]
    assert history.old_links(["ab"]) == {"ab": ["x", "y"]}


def test_clear_leaves_nothing(history, released):
    add(history, item(1, "a"))
    released.link("a", "x y")
    history.clear()
    add(history, item(2, "a"))
    assert (numbers(history.find(["a"])), history.old_links(["a"]), history.detail(START + 1)) == ([2], {}, None)


def test_either_digest_of_an_old_link_may_be_empty(history, released):
    for number, (alias, text) in enumerate({"a": "x y", "b": "x ", "c": " y", "d": " ", "e": ""}.items()):
        add(history, item(number, alias))
        released.link(alias, text)
    assert history.old_links(list("abcdef")) == {"a": ["x", "y"], "b": ["x"], "c": ["y"]}


@pytest.mark.parametrize("bound", [{"oldest": START + 2}, {"most": 2}])
def test_a_link_lasts_as_long_as_any_row_has_its_alias(history, released, bound):
    add(history, item(1, "a"))
    released.link("a", "x y")
    released.add(item(2, "a"))
    add(history, item(3), **bound)
    assert (numbers(history.find(["a"])), history.old_links(["a"])) == ([2], {"a": ["x", "y"]})
    assert history.detail(START + 1) is None
    add(history, item(4), most=2)
    assert (history.find(["a"]), history.old_links(["a"])) == ([], {})


def test_a_released_version_can_write_at_the_same_time(history, released):
    add(history, item(1, "a"), item(5, "a"), item(6, "b"))
    released.add(item(3, "a"))
    released.drop_oldest()
    assert kept(history) == [6, 5, 3]
    assert numbers(history.find(["a"])) in ([5, 3], [5])  # Redis may index its row only later
    released.clear()
    released.add(item(2, "b"))
    assert numbers(history.find(["a", "b"])) == [2]


def test_what_a_released_version_drops_or_adds_counts_towards_the_bytes(history, released):
    add(history, item(0))
    for number in range(1, 20):
        released.add(item(number, "a", 500_000))
        history.find(["a"])
        if number > 5:
            released.drop_oldest()
    add(history, item(20, size=500_000), item(21, size=500_000), most=100)
    assert kept(history) == list(range(21, 14, -1))


@pytest.mark.parametrize("most", [20, 1000])
def test_large_rows_push_out_the_oldest(history, most):
    add(history, *(item(number, "a") for number in range(most)), most=most)
    for number in range(most, most + 19):
        add(history, item(number, "a", 500_000), most=most)
    fit = most_bytes(most) // 500_000 - 1
    assert kept(history) == numbers(history.find(["a"])) == list(range(most + 18, most + 18 - fit, -1))


def test_rows_of_the_usual_size_are_bounded_by_their_number(history):
    add(history, *(item(number, f"{number:016x}", 3000 + number * 37 % 6000) for number in range(700)), most=600)
    assert len(kept(history)) == 600


def test_a_lower_bound_is_reached_in_steps(history):
    add(history, *map(item, range(500)))
    add(history, item(500), most=1)
    assert len(kept(history)) == 500 - MOST_DROPPED
    history.clear()
    add(history, *(item(number, size=400_000) for number in range(20)))
    add(history, item(20), most=100)
    assert 0 <= len(kept(history)) - (20 - MOST_BYTES_DROPPED // 400_000) <= 1


@pytest.mark.parametrize("name", ["store.db.history", "dump.rdb"])
def test_a_released_history_opens_whole(tmp_path, db, name):
    def check(history):
        page = history.page(FOREVER, 9)
        assert len(page) == 2
        assert all(load_detail(history.detail(time)) for time, _ in page)
        assert history.find([load_row(*row).alias for row in page]) == page

    shutil.copy(RELEASED / name, tmp_path)
    if name == "dump.rdb":
        with RedisServer(tmp_path, "--appendonly", "no", "--maxmemory", 1) as full, on_redis(full.url) as history:
            check(history)
    else:
        with on_file(db) as history:
            check(history)


def test_a_rollback_that_turned_every_row_over_does_no_harm(history, released):
    add(history, *(item(number, "a", 6000) for number in range(500)), most=500)
    for number in range(500, 1000):
        released.add(item(number, "b", 6000))
        released.drop_oldest()
    for number in range(1000, 1060):
        add(history, item(number, "b", 6000), most=500)
    assert kept(history) == numbers(history.find(["a", "b"])) == list(range(1059, 559, -1))


# A server with a maxmemory


@pytest.fixture(params=["with INFO", "without INFO"])
def small(request, tmp_path):
    """Yield a server of its own, and a URL for it."""
    rights = "+info" if request.param == "with INFO" else "-info"
    with RedisServer(tmp_path, "--appendonly", "no") as server:
        server.call("ACL", "SETUSER", "filter", "on", ">secret", "~spamfilter:*", "+@all", "-@dangerous", rights)
        yield server, server.url.replace("//", "//filter:secret@")


def used(server):
    return server.call("INFO", "memory")["used_memory"]


def fill(history, first, last):
    for number in range(first, last, 10):
        add(history, *(item(at, f"{at:x}", 6000) for at in range(number, number + 10)))


def is_newest(found, last):
    return found and found == list(range(last, last - len(found), -1))


def test_the_history_leaves_half_of_the_free_memory(tmp_path):
    with RedisServer(tmp_path, "--appendonly", "no") as server, on_redis(server.url) as history:
        limit = used(server) + 6_000_000
        server.call("CONFIG", "SET", "maxmemory", limit)
        fill(history, 0, 1500)
        assert is_newest(kept(history), 1499)
        assert 2_000_000 < limit - used(server) < 3_500_000


def test_a_full_server_takes_new_rows_in_place_of_old(small):
    server, url = small
    with on_redis(url) as history:
        fill(history, 0, 500)
        server.call("CONFIG", "SET", "maxmemory", limit := used(server) - 200_000)
        history.replace(Item(START, "0", b"new", b""))
        assert history.find(["0"]) == [(START, b"new")]
        fill(history, 500, 1500)
        assert is_newest(kept(history), 1499)
        assert len(kept(history)) > 100
        assert used(server) < limit + 200_000


def test_a_lesson_takes_the_place_of_history_until_there_is_none(small):
    server, url = small
    with on_redis(url) as history, closing(open_store(url)) as store:
        fill(history, 0, 500)
        server.call("CONFIG", "SET", "maxmemory", used(server) - 300_000)
        put(store, {"a": b"1"}, {1: 1})
        assert is_newest(kept(history), 499)
        assert 250 < len(kept(history)) < 500
        server.call("CONFIG", "SET", "maxmemory", 1)
        with pytest.raises(StoreError, match="prune"):
            put(store, {"a": b"2"}, {1: 2})
        assert (kept(history), store.get(["a"])) == ([], [b"1"])
        with pytest.raises(StoreError, match="out of memory"):
            add(history, item(500))


def test_on_a_cluster_history_gives_way_only_on_its_own_node(cluster):
    with on_redis(cluster[0].url) as history, closing(open_store(cluster[0].url)) as store:
        fill(history, 0, 300)
        (home,) = (node for node in cluster if node.call("DBSIZE"))
        try:
            home.call("CONFIG", "SET", "maxmemory", used(home) - 500_000)
            put(store, {"a": b"1"}, {1: 1})
            assert 0 < len(left := kept(history)) < 300
            for node in cluster:
                node.call("CONFIG", "SET", "maxmemory", 0 if node is home else 1)
            with pytest.raises(StoreError, match="out of memory"):
                for name in "abcdefgh":
                    put(store.for_user(name), {"a": b"1"}, {1: 1})
            assert kept(history) == left
        finally:
            for node in cluster:
                node.call("CONFIG", "SET", "maxmemory", 0)


# A file that is taken away


@pytest.fixture(params=["deleted", "deleted with its log", "deleted with all", "replaced", "replaced with its log"])
def take_away(request, db):
    """Return a function that removes the history's file, and returns the numbers of the rows then in its place."""

    def take():
        if "log" in request.param or "all" in request.param:
            suffixes = ["", "-shm", "-wal"] + ["-lock"] * ("all" in request.param)
            for suffix in suffixes:
                Path(f"{db}.history{suffix}").unlink(missing_ok=True)
        elif request.param == "deleted":
            os.unlink(f"{db}.history")
        if "replaced" in request.param:
            os.replace(other.location, f"{db}.history")
        return [0] * ("replaced" in request.param)

    with on_file(db.with_name("other.db")) as other:
        add(other, item(0))
    return take


def is_sound(db):
    return ReleasedSqlite(f"{db}.history").run("PRAGMA integrity_check") == [("ok",)]


def write_when_asked(db, pipe):
    with on_file(db) as history:
        while batch := pipe.recv():
            for number in batch:
                add(history, item(number, "a", 6000))
            pipe.send("done")


@pytest.mark.parametrize("newcomer_first", [False, True])
def test_rows_go_to_a_new_file_when_the_old_one_is_taken_away(db, take_away, newcomer_first):
    def write(first):
        for at, (ours, _) in enumerate(pipes):
            ours.send(range(first + at, first + 60, 3))
        assert all(ours.poll(30) and ours.recv() for ours, _ in pipes)

    context = multiprocessing.get_context("fork")
    pipes = [context.Pipe() for _ in range(3)]
    writers = [context.Process(target=write_when_asked, args=(db, theirs), daemon=True) for _, theirs in pipes]
    for writer in writers:
        writer.start()
    try:
        write(1)
        expected = take_away()
        if newcomer_first:
            with on_file(db) as newcomer:
                add(newcomer, item(99))
            expected.insert(0, 99)
        write(100)
    finally:
        for (ours, _), writer in zip(pipes, writers, strict=True):
            ours.send(None)
            writer.join(30)
    with on_file(db) as history:
        assert kept(history) == [*range(159, 99, -1), *expected]
    assert is_sound(db)


def test_a_copy_of_the_folder_keeps_the_rows_in_its_log(db, tmp_path_factory):
    with on_file(db) as history:
        add(history, item(1))
        copy = shutil.copytree(db.parent, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
    with on_file(copy / db.name) as history:
        assert kept(history) == [1]


def test_opening_waits_no_longer_than_its_patience(db):
    with on_file(db, patience=0.01) as history, open(f"{history.location}-lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(StoreError, match="locked"):
            add(history, item(1))


@pytest.mark.slow
def test_a_daemon_records_on_when_the_file_is_taken_away(db, trained, take_away):
    def deliver(earlier):
        for raw in mails("ham", 30, first=next(firsts)):
            daemon.send(request("CHECK", raw))
        eventually(lambda: count_rows() == earlier + 30)

    def count_rows():
        with on_file(db) as history:
            return len(kept(history))

    firsts = count(1000, 100)
    with serving() as daemon:
        deliver(0)
        deliver(there := len(take_away()))
        assert "cannot be written" not in daemon.log
    assert count_rows() == there + 30
    assert is_sound(db)
