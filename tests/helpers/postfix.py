"""A private Postfix on loopback, which uses a daemon's milter. It has its own folders, and no way to send mail on."""

import os
import pwd
import smtplib
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers.daemon import program
from tests.helpers.recipes import RECIPES
from tests.helpers.support import eventually, free_port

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
lmtp unix - - n - - lmtp
retry unix - - n - - error
scache unix - - n - 1 scache
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""


@contextmanager
def postfix(daemon, settings=""):
    """Yield an SMTP client, and the Maildir that receives its mail."""
    with (
        running(settings, daemon.port("milter")) as (folder, port),
        smtplib.SMTP("127.0.0.1", port, "client.example.com", timeout=60) as client,
    ):
        yield client, folder / "mail/Maildir"


@contextmanager
def running(settings, milter_port=None):
    """Yield Postfix's folder and its port. Given a milter's port, follow the recipe for it."""
    if os.geteuid():
        pytest.skip("Postfix starts only as root")
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to Postfix's user
        folder, port = Path(name), free_port()
        _configure(folder, port, milter_port, settings)
        subprocess.run([program("postfix"), "-c", folder / "etc", "check"], check=True)
        programs = subprocess.check_output([program("postconf"), "-c", folder / "etc", "-h", "daemon_directory"])
        with subprocess.Popen([programs.strip() + b"/master", "-c", folder / "etc"]) as master:
            try:
                eventually(lambda: is_open(port))
                yield folder, port
            finally:
                master.terminate()


def _configure(folder, port, milter_port, settings):
    owner = pwd.getpwnam("nobody")
    folder.chmod(0o755)
    for part in ("etc", "queue", "mail"):
        (folder / part).mkdir()
    os.chown(folder / "mail", owner.pw_uid, owner.pw_gid)
    (folder / "etc/main.cf").write_text(f"{MAIN.format(folder=folder, owner=owner)}{settings}\n")
    (folder / "etc/master.cf").write_text(MASTER.format(port=port))
    recipe = (RECIPES / "postfix.sh").read_text().replace(":7830", f":{milter_port}") if milter_port else ""
    environment = {"MAIL_CONFIG": str(folder / "etc"), "PATH": os.path.dirname(program("postconf"))}
    for script in ("", recipe, recipe):  # twice must do no harm
        subprocess.run(["/bin/sh", "-ec", script], env=environment, check=True)
        for file in (folder / "etc").iterdir():
            os.utime(file, (0, 0))  # Postfix waits for a file that has just changed to settle


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
