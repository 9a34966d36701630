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

from tests.helpers.daemon import program, serving
from tests.helpers.dovecot import PASSWORD, Dovecot
from tests.helpers.postfix import postfix
from tests.helpers.recipes import RECIPES, SIEVE_LEARNING
from tests.helpers.stores import cli, counts, rows
from tests.helpers.support import ROOT, doubtful, eventually, free_port, mail, sent_by
from tests.helpers.web import press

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
def dovecot_with(*configs, spamd_port=0, store=None, unsure=False):
    """Install the recipes as the docs say. Yield the server, a user's IMAP client, the user, and the LMTP port."""
    program("dovecot"), program("sievec"), program("spamc")
    with tempfile.TemporaryDirectory(prefix="dovecot-") as name:
        folder, port = Path(name), free_port()
        server, sieve = Dovecot(folder), folder / "sieve"
        places = {
            "/etc/dovecot/sieve": str(sieve),
            "/etc/dovecot": str(sieve),
            "-p 783": f"-p {spamd_port}",
            "/usr/local/bin": str(folder),
            "/var/lib/spamfilter": str(folder / "home"),
        }
        for source in (SIEVE_LEARNING, RECIPES):
            shutil.copytree(source, sieve, dirs_exist_ok=True)
        for file in sieve.iterdir():
            for old, new in places.items():
                file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
        for name in ("spamfilter.sieve", "delivery.sieve") if unsure else ():
            (sieve / name).write_text((sieve / name).read_text() + (sieve / "unsure.sieve").read_text())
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
                client.folder_exists("Junk") or client.create_folder("Junk")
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


@contextmanager
def mail_server(*configs):
    """Put Postfix, the milter and Dovecot together. Yield Dovecot, a user's client, the user, and a way to send."""

    def send(raw, folder):
        before = held(imap, folder)
        smtp.sendmail("sender@example.com", user, raw.replace(b"\n", b"\r\n"))
        return eventually(lambda: held(imap, folder)[len(before) :])

    with (
        serving("--allow-tell") as daemon,
        dovecot_with("spamfilter.conf", *configs, spamd_port=daemon.port()) as (server, imap, user, lmtp),
        postfix(daemon, f"virtual_transport = lmtp:inet:127.0.0.1:{lmtp}") as (smtp, _),
    ):
        yield server, imap, user, send


def test_from_smtp_to_junk_and_a_drag_that_teaches(trained):
    unfamiliar = b"From: deals@else.example\nSubject: zebra quartz\nMessage-ID: <%d@else.example>\n\n" + b" ".join(
        b"w%c%c" % (first, second) for first in b"abcdefgh" for second in b"abcdefgh"
    )
    with mail_server("dovecot-learning.conf") as (_, imap, _, send):
        send(SPAM, "Junk")
        send(b"X-Spam-Flag: YES\n" + HAM, "INBOX")
        imap.move(send(unfamiliar % 1, "INBOX"), "Junk")
        assert counts() == (200, 201)
        send(unfamiliar % 2, "Junk")


@pytest.mark.parametrize("over", ["imap", "maildir"])
def test_not_spam_and_its_undo_on_mail_that_the_milter_scored(on_each_backend, over, visit, monkeypatch):
    def lying():
        cli("sync")
        return len(held(imap, "INBOX")), len(held(imap, "Junk")), counts()

    with mail_server() as (server, imap, user, send):
        send(offer := sent_by(SPAM, "news@shop.example"), "Junk")
        monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", PASSWORD)
        login = ["--ca-file", server.certificate, "--password-command", "printenv SPAMFILTER_IMAP_PASSWORD"]
        url, maildir = f"imaps://{user}@127.0.0.1:{server.port}", server.root / "home" / user / "Maildir"
        cli("setup", *([url, *login] if over == "imap" else [maildir]), "--junk", "Junk", "--yes", "--no-service")
        send(offer, "Junk")  # a second copy, with other Received headers, which sync has not seen
        eventually(lambda: len(rows()) == 2)
        with visit() as tab:
            assert press(tab, "Not spam", ".mail").endswith("as real mail, for everyone. Moved it out of Junk.")
        assert (lying(), len(rows())) == ((2, 0, (201, 200)), 2)
        assert "Moved it into Junk." in cli("undo")
        assert lying() == (0, 2, (200, 200))
        on_each_backend.redo()
        assert lying() == (2, 0, (201, 200))
        send(sent_by(mail("spam", 901), "news@shop.example"), "INBOX")


def test_a_drag_out_of_junk_gives_favour_though_the_model_would_now_let_that_mail_pass(trained):
    doubtful = sent_by(mail("ham", 901), "news@shop.example")
    with mail_server("dovecot-learning.conf") as (_, imap, _, send):
        cli("rules", "block", "news@shop.example")
        junked = send(doubtful, "Junk")
        cli("undo")
        imap.move(junked, "INBOX")
        send(sent_by(SPAM, "news@shop.example"), "INBOX")
        assert eventually(lambda: rows("--verdict", "unsure"))[0]["rule"] == "rescued"


def test_only_a_rescue_teaches_ham(trained):
    with serving("--allow-tell") as daemon, dovecot_with("dovecot-learning.conf", spamd_port=daemon.port()) as dovecot:
        server, imap, *_ = dovecot
        for number, target in enumerate(["Deleted Items", "Deleted Messages", "Trash", "已删除"], 1):
            imap.append("Junk", mail("spam", 900 + number))
            if not imap.folder_exists(target):
                imap.create_folder(target)
            imap.move(held(imap, "Junk"), target)
            assert counts() == (200, 200 + number)
        imap.append("Junk", HAM + b"long\n" * 200_000)
        imap.move(held(imap, "Junk"), "INBOX")
        assert counts() == (201, 204)
        assert "Error" not in (server.root / "log").read_text()
        daemon.stop()
        imap.move(held(imap, "INBOX"), "Junk")
        assert len(held(imap, "Junk")) == 1
        eventually(lambda: "spamfilter-learn" in (server.root / "log").read_text())


def test_sieve_filters_at_delivery(trained, db):
    def deliver(raw):
        with smtplib.LMTP("127.0.0.1", port) as lmtp:
            lmtp.sendmail("sender@example.com", user, raw.replace(b"\n", b"\r\n"))

    with dovecot_with("dovecot-delivery.conf", store=db, unsure=True) as (server, imap, user, port):
        _install_for_dovecot(server.root)
        deliver(SPAM)
        deliver(sent_by(HAM, "ann@example.org", "X-Spam-Flag: YES"))
        deliver(doubtful(trained, 900))
        assert (held(imap, "Junk"), held(imap, "Unsure"), held(imap, "INBOX")) == ([1], [1], [1])
        (server.root / "home/store.db").write_bytes(b"nonsense" * 99)
        deliver(b"X-Spam-Flag: YES\n" + SPAM)
        assert held(imap, "INBOX") == [1, 2]
        assert imap.search("KEYWORD Unscanned") == [2]
