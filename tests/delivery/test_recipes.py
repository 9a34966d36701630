"""Run the files in examples/recipes/, which the docs quote."""

import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.delivery.recipes import RECIPES, delivered
from tests.server.daemon import ANY_PORT, program, serving
from tests.support import ROOT, mail, mails

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FORGED = b"X-Spam-Flag: YES\nX-Bogosity: Spam, tests=bogofilter\n"
SCRIPTS = Path(sysconfig.get_path("scripts"))


@pytest.fixture
def home(tmp_path):
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/spamfilter").symlink_to(SCRIPTS / "spamfilter")
    (tmp_path / "Maildir").mkdir()
    return tmp_path


def procmail(home, recipe, raw):
    settings = [f"{name}={os.environ[name]}" for name in ("SPAMFILTER_DB", "SPAMFILTER_CONFIG")]
    call = [program("procmail"), "-m", f"HOME={home}", *settings, RECIPES / recipe]
    return subprocess.run(call, input=raw, cwd=home, timeout=60).returncode


def subjects(messages):
    return [re.search(rb"Subject: .*", raw)[0] for raw in messages]


@pytest.mark.parametrize("recipe", sorted(RECIPES.iterdir()), ids=lambda path: path.name)
def test_the_docs_quote_each_recipe_as_it_is(recipe):
    assert any(f"\n{recipe.read_text()}```" in page.read_text() for page in (ROOT / "docs").glob("*.md"))


def test_procmail_sorts_mail(trained, home):
    assert [procmail(home, "procmailrc", raw) for raw in (FORGED + HAM, SPAM)] == [0, 0]
    assert subjects(delivered(home / "Maildir")) == subjects([HAM])
    assert subjects(delivered(home / "Maildir/.Junk")) == subjects([SPAM])


def test_procmail_sees_the_verdict_and_the_subject_after_a_stray_blank_line(trained, home):
    recipe = home / "by-subject"
    flag = "* ^X-Spam-Flag: YES\n"
    recipe.write_text((RECIPES / "procmailrc").read_text().replace(flag, f"{flag}* ^Subject:\n"))
    assert procmail(home, recipe, b"\n" + SPAM) == 0
    assert subjects(delivered(home / "Maildir/.Junk")) == subjects([SPAM])


def test_procmail_hands_mail_back_when_the_filter_fails(home, db):
    db.write_bytes(b"nonsense" * 99)
    assert procmail(home, "procmailrc", HAM) == 75
    assert not list((home / "Maildir").iterdir())


def test_moving_from_bogofilter(home):
    for label, folder in (("ham", "Maildir/cur"), ("spam", "Maildir/.Junk/cur")):
        for box in ("cur", "new", "tmp"):
            (home / folder).with_name(box).mkdir(parents=True, exist_ok=True)
        for number, raw in enumerate(mails(label, 200)):
            (home / folder / f"{number}:2,S").write_bytes(raw)
    environment = {**os.environ, "HOME": str(home), "PATH": f"{SCRIPTS}:{os.defpath}"}
    subprocess.run(["sh", "-e", RECIPES / "from-bogofilter.sh"], env=environment, check=True)
    assert [procmail(home, "bogofilter.procmailrc", raw) for raw in (FORGED + HAM, SPAM)] == [0, 0]
    assert subjects(delivered(home / "Maildir")) == subjects([HAM])
    assert subjects(delivered(home / "Maildir/.Junk")) == subjects([SPAM])


def test_the_systemd_unit_is_valid_and_its_command_serves(trained, tmp_path):
    unit = (RECIPES / "spamfilter.service").read_text().replace("/usr/local/bin", str(SCRIPTS))
    (tmp_path / "spamfilter.service").write_text(unit)
    verified = subprocess.run(
        [program("systemd-analyze"), "verify", tmp_path / "spamfilter.service"], capture_output=True
    )
    assert verified.returncode == 0
    assert b"spamfilter" not in verified.stderr
    flags = re.sub(r"127\.0\.0\.1:\d+", ANY_PORT, re.search(r"ExecStart=\S+ serve (.*)", unit)[1])
    with serving(listen=shlex.split(flags)) as daemon:
        assert daemon.spamc("-c", stdin=SPAM).returncode == 1
