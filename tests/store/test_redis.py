import os
import signal
import threading
import time
import traceback
from contextlib import closing

import pytest

from spamfilter import scoring
from spamfilter.errors import StoreError
from spamfilter.store import open_store
from spamfilter.store.backup import backup, restore
from tests.helpers.redis import RedisServer, wait_for_cluster
from tests.helpers.stores import change, cli, content, engine_on, put, teach, train, words
from tests.helpers.support import free_port, mail, mails, run
from tests.store.test_contract import NAMES, increment

pytestmark = pytest.mark.slow

redis = pytest.importorskip("redis")
SITE = "spamfilter:{user=}"


@pytest.fixture
def store(server):
    with closing(open_store(server.url)) as store:
        yield store


@pytest.fixture
def short_leases(monkeypatch):
    monkeypatch.setattr("spamfilter.store.redis.store.LEASE_SECONDS", (0.01,) * 3)


def dumps(server):
    return {key: server.call("DUMP", key) for key in server.call("KEYS", "*")}


@pytest.mark.parametrize("transport", ["tcp", "tls", "unix"])
def test_each_transport_works_and_keeps_its_password(tmp_path_factory, transport):
    with RedisServer(tmp_path_factory.mktemp("r"), password="opensesame", transport=transport) as server:
        train(server.url, 3).close()
        status = run("status", "--db", server.url)
        assert b"3 ham, 3 spam" in status.stdout
        refused = run("status", "--db", server.url.replace("opensesame", "opensesame2"), code=1)
        assert b"did not accept" in refused.stderr
        assert b"sesame" not in status.stdout + status.stderr + refused.stderr


def test_an_untrusted_certificate_is_refused(tmp_path):
    with RedisServer(tmp_path, transport="tls") as server, pytest.raises(StoreError, match="certificate"):
        open_store(server.url.partition("?")[0]).get(["a"])


