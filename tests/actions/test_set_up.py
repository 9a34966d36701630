import os
import plistlib
import re
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from spamfilter import Filter
from spamfilter.accounts.saved import saved_accounts
from spamfilter.setup.autostart import Launchd, Systemd
from tests.helpers.daemon import program
from tests.helpers.dovecot import PASSWORD
from tests.helpers.mailboxes import Tree
from tests.helpers.stores import cli, counts, rows
from tests.helpers.support import ROOT, command, eventually, free_port, mail, mails, run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="it would start a launchd agent")]

HAM, SPAM = mail("ham", 900), mail("spam", 900)


def filled(box, count=60):
    box.deliver("INBOX", *mails("ham", count), read=True)
    box.deliver(box.junk, *mails("spam", count))
    return box


@contextmanager
def running(call, **options):
    with subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
        assert (process.wait(30), b"Traceback" in process.stderr.read()) == (0, False)


@contextmanager
def keyring_daemon(home, monkeypatch):
    """Start GNOME's keyring, unlocked, on a bus of its own."""
    bus = [program("dbus-daemon"), "--session", "--nofork", f"--address=unix:path={home}/bus"]
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={home}/bus")
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    with subprocess.Popen(bus) as dbus:
        try:
            eventually((home / "bus").exists)
            call = [program("gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets"]
            with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as keyring:
                try:
                    keyring.stdin.write(b"unlock")
                    keyring.stdin.close()
                    eventually(lambda: list(home.glob(".local/share/keyrings/login.keyring")))
                    time.sleep(0.5)
                    yield
                finally:
                    keyring.terminate()
        finally:
            dbus.terminate()


def test_the_installed_unit_files_new_spam_with_nothing_else_typed(hosted, home):
    (home / "a password").write_text(PASSWORD)
    done = run("setup", *filled(hosted).arguments, "--password-command", "cat ~/'a password'", "--yes")
    assert re.search(rb"Junk: Unwanted.*caught \d+ of 24 spam .* junked 0 of 24", done.stdout, re.DOTALL)
    assert b"could not start it" in done.stderr

    unit = Systemd().path
    subprocess.run([program("systemd-analyze"), "verify", unit], check=True)
    environment = dict(shlex.split(each)[0].split("=", 1) for each in re.findall("Environment=(.*)", unit.read_text()))
    call = shlex.split(re.search("ExecStart=(.*)", unit.read_text())[1])
    with running(call, env=environment | {"HOME": str(home)}, cwd="/"):
        hosted.deliver("INBOX", HAM, SPAM)
        eventually(lambda: hosted.holds(hosted.junk, SPAM))
    assert hosted.messages("INBOX", unread=True) == [HAM]

    run("setup", "--undo")
    assert (unit.exists(), saved_accounts(), counts()) == (False, {}, (0, 0))


def test_the_password_goes_into_the_keyring_and_nowhere_else(hosted, home, monkeypatch):
    def kept():
        return subprocess.run([sys.executable, "-m", "keyring", "get", "spamfilter", hosted.url]).returncode == 0

    monkeypatch.delenv("SPAMFILTER_IMAP_PASSWORD")
    setup = "setup", *hosted.arguments, "--password-stdin", "--no-service", "--yes"
    assert b"--password-command" in run(*setup, stdin=PASSWORD.encode(), code=1).stderr
    with keyring_daemon(home, monkeypatch):
        run(*setup, stdin=b"wrong\n", code=1)
        assert (kept(), saved_accounts()) == (False, {})
        run(*setup, stdin=f"{PASSWORD}\r\n".encode())
        hosted.deliver(hosted.junk, SPAM)
        run("sync")
        assert (counts(), kept(), "cret" in (home / "config.toml").read_text()) == ((0, 1), True, False)
        (hosted.server.root / "users" / hosted.user).write_text(f"{hosted.user}:{{PLAIN}}changed\n")
        run("sync", code=1)
        run("setup", "127.0.0.1", "--no-service", stdin=b"changed\ny\ny\n", start_new_session=True)
        run("sync")
        run("setup", "--undo")
        assert not kept()


def test_its_questions_and_the_folder_choices_that_it_saves(tree, home):
    (home / "config.toml").write_text("\ufeff# mine\r\ncost_ratio = 50\r\n", "utf-8")
    tree.create("Held")
    tree.deliver("INBOX", *mails("ham", 3), read=True)
    tree.deliver("Held", *mails("spam", 2))
    answers = ["~/Maildir", "n", "", "Held", "", "", "", "y", "n", "n"]
    run("setup", stdin="\n".join([*answers, ""]).encode())
    tree.deliver("Held", SPAM)
    run("sync")
    assert (counts(), saved_accounts()["maildir"].move, Systemd().path.exists()) == ((3, 3), False, False)
    assert (home / "config.toml").read_text().startswith("# mine\ncost_ratio = 50\n")


def test_an_unanswered_question_saves_nothing_and_names_its_flag(tree):
    assert b"--move or --no-move" in run("setup", tree.root, stdin=b"y\n", code=2).stderr
    assert saved_accounts() == {}


def test_a_first_day_with_no_junk_folder_and_no_spam(home):
    for box in ("cur", "new", "tmp"):
        (home / "Mail" / box).mkdir(parents=True)
    (home / "Mail/cur/1:2,S").write_bytes(HAM)
    assert "`spamfilter review`" in cli("setup", home / "Mail", "--yes", "--no-service").replace("\n", " ")
    assert (home / "Mail/.Junk/cur").is_dir()


@pytest.mark.parametrize("watching", [False, True])
def test_an_account_that_fails_does_not_stop_the_others(tree, home, watching):
    other = Tree(home / "Other")
    unreachable = f'location = "imaps://a@127.0.0.1:{free_port()}"\npassword-command = "echo a"'
    accounts = f'[accounts.a]\n{unreachable}\n[accounts.b]\nlocation = "Maildir"\n[accounts.c]\nlocation = "~/Other"'
    (home / "config.toml").write_text(accounts)
    tree.deliver("Junk", SPAM)
    other.deliver("INBOX", HAM, read=True)
    if watching:
        with running(command("sync", "--watch")):
            eventually(lambda: counts() == (1, 1))
    else:
        assert b"1 of 3 accounts failed: a" in run("sync", code=1).stderr
        assert counts() == (1, 1)


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ("move = true", "no location"),
        ('location = "a"\njunk = 1', "list"),
        ('location = "a"\npassword = "b"', "password"),
    ],
)
def test_a_mistake_in_an_account_is_named(home, table, named):
    (home / "config.toml").write_text(f"[accounts.a]\n{table}")
    assert named in cli("sync", code=1)


