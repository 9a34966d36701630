import os
import re
import select
import signal
import socket
import sqlite3
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from spamfilter import Filter, SettingsError
from spamfilter.engine import Engine
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.settings import load_settings
from spamfilter.sockets import parse_address
from tests.helpers.attachments import attached, pdf
from tests.helpers.daemon import (
    ANY_PORT,
    added_headers,
    negotiation,
    points,
    read_all,
    request,
    serving,
    transaction,
    unpacked,
)
from tests.helpers.redis import RedisServer
from tests.helpers.support import eventually, mail, mails, run

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
CHECK_SPAM = request("CHECK", SPAM)
TELL_SPAM = request("TELL", SPAM, "Message-class: spam", "Set: local")


def fitted():
    with closing(Engine(load_settings())) as engine:
        return engine.ledger.state().fitted


def test_spamc(trained):
    with serving("--allow-tell") as daemon:
        assert daemon.spamc("-K").returncode == 0
        assert [daemon.spamc("-c", stdin=raw).returncode for raw in (HAM, SPAM)] == [0, 1]
        assert daemon.spamc("-y", stdin=HAM).stdout == b"SPAMFILTER_HAM"
        assert b"spam, probability" in daemon.spamc("-R", stdin=SPAM).stdout
        for raw in (SPAM, SPAM.replace(b"\n", b"\r\n"), SPAM.replace(b"\n\n", b"\n\r\n") + b"\nmore\n"):
            filtered = run("filter", stdin=raw).stdout
            assert daemon.spamc(stdin=raw).stdout == daemon.spamc("--headers", stdin=raw).stdout == filtered
        assert b"successfully" in daemon.spamc("-L", "spam", stdin=SPAM).stdout
        assert b"already" in daemon.spamc("-L", "spam", stdin=SPAM).stdout
        eventually(fitted)
        assert b"successfully" in daemon.spamc("-L", "forget", stdin=SPAM).stdout
    assert trained.status().spam == 200


@pytest.mark.parametrize("blank", [b"\n", b"\r\n", b"\n\n"])
def test_blank_lines_before_the_headers_do_not_turn_them_into_body(trained, blank):
    raw = blank + b"X-Spam-Flag: NO\n" + SPAM
    with serving() as daemon:
        whole, spliced = (daemon.spamc(*flags, stdin=raw).stdout for flags in ((), ("--headers",)))
    assert whole == run("filter", stdin=raw).stdout
    assert whole.startswith(blank + SPAM.partition(b"\n\n")[0])
    assert spliced.endswith(raw) if blank == b"\n\n" else spliced == whole


def test_a_message_past_the_limit_comes_back_whole_and_marked(trained):
    raw = b"Content-Type: image/png\n\n" + b"x" * (MAX_MESSAGE_BYTES + 99_999)
    with serving() as daemon:
        head, _, body = daemon.spamc("-s", "268435456", stdin=raw).stdout.partition(b"\n\n")
    assert b"X-Spam-Truncated: YES" in head
    assert len(body) == MAX_MESSAGE_BYTES + 99_999


def test_it_sees_what_others_learn(db):
    with serving() as daemon, Filter(db) as other:
        assert b"Spam: False" in daemon.send(CHECK_SPAM)
        for label in ("ham", "spam"):
            other.learn(mails(label, 200), label)
        assert all(b"Spam: True" in daemon.send(CHECK_SPAM) for _ in range(6))
        assert daemon.send(TELL_SPAM).startswith(b"SPAMD/1.0 77 ")


def test_many_clients_score_and_learn_at_once(trained):
    lessons = [request("TELL", raw, "Message-class: ham", "Set: local") for raw in mails("ham", 10, 500)]
    with serving("--allow-tell") as daemon, ThreadPoolExecutor(40) as clients:
        replies = list(clients.map(daemon.send, [each for lesson in lessons for each in [lesson] + [CHECK_SPAM] * 20]))
        assert daemon.log.count(" result=") == 210
    assert [sum(mark in reply for reply in replies) for mark in (b"DidSet", b"Spam: True")] == [10, 200]
    assert (trained.status().ham, trained.check(), fitted()) == (210, [], True)