def test_a_user_limited_to_our_keys_and_no_dangerous_commands_can_do_everything(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        server.call("ACL", "SETUSER", "mail", "on", ">p@ss/w", "~spamfilter:*", "+@all", "-@dangerous", "+info")
        server.call("ACL", "SETUSER", "default", "off")
        store = train(f"redis://mail:p%40ss%2Fw@127.0.0.1:{server.port}", 3).site
        backup(store, str(tmp_path / "saved"))
        assert restore(store, str(tmp_path / "saved"), force=True).messages == 6


@pytest.mark.parametrize(
    "url",
    [
        "redis://:SECRET@{server}/0",
        "REDIS://user:SECRET@{server}",
        "rediss://SECRET@{server}",
        "redis://{server}?password=SECRET",
        "rediss://{server}?ssl_password=SECRET&ssl_certfile={folder}/none",
        "unix://:SECRET@{folder}/none",
        "unix://{folder}/none?db=1&password=SECRET",
    ],
)
def test_a_server_that_is_down_is_named_without_the_password(url, tmp_path):
    store = open_store(url.format(server=f"127.0.0.1:{free_port()}", folder=tmp_path))
    with pytest.raises(StoreError, match="cannot be reached") as caught:
        store.get(["a"])
    assert store.location in str(caught.value)
    assert "secret" not in "".join(traceback.format_exception(caught.value)).lower()


@pytest.mark.parametrize(
    "url",
    [
        "redis://:SECRET/x@localhost",
        "redis://user:12/SECRET@localhost",
        "redis://SECRET:12#x@localhost",
        "redis://SECRET:12?password=@localhost",
        "redis://:SECRET",
        "redis://user:SECRET/0",
        "redis://:[SECRET@localhost",
        "redis://:SECRET@localhost:99999",
        "redis://:SECRET@localhost/zero",
        "redis://localhost/0&password=SECRET",
        "redis://localhost;password=SECRET",
        "redis://localhost?password=a&SECRET",
        "redis://localhost?pasword=SECRET",
        "redis://localhost?db=SECRET",
        "redis://:SECRET@localhost?socket_timeout=-1",
        "redis://:SECRET@localhost?ssl_ca_certs=file",
        "redis:/:SECRET@localhost",
        "redis//:SECRET@localhost",
        "reids://:SECRET@localhost",
        "unix://:SECRET/x@/socket",
        "unix:///socket&password=SECRET",
    ],
)
def test_a_malformed_url_is_refused_without_being_shown(url):
    with pytest.raises(StoreError, match="malformed") as caught:
        open_store(url)
    assert "secret" not in "".join(traceback.format_exception(caught.value)).lower()


def test_a_server_that_quotes_the_password_back_is_not_quoted(tmp_path):
    with RedisServer(tmp_path, "--rename-command", "AUTH", "") as server:
        with pytest.raises(StoreError, match="unknown command") as caught:
            open_store(f"redis://:{'SECRET' * 30}@127.0.0.1:{server.port}").get(["a"])
        assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(("user", "trips"), [("", 2), ("ann", 4)])
def test_round_trips_for_a_message(store, server, user, trips):
    train(store)
    engine = train(store, 2, user)
    scoring.score(engine, mail("ham", 100))
    with redis.Redis.from_url(server.url, protocol=2) as client, client.monitor() as monitor:
        scoring.score(engine, mail("spam", 100))
        server.call("ECHO", "end")
        seen = list(iter(lambda: _sent_by_a_client(monitor), "ECHO"))
    assert [name for name in seen if name not in ("", "CLIENT")] == ["EVALSHA"] * trips


def _sent_by_a_client(monitor):
    line = monitor.connection.read_response()
    return "" if b" lua] " in line[:40] else line.split(b'"')[1].decode()


def test_it_recovers_by_itself_after_the_server_was_down(tmp_path):
    with RedisServer(tmp_path) as server:
        store = open_store(server.url)
        increment(store)
        server.restart()
        increment(store)
        server.stop()
        for attempt in (lambda: store.get(["count"]), lambda: increment(store)):
            with pytest.raises(StoreError, match="cannot be reached"):
                attempt()
        server.start()
        increment(store)
        assert store.get(["count"]) == [b"3"]


def test_a_server_that_hangs_times_out_and_its_late_answer_is_not_misread(server):
    store = open_store(server.url + "?socket_timeout=0.3")
    put(store, {"a": b"1", "b": b"2"})
    os.kill(server.process.pid, signal.SIGSTOP)
    try:
        with pytest.raises(StoreError, match="Timeout"):
            store.get(["a"])
    finally:
        os.kill(server.process.pid, signal.SIGCONT)
    assert store.get(["b"]) == [b"2"]


def test_a_full_server_keeps_what_it_had_and_goes_on_reading(tmp_path):
    with RedisServer(tmp_path) as server:
        store = open_store(server.url)
        put(store, {"a": b"1"}, {1: 1})

        def fill_up_midway():
            server.call("CONFIG", "SET", "maxmemory", 1)
            return change({"a": None, "b": b"2"}, {1: 2})

        with pytest.raises(StoreError, match="out of memory"):
            store.write(fill_up_midway)
        with store.snapshot() as still:
            assert content(still) == {"": ({"a": b"1"}, {1: 1})}


def test_pruning_makes_room_on_a_full_server(tmp_path):
    with RedisServer(tmp_path) as server:
        engine = train(open_store(server.url), 100)
        server.call("CONFIG", "SET", "maxmemory", server.call("INFO", "memory")["used_memory"] - 300_000)
        with pytest.raises(StoreError, match="out of memory"):
            teach(engine, "ham", mails("ham", 1, first=500))
        assert "Retired 95 ham, 95 spam" in cli("prune", "--keep", 5, "--db", server.url)
        assert teach(engine, "ham", mails("ham", 1, first=500)).new == 1
        cli("check", "--db", server.url)


def test_a_writer_whose_lease_lapsed_plans_again(store, server, short_leases):
    seen = []

    def plan():
        seen.append(int(store.get(["count"])[0] or 0))
        if len(seen) == 1:
            increment(open_store(server.url))
        return change({"count": b"%d" % (seen[-1] + 10)})

    store.write(plan)
    assert (seen, store.get(["count"])) == ([0, 1], [b"11"])


def test_retries_are_bounded(store, server, short_leases):
    other = open_store(server.url)
    with pytest.raises(StoreError, match="each of 3 attempts"):
        store.write(lambda: increment(other) or change({"lost": b""}))
    assert store.get(["lost", "count"]) == [None, b"3"]


def test_a_slow_writer_is_not_starved_by_quick_ones(store, server):
    stop, plans = threading.Event(), []

    def pester():
        other = open_store(server.url)
        while not stop.is_set():
            increment(other)

    def plan():
        plans.append(store.get(["count"]))
        time.sleep(0.3)
        return change({"slow": b"done"})

    pests = [threading.Thread(target=pester) for _ in range(2)]
    for pest in pests:
        pest.start()
    try:
        store.write(plan)
    finally:
        stop.set()
        for pest in pests:
            pest.join()
    assert (len(plans), store.get(["slow"])) == (1, [b"done"])


def test_the_lease_of_a_dead_writer_runs_out_and_waiting_is_bounded(store, server, monkeypatch):
    server.call("SET", f"{SITE}:lease", "dead", "PX", 100)
    increment(store)
    server.call("SET", f"{SITE}:lease", "stuck")
    monkeypatch.setattr("spamfilter.store.redis.store.BUSY_SECONDS", 0.05)
    with pytest.raises(StoreError, match="locked by another process"):
        increment(store)
    assert store.get(["count"]) == [b"1"]


def test_other_keys_are_left_alone(store, server, tmp_path):
    for key in ("state", "spamfilter", "spamfilter:other", "session:{user=}:head"):
        server.call("SET", key, "theirs")
    theirs = dumps(server)
    assert store.users() == []
    train(store, 3, "ann")
    backup(store, str(tmp_path / "saved"))
    restore(store, str(tmp_path / "saved"), force=True)
    now = dumps(server)
    assert {key: now.pop(key) for key in theirs} == theirs
    ours = [f"spamfilter:{{user=ann}}:{part}" for part in ("counts", "head", "keys", "records")]
    assert sorted(map(bytes.decode, now)) == ["spamfilter:restores", "spamfilter:users", *ours]


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("part", ["head", "records", "keys", "counts"])
def test_a_lost_key_is_noticed_and_a_restore_mends_it(store, server, tmp_path, part, overwrite):
    engine = train(store, 3)
    before = content(store)
    backup(store, str(tmp_path / "saved"))
    server.call(*(("SET", f"{SITE}:{part}", "x") if overwrite else ("DEL", f"{SITE}:{part}")))
    with pytest.raises(StoreError, match=r"is damaged.*restore --force"):
        scoring.score(engine, mail("ham", 0))
    restore(store, str(tmp_path / "saved"), force=True)
    assert content(store) == before


def test_a_newer_layout_is_refused_and_left_alone(store, server):
    increment(store)
    server.call("HSET", f"{SITE}:head", "layout", 2)
    before = dumps(server)
    for attempt in (lambda: store.get(["a"]), lambda: increment(store), lambda: store.replace([], force=True)):
        with pytest.raises(StoreError, match="newer spamfilter"):
            attempt()
    assert before.items() <= dumps(server).items()


def test_the_old_content_is_served_until_a_restore_is_whole(store, server):
    other = open_store(server.url)

    def changes():
        yield "", change({"count": b"new"})
        increment(other)
        assert other.get(["count"]) == [b"1"]
        yield "ann", change({"a": b""})

    with pytest.raises(StoreError, match="not empty"):
        store.replace(changes(), force=False)
    assert content(store).keys() == {""}
    assert server.call("KEYS", "*staged*") == []


def test_of_two_restores_at_once_one_wins_whole(store, server):
    def changes():
        yield "", change({"first": b""})
        open_store(server.url).replace([("", change({"second": b""}))], force=True)
        yield "", change({"more": b""})

    with pytest.raises(StoreError, match="restored by another process"):
        store.replace(changes(), force=True)
    assert store.keys("", 9) == ["second"]


def test_a_cluster_shards_by_user(cluster):
    store = open_store(cluster[1].url)
    for name in NAMES:
        put(store.for_user(name), {"a": b""}, {1: 1})
    held = [node.call("KEYS", "spamfilter:{*") for node in cluster]
    assert all(held)
    assert len({cluster[0].call("CLUSTER", "KEYSLOT", key) for keys in held for key in keys}) == len(NAMES)


def test_a_cluster_is_used_again_once_its_node_is_back(cluster):
    engine = train(cluster[0].url, 3)
    before = scoring.score(engine, mail("ham", 9))
    (node,) = [node for node in cluster if node.call("KEYS", f"{SITE}:head")]
    node.stop()
    try:
        with pytest.raises(StoreError):
            scoring.score(engine, mail("ham", 9))
    finally:
        node.start()
        wait_for_cluster(cluster)
    assert scoring.score(engine, mail("ham", 9)) == before


def test_databases_of_one_server_are_separate_stores(store, server):
    increment(store)
    assert engine_on(server.url[:-1] + "1").site.fetch(words([1]), ["count"]) == (words([0]), [None])
