"""Real Redis servers on loopback, for a test to start, stop and start again.

with RedisServer(folder) as server:
    ...  # use server.url
    server.stop()
    server.start()  # on the same port, with the same data
"""

import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from tests.helpers.support import free_port

SLOTS = 16384


def wait_until(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


class RedisServer:
    """`options` go to redis-server. `transport` is tcp, tls or unix. Skips the test if there is no server to run."""

    def __init__(self, folder, *options, password=None, transport="tcp"):
        self._program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not self._program:
            pytest.skip("needs redis-server or valkey-server")
        self._redis = pytest.importorskip("redis")
        self.folder, self.port, self.password, self.process = folder, free_port(), password, None
        folder.mkdir(parents=True, exist_ok=True)
        self._options = ["--bind", "127.0.0.1", "--dir", folder, "--logfile", "log", "--save", ""]
        self._options += ["--appendonly", "yes", "--appendfsync", "no", *options]
        if password:
            self._options += ["--requirepass", password]
        login = f":{password}@" if password else ""
        if transport == "unix":
            self._options += ["--port", 0, "--unixsocket", folder / "socket"]
            self.url = f"unix://{login}{folder / 'socket'}"
        elif transport == "tls":
            certificate, key = _self_signed(folder)
            self._options += ["--port", 0, "--tls-port", self.port, "--tls-auth-clients", "no"]
            self._options += ["--tls-cert-file", certificate, "--tls-key-file", key]
            self.url = f"rediss://{login}127.0.0.1:{self.port}/0?ssl_ca_certs={certificate}"
        else:
            self._options += ["--port", self.port]
            self.url = f"redis://{login}127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen([self._program, *map(str, self._options)], stdout=subprocess.DEVNULL)
        try:
            wait_until(self._answers, "redis-server to start")
        except BaseException:
            self.stop()
            raise

    def stop(self):
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(10)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
            self.process = None

    def restart(self):
        self.stop()
        self.start()

    def call(self, *command):
        """Send one command on a connection of its own."""
        with self._redis.Redis.from_url(self.url, socket_timeout=10, protocol=2) as client:
            return client.execute_command(*command)

    def _answers(self):
        assert self.process.poll() is None, f"redis-server exited; see {self.folder / 'log'}"
        try:
            return self.call("PING")
        except self._redis.ConnectionError:
            return False


@contextmanager
def redis_cluster(folder, size=3):
    """Yield the nodes of a cluster that share the slots evenly. The URL of any one names the cluster."""
    with ExitStack() as stack:
        nodes = []
        for number in range(size):
            bus = free_port()
            options = "--cluster-enabled", "yes", "--cluster-port", bus
            node = stack.enter_context(RedisServer(folder / f"node{number}", *options))
            node.call("CLUSTER", "ADDSLOTS", *range(SLOTS * number // size, SLOTS * (number + 1) // size))
            node.call("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            for other in nodes:
                other.call("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
            nodes.append(node)
        wait_for_cluster(nodes)
        yield nodes


def wait_for_cluster(nodes):
    wait_until(lambda: all(b"cluster_state:ok" in node.call("CLUSTER", "INFO") for node in nodes), "the cluster")


def _self_signed(folder):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=127.0.0.1"
    extra = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *extra], check=True, capture_output=True)
    return certificate, key
