"""Dovecot's recipes, with Pigeonhole, at their stock limits."""

import os
import shutil
import smtplib
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from spamfilter import Filter
from tests.helpers.daemon import program, serving
from tests.helpers.dovecot import Dovecot
from tests.helpers.postfix import postfix
from tests.helpers.recipes import RECIPES
from tests.helpers.support import ROOT, eventually, free_port, mail, sent_by

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
LMTP = """
protocols = imap lmtp
postmaster_address = postmaster@example.org
service lmtp {{
  inet_listener lmtp {{
    port = {port}
  }}
}}
"""


@contextmanager
def dovecot_with(*configs, spamd_port=0, store=None):
    """Install the recipes as the docs say. Yield the server, a user's IMAP client, the user, and the LMTP port."""
    program("dovecot"), program("sievec"), program("spamc")
    with tempfile.TemporaryDirectory(prefix="dovecot-") as name:
        folder, port = Path(name), free_port()
        server, sieve = Dovecot(folder), folder / "sieve"
        places = {
            "/etc/dovecot/sieve": str(sieve),
            "-p 783": f"-p {spamd_port}",
            "/usr/local/bin": str(folder),
            "/var/lib/spamfilter": str(folder / "home"),
        }
        shutil.copytree(RECIPES, sieve)
        for file in sieve.iterdir():
            for old, new in places.items():
                file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
        with open(folder / "dovecot.conf", "a") as config:
            config.writelines([LMTP.format(port=port), *((sieve / each).read_text() for each in configs)])
        if store:
            shutil.chown(shutil.copy(store, folder / "home"), (folder / "home").owner())
        server.start()
        try:
            for script in (
                each for each in sieve.glob("*.sieve") if str(each) in (folder / "dovecot.conf").read_text()
            ):
                subprocess.run([program("sievec"), "-c", folder / "dovecot.conf", script], check=True)
            with server.connect(user := server.add_user()) as client:
                client.create_folder("Junk")
                yield server, client, user, port
        finally:
            server.stop()


def _install_for_dovecot(folder):
    """The Python that runs the tests may lie where Dovecot's user cannot reach it; the system's then stands in."""
    launcher, owner = folder / "spamfilter", None if os.geteuid() else (folder / "home").owner()
    for python in (sys.executable, "/usr/bin/python3"):
        path = f"{ROOT}:{sysconfig.get_path('purelib')}"
        launcher.write_text(f'#!/bin/sh\nPYTHONPATH="{path}" exec "{python}" -m spamfilter "$@"\n')
        launcher.chmod(0o755)
        if not subprocess.run([launcher, "--version"], user=owner, env={}, cwd="/", capture_output=True).returncode:
            return
    pytest.skip("Dovecot's user cannot read this installation")


def held(client, folder):
    client.select_folder(folder)
    return client.search("ALL")


def counts():
    with Filter() as spamfilter:
        return spamfilter.status().ham - 200, spamfilter.status().spam - 200


def test_from_smtp_to_junk_and_a_drag_that_teaches(trained):
    def send(raw, folder):
        before = held(imap, folder)
        smtp.sendmail("sender@example.com", user, raw.replace(b"\n", b"\r\n"))
        return eventually(lambda: held(imap, folder)[len(before) :])

    unfamiliar = b"From: deals@else.example\nSubject: zebra quartz\nMessage-ID: <%d@else.example>\n\n" + b" ".join(
        b"w%c%c" % (first, second) for first in b"abcdefgh" for second in b"abcdefgh"
    )
    with (
        serving("--allow-tell") as daemon,
        dovecot_with("dovecot-filing.conf", "dovecot-learning.conf", spamd_port=daemon.port()) as (_, imap, user, lmtp),
        postfix(daemon, f"virtual_transport = lmtp:inet:127.0.0.1:{lmtp}") as (smtp, _),
    ):
        send(SPAM, "Junk")
        send(b"X-Spam-Flag: YES\n" + HAM, "INBOX")
        imap.move(send(unfamiliar % 1, "INBOX"), "Junk")
        assert counts() == (0, 1)
        send(unfamiliar % 2, "Junk")


def test_only_a_rescue_teaches_ham(trained):
    with serving("--allow-tell") as daemon, dovecot_with("dovecot-learning.conf", spamd_port=daemon.port()) as dovecot:
        server, imap, *_ = dovecot
        for number, target in enumerate(["Deleted Items", "Deleted Messages", "Trash", "已删除"], 1):
            imap.append("Junk", mail("spam", 900 + number))
            if not imap.folder_exists(target):
                imap.create_folder(target)
            imap.move(held(imap, "Junk"), target)
            assert counts() == (0, number)
        imap.append("Junk", HAM + b"long\n" * 200_000)
        imap.move(held(imap, "Junk"), "INBOX")
        assert counts() == (1, 4)
        assert "Error" not in (server.root / "log").read_text()
        daemon.stop()
        imap.move(held(imap, "INBOX"), "Junk")
        assert len(held(imap, "Junk")) == 1
        eventually(lambda: "spamfilter-learn" in (server.root / "log").read_text())


def test_sieve_filters_at_delivery(trained, db):
    def deliver(raw):
        with smtplib.LMTP("127.0.0.1", port) as lmtp:
            lmtp.sendmail("sender@example.com", user, raw.replace(b"\n", b"\r\n"))

    with dovecot_with("dovecot-delivery.conf", store=db) as (server, imap, user, port):
        _install_for_dovecot(server.root)
        deliver(SPAM)
        deliver(sent_by(HAM, "ann@example.org", "X-Spam-Flag: YES"))
        assert (held(imap, "Junk"), held(imap, "INBOX")) == ([1], [1])
        (server.root / "home/store.db").write_bytes(b"nonsense" * 99)
        deliver(b"X-Spam-Flag: YES\n" + SPAM)
        assert held(imap, "INBOX") == [1, 2]
        assert imap.search("KEYWORD Unscanned") == [2]