def test_scoring_goes_on_while_a_lesson_waits_for_the_store(trained, db):
    with serving("--allow-tell", "-j1") as daemon, daemon.connect() as teacher:
        with closing(sqlite3.connect(db)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            teacher.sendall(TELL_SPAM)
            assert all(b"Spam: True" in daemon.send(CHECK_SPAM) for _ in range(20))
            assert not select.select([teacher], [], [], 0)[0]
        assert b"DidSet" in read_all(teacher)


def test_stalled_and_broken_clients_harm_no_other(trained):
    with serving("-j1") as daemon, ExitStack() as stack:
        for data in [b"", CHECK_SPAM[:9], CHECK_SPAM[:-9]] * 20 + [request("PROCESS", HAM + b"-" * (9 << 20))]:
            stack.enter_context(daemon.connect()).sendall(data)
        assert daemon.send(b"nonsense\n" * 99_999).startswith(b"SPAMD/1.0 76 ")
        assert daemon.send(b"nonsense", "milter") == b""
        assert b"Spam: True" in daemon.send(CHECK_SPAM)


def test_limits_on_connections_and_silence():
    with serving("--max-connections", 2, "--idle-timeout", 3) as daemon:
        with daemon.connect("milter") as first, daemon.connect("milter") as second:
            for peer in (first, second):
                peer.sendall(negotiation())
                assert peer.recv(99)
            with daemon.connect() as third:
                assert read_all(third).startswith(b"SPAMD/1.0 75 more than 2 connections")
            assert read_all(first) == read_all(second) == b""
        assert daemon.log.count("silent for 3 seconds") == 2
        assert b"EX_OK" in daemon.send(CHECK_SPAM)


def test_a_message_may_not_trickle_for_ever():
    with serving("--idle-timeout", 1) as daemon, daemon.connect() as peer:
        for byte in CHECK_SPAM:
            if select.select([peer], [], [], 0.1)[0]:
                break
            peer.send(bytes([byte]))
        assert peer.recv(99).startswith(b"SPAMD/1.0 75 the message did not arrive within 10 seconds")


def test_sigterm_finishes_what_has_begun(trained):
    with serving("--allow-tell") as daemon, daemon.connect() as teacher, daemon.connect("milter") as idle:
        teacher.sendall(TELL_SPAM[:-9])
        for process in (daemon.process.pid, *daemon.children()):  # as systemd does
            os.kill(process, signal.SIGTERM)
        assert read_all(idle) == b""
        teacher.sendall(TELL_SPAM[-9:])
        assert b"DidSet" in read_all(teacher)
        assert daemon.process.wait(60) == 0
    assert (trained.status().spam, fitted()) == (201, True)


def test_dead_processes_are_replaced_and_none_outlives_the_first(trained):
    def running(process):
        status = Path(f"/proc/{process}/stat")
        return status.exists() and ") Z " not in status.read_text()

    with serving("--allow-tell") as daemon:
        for child in daemon.children():  # two workers, two scorers for each, and the learner
            os.kill(child, signal.SIGKILL)
        eventually(lambda: daemon.log.count("starting another") == 7)
        assert b"EX_OK" in daemon.send(request("CHECK", attached(pdf())))
        assert b"DidSet" in daemon.send(TELL_SPAM)
        children = daemon.children()
        assert len(children) == 7
        daemon.process.kill()
        eventually(lambda: not any(map(running, children)))


def test_unix_sockets(trained):
    with tempfile.TemporaryDirectory() as folder:  # pytest's own paths can be too long for a socket
        path = Path(folder, "spamd")
        path.write_text("precious")
        assert b"in use" in run("serve", "--spamd", path, code=1).stderr
        assert path.read_text() == "precious"
        path.unlink()
        with socket.socket(socket.AF_UNIX) as abandoned:
            abandoned.bind(str(path))
        with serving(listen=("--spamd", path)) as daemon:
            assert b"in use" in run("serve", "--spamd", path, code=1).stderr
            assert daemon.spamc("-c", stdin=SPAM).returncode == 1
        assert not path.exists()


def test_what_can_never_work_is_refused_at_the_start():
    assert b"--spamd ADDRESS" in run("serve", code=2).stderr
    assert b"in memory" in run("serve", "--spamd", ANY_PORT, "--db", ":memory:", code=2).stderr
    assert b"default model" in run("serve", "--spamd", ANY_PORT, "--per-user", "--model", "bernoulli", code=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"cannot listen on {address}".encode() in run("serve", "--milter", address, code=1).stderr


def test_addresses():
    assert parse_address("[::1]:783") == ("::1", 783)
    assert parse_address("inet:localhost:7830") == ("localhost", 7830)
    assert [parse_address(text) for text in ("unix:/run/a:1", "spamd.sock")] == ["/run/a:1", "spamd.sock"]
    for text in ("", "783", ":783", "localhost", "::1:783", "localhost:70000"):
        with pytest.raises(SettingsError, match="HOST:PORT"):
            parse_address(text)


@pytest.mark.parametrize("on_failure", ["defer", "pass"])
def test_redis_goes_down_and_comes_back(tmp_path, on_failure):
    forged = b"X-Spam-Status: No\n" + SPAM
    with RedisServer(tmp_path / "redis", password="hunter2") as redis:
        with Filter(redis.url) as spamfilter:
            for label in ("ham", "spam"):
                spamfilter.learn(mails(label, 200), label)
        with serving("--db", redis.url, "--allow-tell", "--on-failure", on_failure) as daemon:
            assert points(daemon.send(CHECK_SPAM)) >= 5
            redis.stop()
            spamc = daemon.spamc(stdin=forged)
            milter = daemon.send(negotiation() + transaction(forged), "milter")
            if on_failure == "defer":
                assert spamc.returncode != 0
                assert unpacked(milter)[-1] == (b"t", b"")
            else:
                assert re.findall(rb"X-Spam.*", spamc.stdout) == [b"X-Spam-Verdict: unscanned"]
                assert added_headers(milter) == {"X-Spam-Verdict": "unscanned"}
            assert daemon.send(TELL_SPAM).startswith(b"SPAMD/1.0 75 ")
            redis.start()
            assert all(points(daemon.send(CHECK_SPAM)) >= 5 for _ in range(6))
            assert b"DidSet" in daemon.send(TELL_SPAM)
            assert "hunter2" not in daemon.log


def test_sighup_reads_the_settings_again(trained, tmp_path):
    def reload(text, logged):
        (tmp_path / "config.toml").write_text(text)
        for pid in (daemon.process.pid, *daemon.children()):  # as a terminal or `pkill` sends it
            os.kill(pid, signal.SIGHUP)
        eventually(lambda: logged in daemon.log)
        return {b"Spam: True" in daemon.send(CHECK_SPAM) for _ in range(10)}

    with serving() as daemon:
        assert reload("cost_ratio = -1", "the settings stay as they were") == {True}
        assert reload("cost_ratio = 1e30", "settings read again") == {False}
        assert "died" not in daemon.log


@pytest.mark.parametrize("emptied", [False, True])
def test_a_store_that_vanishes_is_a_failure_until_it_is_copied_back(trained, db, emptied):
    sound = db.read_bytes()
    with serving("--allow-tell") as daemon:
        assert b"Spam: True" in daemon.send(CHECK_SPAM)
        db.write_bytes(b"") if emptied else db.unlink()
        assert {daemon.send(each)[:12] for each in [TELL_SPAM, *[CHECK_SPAM] * 10]} == {b"SPAMD/1.0 75"}
        assert "deleted or emptied" in daemon.log
        db.write_bytes(sound)
        assert all(b"Spam: True" in daemon.send(CHECK_SPAM) for _ in range(10))


def kilobytes(daemon, name="VmRSS"):
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in daemon.children()]
    return sum(int(re.search(rf"{name}:\s*(\d+)", status)[1]) for status in statuses)


def test_unread_replies_to_endless_heads_hold_little_memory(trained):
    endless = request("PROCESS", zlib.compress(b"X-Filler: words\n" * (6 << 20)), "Compress: zlib")
    with serving("-j1") as daemon, ExitStack() as stack:
        before = kilobytes(daemon)
        for peer in [stack.enter_context(daemon.connect()) for _ in range(3)]:
            peer.sendall(endless)
            assert peer.recv(9) == b"SPAMD/1.1"
        assert kilobytes(daemon) - before < 100_000


def test_a_crowd_leaves_no_threads_behind(trained):
    with serving() as daemon:
        with ExitStack() as stack:
            for _ in range(200):
                stack.enter_context(daemon.connect()).sendall(b"CHECK")
            eventually(lambda: kilobytes(daemon, "Threads") > 200)
        eventually(lambda: kilobytes(daemon, "Threads") < 20)


def test_status_knows_of_the_daemon_and_the_users(trained):
    run("learn", "--ham", "--user", "ann", stdin=HAM)
    with serving() as daemon:
        assert f"Daemon:    running (spamd {daemon.address('spamd')}".encode() in run("status").stdout
    assert re.match(rb"(?s)The store works, but the daemon .* not running.*Users:     ann", run("status").stdout)
    assert run("status", "--user", "nosuch").stdout.startswith(b"No user nosuch ")
