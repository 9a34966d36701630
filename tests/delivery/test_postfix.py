"""Mail through a real Postfix and the milter into a Maildir. It has its own folders, and no way to send mail on."""

import os
import pwd
import re
import smtplib
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.delivery.recipes import RECIPES, delivered
from tests.server.daemon import program, serving
from tests.support import eventually, free_port, mail

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FORGED = b"X-Spam-Flag: NO\nX-Spam-Status: No,\n forged\nx-spam-flag : NO\nX-Spam-Flag: NO\n"

MAIN = """\
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file_prefixes = {folder}
maillog_file = {folder}/log
myhostname = mail.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
alias_maps =
smtpd_peername_lookup = no
smtpd_relay_restrictions = reject_unauth_destination
default_transport = error
relay_transport = error
virtual_mailbox_domains = example.org
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = static:Maildir/
virtual_uid_maps = static:{owner.pw_uid}
virtual_gid_maps = static:{owner.pw_gid}
"""
MASTER = """\
127.0.0.1:{port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""


@contextmanager
def postfix(daemon):
    """Yield an SMTP client, and the Maildir that receives its mail."""
    if os.geteuid():
        pytest.skip("Postfix starts only as root")
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to Postfix's user
        folder, port = Path(name), free_port()
        _configure(folder, port, daemon.port("milter"))
        subprocess.run([program("postfix"), "-c", folder / "etc", "check"], check=True)
        programs = subprocess.check_output([program("postconf"), "-c", folder / "etc", "-h", "daemon_directory"])
        with subprocess.Popen([programs.strip() + b"/master", "-c", folder / "etc"]) as master:
            try:
                eventually(lambda: _is_open(port))
                with smtplib.SMTP("127.0.0.1", port, "client.example.com", timeout=60) as client:
                    yield client, folder / "mail/Maildir"
            finally:
                master.terminate()


def _configure(folder, port, milter_port):
    owner = pwd.getpwnam("nobody")
    folder.chmod(0o755)
    for part in ("etc", "queue", "mail"):
        (folder / part).mkdir()
    os.chown(folder / "mail", owner.pw_uid, owner.pw_gid)
    recipe = (RECIPES / "postfix.cf").read_text().replace(":7830", f":{milter_port}")
    for name, text in (("main.cf", MAIN.format(folder=folder, owner=owner) + recipe), ("master.cf", MASTER)):
        (folder / "etc" / name).write_text(text.replace("{port}", str(port)))
        os.utime(folder / "etc" / name, (0, 0))  # Postfix waits for a file that has just changed to settle


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def deliver(client, maildir, raw):
    earlier = delivered(maildir)
    client.sendmail("sender@example.com", "reader@example.org", raw.replace(b"\n", b"\r\n"))
    (arrived,) = eventually(lambda: [message for message in delivered(maildir) if message not in earlier])
    assert arrived.endswith(raw.partition(b"\n\n")[2])
    return arrived


def test_mail_arrives_flagged(trained):
    with serving() as daemon, postfix(daemon) as (client, maildir):
        spam = deliver(client, maildir, FORGED + SPAM + b"free pills\n" * 20_000)
        ham = deliver(client, maildir, b"X-Spam-Flag: YES\n" + HAM)
        assert re.search(r'milter queue="\w+" result=spam', daemon.log)
    assert re.findall(rb"(?im)^X-Spam-(?:Flag|Status) *: (\w+)", spam) == [b"YES", b"Yes"]
    assert b"forged" not in spam
    assert re.findall(rb"(?im)^X-Spam-(?:Flag|Verdict): (\w+)", ham) == [b"ham"]


def test_mail_is_deferred_until_the_store_is_mended(trained, db):
    sound = db.rename(db.with_name("sound"))
    db.write_bytes(b"nonsense" * 99)
    with serving() as daemon, postfix(daemon) as (client, maildir):
        with pytest.raises(smtplib.SMTPDataError) as refusal:
            deliver(client, maildir, SPAM)
        assert refusal.value.smtp_code == 451
        sound.replace(db)
        assert b"\nX-Spam-Flag: YES\n" in deliver(client, maildir, SPAM)


def test_unscanned_mail_says_so(db):
    db.write_bytes(b"nonsense" * 99)
    with serving("--on-failure", "pass") as daemon, postfix(daemon) as (client, maildir):
        arrived = deliver(client, maildir, FORGED + SPAM)
    assert re.findall(rb"(?i)X-Spam.*", arrived) == [b"X-Spam-Verdict: unscanned"]