def test_the_launchd_agent_runs_the_same_command(tree, home):
    cli("setup", tree.root, "--yes", "--no-service")
    agent = Launchd()
    assert "launchctl" in agent.install()
    plist = plistlib.loads(agent.path.read_bytes())
    tree.deliver("Junk", SPAM)
    with running(plist["ProgramArguments"], env=plist["EnvironmentVariables"], cwd="/"):
        eventually(lambda: counts() == (0, 1))
    assert os.access(agent.program(), os.X_OK)


def test_teaching_the_samples_to_a_real_store_is_warned_of(db):
    assert "made-up" not in cli("learn", "--spam", ROOT / "examples/spam.mbox", "--db", db.with_name("demo.db"))
    Filter().learn(HAM, "ham")
    assert "made-up sample mail" in cli("learn", "--spam", ROOT / "examples/spam.mbox")


def test_undoing_says_what_stays_and_its_command_removes_that(tree, db):
    filled(tree).save()
    tree.deliver("INBOX", SPAM)
    cli("sync")
    cli("learn", "--ham", "--id", rows()[0]["id"])
    said = cli("setup", "--undo")
    assert "1 learned message, your rules and correspondents" in " ".join(said.split())
    subprocess.run(said.splitlines()[-1], shell=True, check=True)
    assert [path.name for path in db.parent.iterdir()] == ["Maildir"]
