"""Kill the primary that holds the model, in a Redis Cluster with replicas, while the daemon scores and learns.

\b
    python -m benchmarks.failover

It needs redis-server and redis-cli. Everything is made up, and stays on loopback. In the second kind of trial the
replica is cut off for the last two seconds before the kill, as it would be by a fault in the network.
"""

import itertools
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.common import Benchmark, table
from benchmarks.load import message, request
from benchmarks.programs import daemon, installed, run, use_default_settings
from spamfilter import Filter
from spamfilter.actions.maintain import check
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.engine import Engine, digest
from spamfilter.settings import Settings

TRAINING, CLIENTS = 300, 10
CUT_OFF_SECONDS, LONGEST_WAIT = 2, 120


class Answer(NamedTuple):
    time: float
    reply: bytes
    is_right: bool


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _tell(port: int, *command: object) -> str:
    return run([installed("redis-cli"), "-p", port, *command], codes=(0, 1)).stdout.decode()


def _wait_for(ports: list[int], command: str, text: str, count: int) -> None:
    deadline = time.monotonic() + LONGEST_WAIT
    while sum(text in _tell(port, *command.split()) for port in ports) < count:
        if time.monotonic() > deadline:
            raise click.ClickException(f"the cluster never showed {text}")
        time.sleep(0.2)


@contextmanager
def cluster(folder: Path, timeout: int) -> Iterator[dict[int, "subprocess.Popen[bytes]"]]:
    """Yield three primaries and their replicas, by port."""
    with ExitStack() as stack:
        nodes = {}
        for number in range(6):
            options = {"port": (port := _free_port()), "bind": "127.0.0.1", "dir": folder, "logfile": f"{number}.log"}
            options |= {"cluster-enabled": "yes", "cluster-port": _free_port(), "cluster-node-timeout": 1000 * timeout}
            options |= {"cluster-config-file": f"{number}.conf", "dbfilename": f"{number}.rdb", "save": ""}
            words = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
            nodes[port] = stack.enter_context(subprocess.Popen([installed("redis-server"), *words]))
            stack.callback(nodes[port].kill)
        _wait_for(list(nodes), "PING", "PONG", 6)
        places = [f"127.0.0.1:{port}" for port in nodes]
        run([installed("redis-cli"), "--cluster", "create", *places, "--cluster-replicas", 1, "--cluster-yes"])
        _wait_for(list(nodes), "CLUSTER INFO", "cluster_state:ok", 6)
        _wait_for(list(nodes), "INFO replication", "master_link_status:up", 3)
        yield nodes


def _ask(port: int, data: bytes, expected: bytes) -> Answer:
    with socket.create_connection(("127.0.0.1", port), LONGEST_WAIT) as peer, peer.makefile("rb") as replies:
        peer.sendall(data)
        reply = replies.read()
    time.sleep(0.02)
    return Answer(time.monotonic(), reply, expected in reply)


def _check(port: int, done: threading.Event) -> list[Answer]:
    labels: list[Label] = [HAM, SPAM]
    turns = itertools.takewhile(lambda _: not done.is_set(), enumerate(itertools.cycle(labels), 1))
    return [_ask(port, request("CHECK", message(label, -n)), f"Spam: {label == SPAM}".encode()) for n, label in turns]


def _teach(port: int, done: threading.Event) -> dict[str, Answer]:
    turns = itertools.takewhile(lambda _: not done.is_set(), (message(SPAM, n) for n in itertools.count(TRAINING)))
    tell = "Message-class: spam\r\nSet: local\r\n"
    return {digest(raw): _ask(port, request("TELL", raw, tell), b"DidSet") for raw in turns}


def trial(folder: Path, timeout: int, cut_off: bool) -> list[object]:
    with cluster(folder, timeout) as nodes:
        with Filter(f"redis://127.0.0.1:{min(nodes)}") as spamfilter:
            for label in (HAM, SPAM):
                spamfilter.learn((message(label, number) for number in range(TRAINING)), label)
        primary = next(port for port in nodes if _tell(port, "EXISTS", "spamfilter:{user=}:head").strip() == "1")
        replica = next(port for port in nodes if f"master_port:{primary}\r" in _tell(port, "INFO", "replication"))
        url, done = f"redis://127.0.0.1:{primary}", threading.Event()
        with daemon(url, folder / "log", "--allow-tell") as port, ThreadPoolExecutor(CLIENTS + 1) as pool:
            checking, teaching = (
                [pool.submit(_check, port, done) for _ in range(CLIENTS)],
                pool.submit(_teach, port, done),
            )
            try:
                time.sleep(3)
                if cut_off:
                    _tell(replica, "CONFIG", "SET", "masterauth", "wrong")
                    _tell(primary, "CLIENT", "KILL", "TYPE", "replica")
                    time.sleep(CUT_OFF_SECONDS)
                nodes[primary].kill()
                _wait_for([replica], "INFO replication", "role:master", 1)
                time.sleep(5)
            finally:
                done.set()
        with closing(Engine(Settings(db=f"redis://127.0.0.1:{replica}"))) as engine:
            return _figures([answer for each in checking for answer in each.result()], teaching.result(), engine)


def _figures(checks: list[Answer], lessons: dict[str, Answer], engine: Engine) -> list[object]:
    deferred = [answer.time for answer in checks if answer.reply.startswith(b"SPAMD/1.0 75")]
    has_recovered = max(answer.time for answer in checks if answer.is_right) > max(deferred, default=0)
    acknowledged = [name for name, answer in lessons.items() if answer.is_right]
    return [
        f"{max(deferred, default=0) - min(deferred, default=0):.0f} s" if has_recovered else "until the end",
        sum(not answer.is_right for answer in checks) - len(deferred),
        len(acknowledged),
        len(acknowledged) - len(engine.ledger.labels(acknowledged)),
        "damaged" if check(engine).problems else "whole",
    ]


@click.command(cls=Benchmark, help=__doc__)
@click.option("--trials", type=click.IntRange(1), default=2, show_default=True, help="Of each kind.")
@click.option("--timeout", type=click.IntRange(1, 60), default=15, show_default=True, help="Redis's node timeout.")
def main(trials: int, timeout: int) -> None:
    def rows() -> Iterator[list[object]]:
        for cut_off in [False] * trials + [True] * trials:
            with tempfile.TemporaryDirectory() as folder:
                use_default_settings(Path(folder))
                yield ["cut off" if cut_off else "in step", *trial(Path(folder), timeout, cut_off)]

    table(["Replica", "Mail deferred for", "Wrong verdicts", "Lessons acknowledged", "Of those, lost", "Store"], rows())


if __name__ == "__main__":
    main()
