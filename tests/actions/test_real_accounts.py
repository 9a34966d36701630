"""What `setup` knows of real accounts: their folders, their providers, and the machines that they are read on."""

import base64
import json
import re
import shlex
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest

from spamfilter.accounts import outlook, providers
from spamfilter.accounts.saved import saved_accounts
from spamfilter.cli.questions import Questions
from spamfilter.cli.setup_login import location_of
from spamfilter.setup.autostart import Launchd, Systemd
from tests.helpers.daemon import program
from tests.helpers.dovecot import PASSWORD
from tests.helpers.stores import cli, counts
from tests.helpers.support import doubtful, mail, mails, run

pytestmark = pytest.mark.slow

QUIETLY = "--yes", "--no-service"


def with_own_folders(box):
    for first, folder in enumerate(["INBOX", "Work", "Old spam", "垃圾样本"]):
        box.create(folder) if folder != "INBOX" else None
        box.deliver(folder, *mails("ham", 5, 10 * first), read=True)
    return box


def test_own_folders_are_learned_at_once_and_may_be_deleted_later(tree):
    with_own_folders(tree)
    assert "Work (5)." in cli("setup", tree.root, *QUIETLY)
    assert counts() == (10, 0)
    tree.delete("Work")
    tree.deliver("Junk", mail("spam", 1))
    for days in (0, 2, 2):
        tree.sync(after_days=days, choices=saved_accounts()["maildir"].choices)
    cli("sync"), cli("setup", "maildir", *QUIETLY)
    assert (counts(), list(saved_accounts()["maildir"].archive)) == ((10, 1), [])


def test_an_own_folder_of_spam_is_left_out_whatever_its_name(tree):
    with_own_folders(tree).create("Blocked")
    tree.deliver("INBOX", *mails("ham", 30, 100), read=True)
    tree.deliver("Junk", *mails("spam", 30))
    tree.deliver("Blocked", *mails("spam", 5, 100), read=True)
    assert "does not learn from Blocked" in cli("setup", tree.root, *QUIETLY)
    assert counts() == (40, 30)


def test_an_archive_that_is_named_later_is_learned_at_once(tree):
    cli("setup", with_own_folders(tree).root, "--no-own-folders", *QUIETLY)
    assert "no folder named Wrok" in cli("setup", "maildir", "--archive", "Wrok", *QUIETLY, code=1)
    assert "Learned 5 real mails" in cli("setup", "maildir", "--archive", "Work", *QUIETLY)


def test_the_unsure_folder_is_offered_with_figures_and_never_made_unasked(hosted, trained):
    login = "--password-command", "printenv SPAMFILTER_IMAP_PASSWORD"
    said = " ".join(cli("setup", *hosted.arguments, *login, *QUIETLY).split())
    assert re.search(r"0 of those 80 spam would have stayed in the inbox.*--unsure Unsure", said)
    assert not hosted.client.folder_exists("Unsure")
    run("setup", "127.0.0.1", "--no-service", stdin=b"y\ny\ny\n")
    hosted.deliver("INBOX", raw := doubtful(trained, 900))
    cli("sync")
    assert (hosted.messages("Unsure"), [name for *_, name in hosted.client.list_sub_folders()]) == ([raw], ["Unsure"])
    cli("setup", "127.0.0.1", "--no-unsure", *QUIETLY)
    assert saved_accounts()["127.0.0.1"].unsure == ""


def test_a_folder_made_in_dovecots_maildir_shows_over_imap(hosted):
    hosted.client.subscribe_folder("INBOX")
    cli("setup", hosted.server.root / "home" / hosted.user / "Maildir", "--unsure", "待定", "--make-junk", *QUIETLY)
    hosted.client = hosted.server.connect(hosted.user)
    assert "待定" in {name for *_, name in hosted.client.list_sub_folders()} & {
        n for *_, n in hosted.client.list_folders()
    }


def test_the_forecast_tests_on_the_newest_mail(tree):
    tree.deliver("INBOX", *mails("ham", 200), read=True, days_old=30)
    tree.deliver("Junk", *mails("ham", 20, 900), days_old=1)  # a new kind of spam, which looks real
    tree.deliver("Junk", *mails("spam", 80), days_old=30)
    assert "caught 20 of 40 spam" in " ".join(cli("setup", tree.root, *QUIETLY).split())


@pytest.mark.parametrize(
    ("address", "location"),
    [
        ("ann@Gmail.com", "ann@Gmail.com@imap.gmail.com"),
        ("ann@hotmail.co.uk", "ann@hotmail.co.uk@outlook.office365.com"),
        ("ann@me.com", "ann@imap.mail.me.com"),
        ("ann@yahoo.de", "ann@yahoo.de@imap.mail.yahoo.com"),
        ("ann@fastmail.fm", "ann@fastmail.fm@imap.fastmail.com"),
        ("ann@foxmail.com", "ann@foxmail.com@imap.qq.com"),
        ("ann@163.com", "ann@163.com@imap.163.com"),
        ("ann@live.example.org", "ann@live.example.org@imap.live.example.org"),
    ],
)
def test_an_address_gives_its_providers_server(address, location):
    assert location_of(address, Questions(yes=True)) == f"imaps://{location}"


