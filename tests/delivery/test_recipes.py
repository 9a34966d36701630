"""Run the files in examples/recipes/, which the docs quote."""

import os
import pty
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from spamfilter import Filter
from tests.helpers.daemon import program
from tests.helpers.recipes import RECIPES, delivered
from tests.helpers.support import ROOT, doubtful, mail, mails, run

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
    assert any(f"\n{recipe.read_text('utf-8')}```" in page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))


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


def maildir(path):
    for box in ("cur", "new", "tmp"):
        (path / box).mkdir(parents=True, exist_ok=True)
    return path


def test_maildrop_sorts_mail_and_hands_it_back_on_failure(trained, home, db):
    def maildrop(raw):
        return subprocess.run([program("maildrop"), recipe], input=raw, cwd=home, timeout=60).returncode

    settings = {"HOME": home, **{name: os.environ[name] for name in ("SPAMFILTER_DB", "SPAMFILTER_CONFIG")}}
    recipe, inbox, junk = home / ".mailfilter", maildir(home / "Maildir"), maildir(home / "Maildir/.Junk")
    recipe.touch(0o600)
    recipe.write_text("".join(f'{k}="{v}"\n' for k, v in settings.items()) + (RECIPES / "mailfilter").read_text())
    head, _, text = HAM.replace(b"text/plain; charset=utf-8", b"multipart/mixed; boundary=b").partition(b"\n\n")
    forwarding = head + b"\nMIME-Version: 1.0\n\n--b\n\n%s--b\nContent-Type: message/rfc822\n\n%s\nhi\n--b--\n" % (
        text,
        FORGED,
    )
    assert [maildrop(raw) for raw in (FORGED + forwarding, SPAM)] == [0, 0]
    db.write_bytes(b"nonsense" * 99)
    assert maildrop(HAM) == 75
    assert (subjects(delivered(inbox)), subjects(delivered(junk))) == (subjects([HAM]), subjects([SPAM]))


@pytest.mark.parametrize("name", ["procmailrc", "mailfilter"])
def test_unsure_mail_is_filed_unless_it_is_a_correspondents(trained, home, name):
    inbox, unsure, recipe = maildir(home / "Maildir"), maildir(home / "Maildir/.Unsure"), home / name
    maildir(home / "Maildir/.Junk")
    lines = (RECIPES / name).read_text().splitlines(keepends=True)
    lines.insert(len(lines) - (name == "mailfilter"), (RECIPES / f"unsure.{name}").read_text())
    settings = {"HOME": home, **{name: os.environ[name] for name in ("SPAMFILTER_DB", "SPAMFILTER_CONFIG")}}
    recipe.touch(0o600)
    recipe.write_text("".join([*(f'{k}="{v}"\n' for k, v in settings.items()), *lines]))
    (maildir(home / "Maildir/.Sent") / "cur/1:2,S").write_bytes(b"From: me@example.org\nTo: ann@else.example\n\nHi\n")
    run("sync", inbox)
    call = [program("procmail"), "-m", recipe] if name == "procmailrc" else [program("maildrop"), recipe]
    for raw in (HAM, SPAM, doubtful(trained, 900), doubtful(trained, 901, "ann@else.example")):
        subprocess.run(call, input=raw, cwd=home, timeout=60, check=True)
    assert (len(delivered(inbox)), [b"<d900@" in raw for raw in delivered(unsure)]) == (2, [True])


@pytest.mark.parametrize(("inbox", "junk"), [(".", ".Junk"), ("INBOX", "Junk")], ids=["Maildir++", "mbsync"])
def test_mutt_teaches_and_files(trained, home, inbox, junk):
    inbox, junk = maildir(home / "Maildir" / inbox), maildir(home / "Maildir" / junk)
    for number, raw in enumerate((HAM, SPAM)):
        (inbox / "cur" / f"{number}:2,S").write_bytes(raw)
    folders = set((home / "Maildir").iterdir())
    own = "set folder=~/Maildir mbox_type=Maildir sort=mailbox-order delete=yes wait_key=no confirmappend=no\n"
    (home / ".muttrc").write_text(own + (RECIPES / "muttrc").read_text())
    keys = "<search>~i h900<enter>H<search>~i s900<enter>S<quit>"
    environment = {**os.environ, "HOME": str(home), "TERM": "xterm", "PATH": f"{SCRIPTS}:{os.defpath}"}
    screen, terminal = pty.openpty()
    with open(screen), open(terminal, "r+b", 0) as keyboard:
        call = [program("mutt"), "-f", inbox, "-e", f"push '{keys}'"]
        subprocess.run(call, stdin=keyboard, stdout=keyboard, env=environment, check=True, timeout=60)
    assert (trained.status().ham, trained.status().spam, set((home / "Maildir").iterdir())) == (201, 201, folders)
    assert [subjects(file.read_bytes() for file in box.glob("cur/*")) for box in (inbox, junk)] == [
        subjects([HAM]),
        subjects([SPAM]),
    ]


def test_notmuch_tags_spam_and_learns_from_tags(home):
    def notmuch(*arguments):
        return subprocess.check_output([program("notmuch"), *arguments], env=environment, text=True)

    def counts():
        with Filter() as spamfilter:
            return spamfilter.status().ham, spamfilter.status().spam

    inbox, junk = maildir(home / "Maildir/work/INBOX"), maildir(home / "Maildir/work/Junk")
    for label, folder in (("ham", inbox), ("spam", junk)):
        for number, raw in enumerate(mails(label, 200)):
            (folder / "cur" / f"{number}:2,S").write_bytes(raw)
    (home / "config").write_text(f"[database]\npath={home / 'Maildir'}\n[search]\nexclude_tags=spam;deleted\n")
    (home / "Maildir/.notmuch/hooks").mkdir(parents=True)
    (home / "Maildir/.notmuch/hooks/post-new").symlink_to(RECIPES / "post-new")
    environment = {**os.environ, "NOTMUCH_CONFIG": str(home / "config"), "PATH": f"{SCRIPTS}:{os.defpath}"}
    notmuch("new")
    assert counts() == (200, 200)

    odd = SPAM.replace(b"<s900", b'<"s (900)" or')
    for name, raw in (("a", HAM), ("b", odd), ("c", mail("spam", 901))):
        (inbox / "new" / name).write_bytes(raw)
    notmuch("new")
    assert (notmuch("count", "tag:spam and not tag:inbox"), counts()) == ("2\n", (200, 200))

    notmuch("tag", "-spam", "+inbox", "mid:/s901/")
    notmuch("tag", "+spam", "mid:/^h1@/")
    notmuch("new")
    assert (notmuch("count", "tag:spam"), counts()) == ("2\n", (200, 201))


def test_moving_from_bogofilter(home):
    for label, folder in (("ham", "Maildir/cur"), ("spam", "Maildir/.Junk/cur")):
        maildir((home / folder).parent)
        for number, raw in enumerate(mails(label, 200)):
            (home / folder / f"{number}:2,S").write_bytes(raw)
    environment = {**os.environ, "HOME": str(home), "PATH": f"{SCRIPTS}:{os.defpath}"}
    subprocess.run(["sh", "-e", RECIPES / "from-bogofilter.sh"], env=environment, check=True)
    assert [procmail(home, "bogofilter.procmailrc", raw) for raw in (FORGED + HAM, SPAM)] == [0, 0]
    assert subjects(delivered(home / "Maildir")) == subjects([HAM])
    assert subjects(delivered(home / "Maildir/.Junk")) == subjects([SPAM])
