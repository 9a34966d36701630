"""A real daemon on loopback, and clients for it."""

import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from spamfilter.server.milter import packet
from tests.helpers.support import command, eventually

ANY_PORT = "127.0.0.1:0"


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"needs {name}")


class Daemon:
    def __init__(self, process, log_path):
        self.process, self._log_path = process, log_path

    @property
    def log(self):
        return self._log_path.read_text()

    def address(self, protocol):
        def announced():
            assert self.process.poll() is None, self.log
            return re.search(rf"{protocol} listening on (.*)\n", self.log)

        return eventually(announced)[1]

    def port(self, protocol="spamd"):
        return int(self.address(protocol).rpartition(":")[2])

    def connect(self, protocol="spamd"):
        return socket.create_connection(("127.0.0.1", self.port(protocol)), timeout=60)

    def send(self, data, protocol="spamd"):
        with self.connect(protocol) as peer:
            peer.sendall(data)
            peer.shutdown(socket.SHUT_WR)
            return read_all(peer)

    def spamc(self, *args, stdin=b""):
        address = self.address("spamd")
        where = ["-U", address] if "/" in address else ["-d", "127.0.0.1", "-p", str(self.port())]
        return subprocess.run([program("spamc"), "-x", *where, *args], input=stdin, capture_output=True, timeout=60)

    def children(self):
        listing = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        return list(map(int, listing.read_text().split())) if listing.exists() else pytest.skip("needs Linux's /proc")

    def stop(self):
        self.process.terminate()
        return self.process.wait(90)


@contextmanager
def serving(*flags, listen=("--spamd", ANY_PORT, "--milter", ANY_PORT)):
    with tempfile.NamedTemporaryFile() as log:
        daemon = Daemon(subprocess.Popen(command("serve", "-j2", *listen, *flags), stderr=log), Path(log.name))
        try:
            daemon.address("")
            yield daemon
        finally:
            daemon.stop()
        assert "Traceback" not in daemon.log, daemon.log


def read_all(peer):
    with peer.makefile("rb") as replies:
        return replies.read()


def request(verb, raw, *headers, version="1.5"):
    return "\r\n".join([f"{verb} SPAMC/{version}", *headers, f"Content-length: {len(raw)}", "", ""]).encode() + raw


def points(reply):
    return float(re.search(rb"Spam: \w+ ; (\S+) /", reply)[1])


def negotiation(version=6, actions=0x1FF, options=0x1FFFFF):
    return packet(b"O", *(word.to_bytes(4) for word in (version, actions, options)))


def transaction(raw, recipients=("reader@example.org",), sender="sender@example.com", login=""):
    """Return the milter packets of one message."""
    head, _, body = raw.partition(b"\n\n")
    packets = [packet(b"D", f"Mi\0QUEUE1\0{{auth_authen}}\0{login}\0".encode()), packet(b"M", f"<{sender}>\0".encode())]
    packets += [packet(b"R", f"<{address}>\0".encode()) for address in recipients]
    packets += [packet(b"L", line.replace(b": ", b"\0", 1), b"\0") for line in head.split(b"\n")]
    return b"".join([*packets, packet(b"B", body.replace(b"\n", b"\r\n")), packet(b"E")])


def unpacked(replies):
    packets = []
    while replies:
        end = 4 + int.from_bytes(replies[:4])
        packets.append((replies[4:5], replies[5:end]))
        replies = replies[end:]
    return packets


def added_headers(replies):
    return dict(data.decode().split("\0")[:2] for letter, data in unpacked(replies) if letter == b"h")
