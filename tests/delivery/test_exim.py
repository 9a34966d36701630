"""Mail through a real Exim and the spamd protocol into a Maildir. It has no way to send mail on."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.helpers.daemon import program, serving
from tests.helpers.recipes import RECIPES, delivered
from tests.helpers.stores import cli
from tests.helpers.support import ROOT, mail, sent_by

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
  {transport}
"""


@contextmanager
def exim(daemon, recipe, transport=""):
    """Yield a function that sends a message, and returns the reply's code and the verdict headers that arrived."""

    def send(raw):
        before = delivered(folder / "Maildir")
        talk = b"HELO client\nMAIL FROM:<a@example.com>\nRCPT TO:<reader@example.org>\nDATA\n%s.\nQUIT\n" % raw
        call = [program("exim4"), "-C", folder / "exim.conf", "-odf", "-bs"]
        replies = subprocess.check_output(call, input=talk.replace(b"\n", b"\r\n"))
        arrived = b"".join(each for each in delivered(folder / "Maildir") if each not in before)
        return replies.splitlines()[-2][:3], re.findall(rb"(?im)^X-Spam-(\w+): (\w+)", arrived)

    if os.geteuid():
        pytest.skip("Exim takes another configuration only from root")
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o777)
        config = MAIN.format(program=program("exim4"), folder=folder, recipe=recipe, transport=transport)
        (folder / "exim.conf").write_text(config.replace(" 783", f" {daemon.port()}"))
        yield send


def test_its_own_spamd_client_flags_spam_and_defers_while_the_daemon_is_down(trained):
    with serving() as daemon, exim(daemon, (ROOT / "tests/fixtures/exim-acl.conf").read_text()) as send:
        forged = b"x-spam-flag: YES\nX-Spam-Verdict: spam\nX-Spam-Probability: 1\n"
        assert send(forged + mail("ham", 900)) == (b"250", [(b"Report", b"ham")])
        assert send(mail("spam", 900)) == (b"250", [(b"Flag", b"YES"), (b"Report", b"spam")])
        daemon.stop()
        assert send(mail("spam", 901)) == (b"451", [])


@pytest.mark.parametrize(("result", "verdict"), [("pass", b"ham"), ("fail", b"spam")])
def test_the_recipe_shows_the_filter_what_exim_has_added(trained, result, verdict):
    cli("rules", "allow", "ann@bank.example")
    report = f"Authentication-Results: mail.example.org; dmarc={result} header.from=bank.example"
    acl = f"acl_smtp_data = data\nbegin acl\ndata:\n  accept add_header = :at_start:{report}"
    with serving() as daemon, exim(daemon, acl, (RECIPES / "exim.conf").read_text()) as send:
        assert (b"Verdict", verdict) in send(sent_by(mail("spam", 900), "ann@bank.example"))[1]
        daemon.stop()
        assert send(mail("ham", 900)) == (b"250", [])
