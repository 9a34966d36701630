"""Mail through a real Exim and the spamd protocol into a Maildir. It has no way to send mail on."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.helpers.daemon import program, serving
from tests.helpers.recipes import RECIPES, delivered
from tests.helpers.support import mail

pytestmark = pytest.mark.slow

MAIN = """\
exim_path = {program}
spool_directory = {folder}/spool
log_file_path = {folder}/%slog
primary_hostname = mail.example.org
deliver_drop_privilege = true
keep_environment =
acl_smtp_rcpt = accept
{recipe}
begin routers
everything:
  driver = accept
  transport = maildir
begin transports
maildir:
  driver = appendfile
  directory = {folder}/Maildir
  maildir_format
  user = $exim_uid
  group = $exim_gid
"""


def test_exim_flags_spam_and_defers_while_the_daemon_is_down(trained):
    def send(raw):
        before = delivered(folder / "Maildir")
        talk = b"HELO client\nMAIL FROM:<a@example.com>\nRCPT TO:<reader@example.org>\nDATA\n%s.\nQUIT\n" % raw
        call = [exim, "-C", folder / "exim.conf", "-odf", "-bs"]
        replies = subprocess.check_output(call, input=talk.replace(b"\n", b"\r\n"))
        arrived = b"".join(each for each in delivered(folder / "Maildir") if each not in before)
        return replies.splitlines()[-2][:3], re.findall(rb"(?im)^X-Spam-(\w+): (\w+)", arrived)

    exim = program("exim4")
    if os.geteuid():
        pytest.skip("Exim takes another configuration only from root")
    with tempfile.TemporaryDirectory() as name, serving() as daemon:
        (folder := Path(name)).chmod(0o777)
        recipe = (RECIPES / "exim.conf").read_text().replace(" 783", f" {daemon.port()}")
        (folder / "exim.conf").write_text(MAIN.format(program=exim, folder=folder, recipe=recipe))
        forged = b"x-spam-flag: YES\nX-Spam-Verdict: spam\nX-Spam-Probability: 1\n"
        assert send(forged + mail("ham", 900)) == (b"250", [(b"Report", b"ham")])
        assert send(mail("spam", 900)) == (b"250", [(b"Flag", b"YES"), (b"Report", b"spam")])
        daemon.stop()
        assert send(mail("spam", 901)) == (b"451", [])