def hosting_as(monkeypatch, provider):
    monkeypatch.setattr(providers, "at_host", lambda _: provider)
    monkeypatch.setattr("spamfilter.accounts.imap.at_host", lambda _: provider)
    monkeypatch.delenv("SPAMFILTER_IMAP_PASSWORD")


def test_what_a_provider_needs_is_said_before_the_login_and_when_it_is_refused(hosted, monkeypatch):
    hosting_as(monkeypatch, providers.of_address("ann@qq.com"))
    assert "turn on IMAP/SMTP" in " ".join(cli("setup", *hosted.arguments, *QUIETLY, code=2).split())
    assert "授权码" in cli("setup", *hosted.arguments, "--password-command", "echo usual", *QUIETLY, code=1)


@contextmanager
def microsoft(box, monkeypatch):
    """Serve the device code flow on loopback, with brief tokens that Dovecot takes. Yield the grants asked for."""

    def encoded(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths = {"authorization": "authorize", "token": "token", "device_authorization": "devicecode"}
            self.answer({"issuer": url} | {f"{name}_endpoint": f"{url}/{path}" for name, path in paths.items()})

        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            if "devicecode" in self.path:
                return self.answer({"user_code": "A", "device_code": "b", "interval": 0, "message": "Enter the code A"})
            grants.append(form["grant_type"][0].rpartition(":")[2])
            claims = {"iss": url, "sub": "s", "aud": "app", "iat": 1, "exp": 2**31, "preferred_username": box.user}
            tokens = {
                "access_token": box.server.token(box.user),
                "refresh_token": "r",
                "id_token": f"e30.{encoded(claims)}.",
            }
            return self.answer(tokens | {"expires_in": 10, "client_info": encoded({"uid": "u", "utid": "t"})})

        def answer(self, value):
            self.send_response(200)
            self.send_header("Content-Length", len(body := json.dumps(value).encode()))
            self.end_headers()
            self.wfile.write(body)

    tls, grants = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    tls.load_cert_chain(box.server.certificate, box.server.root / "key.pem")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket, url = (
            tls.wrap_socket(server.socket, server_side=True),
            f"https://127.0.0.1:{server.server_port}/common",
        )
        for name, value in {
            "SPAMFILTER_OUTLOOK_AUTHORITY": url,
            "REQUESTS_CA_BUNDLE": box.server.certificate,
            "NO_PROXY": "*",
            "no_proxy": "*",
        }.items():
            monkeypatch.setenv(name, str(value))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield grants
        server.shutdown()


def test_outlook_is_signed_in_to_once_and_the_saved_command_renews_the_token(hosted, monkeypatch, home):
    hosting_as(monkeypatch, providers.OUTLOOK)
    with microsoft(hosted, monkeypatch) as grants:
        cli("setup", *hosted.arguments, "--no-service", "--no-unsure", stdin="app\ny\ny\n")
        hosted.deliver(hosted.junk, mail("spam", 1))
        cli("sync")
        assert (counts(), grants[0], set(grants[1:])) == ((0, 1), "device_code", {"refresh_token"})
        assert outlook.sign_in_file(hosted.user).stat().st_mode & 0o777 == 0o600
        outlook.sign_in_file(hosted.user).unlink()
        cli("sync", code=1), cli("setup", "127.0.0.1", *QUIETLY), cli("sync")
    cli("setup", "--undo")
    assert not outlook.sign_in_file(hosted.user).exists()


def test_a_keyring_that_keeps_nothing_is_noticed(hosted, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    done = run("setup", *hosted.arguments, "--password-stdin", *QUIETLY, stdin=PASSWORD.encode(), code=1)
    assert (b"did not keep the password" in done.stderr, saved_accounts()) == (True, {})


def test_a_unit_for_an_odd_path_is_valid_and_passes_on_where_passwords_are(home, monkeypatch):
    (python := home / "ann's $HOME 100%").write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("GNUPGHOME", str(home / "keys"))
    (unit := Systemd()).install()
    subprocess.run([program("systemd-analyze"), "verify", unit.path], check=True)
    line = re.search("ExecStart=(.*)", unit.path.read_text())[1].replace("$$", "$").replace("%%", "%")
    assert subprocess.check_output(shlex.split(line)) == b"-P -m spamfilter sync --watch\n"
    assert (unit.program(), f"GNUPGHOME={home}/keys" in unit.path.read_text()) == (str(python), True)


def test_a_launchd_agent_is_started_again_once_the_old_one_has_gone(home, monkeypatch):
    (home / "launchctl").write_text('#!/bin/sh\n[ $1 != bootstrap ] || ! /bin/mkdir "$HOME/tried" 2>&-\n')
    (home / "launchctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(home))
    assert (Launchd().install(), (home / "tried").exists()) == ("", True)
