"""Whatever a reader raises, the message is scored on the rest, marked, and reported once."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spamfilter
from spamfilter.errors import SpamfilterError
from spamfilter.mail.attachments import formats, helper
from spamfilter.mail.attachments.kinds import TEXT, UNREAD
from spamfilter.mail.html import values
from spamfilter.mail.message import Message
from tests.helpers.attachments import attached, docx
from tests.helpers.daemon import added_headers, negotiation, request, serving, transaction
from tests.helpers.support import json_lines, mail, run, write_mbox

pytestmark = pytest.mark.with_faults

REPORT = b"could be read only in part"
# Ordinary real mail, with a Word file that is cut short.
_HEAD, _, _TEXT = mail("ham", 999).replace(b"Content-Type: text/plain; charset=utf-8\n", b"").partition(b"\n\n")
ODD = _HEAD + b"\n" + attached(docx()[:-30], text=_TEXT.decode())
MAILBOX = [mail("ham", 998), ODD, mail("spam", 998)]


@pytest.mark.slow
def test_each_function_of_the_reader_raises_in_turn(tmp_path):
    """Compiled functions cannot be made to raise, so this takes the same source, interpreted."""
    only_source = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(Path(spamfilter.__file__).parent, tmp_path / "spamfilter", ignore=only_source)
    program = Path(__file__).with_name("raise_in_turn.py").read_text()
    cases = Path(__file__).with_name("cases")
    done = subprocess.run([sys.executable, "-c", program, cases], cwd=tmp_path, capture_output=True, check=True)
    outcomes = json.loads(done.stdout)
    libraries = {name.partition(":")[0].partition(".")[0] for name in outcomes}
    assert len(outcomes) > 200
    assert libraries >= {"tinycss2", "webencodings", "html", "urllib", "json"}
    # Spelling the words of an explanation comes after the verdict, which rests on the whole message all the same.
    spelling = [name for name in outcomes if name.startswith(("spamfilter.clues:", "spamfilter.scoring:_with_words"))]
    others = {name: outcome for name, outcome in outcomes.items() if outcome != "truncated, 1 report"}
    assert others == dict.fromkeys(spelling, "whole, 1 report")


@pytest.mark.parametrize("kind", formats.READERS)
def test_each_reader_of_attachments_raises_in_turn(kind, monkeypatch):
    def reader(data, charset):
        yield TEXT, "first page", ""
        raise KeyError("second page")

    monkeypatch.setitem(formats.READERS, kind, reader)
    assert list(helper.read(kind, b"", "")) == [(TEXT, "first page", ""), (UNREAD, "KeyError: 'second page'", "")]


@pytest.mark.parametrize("style", ["color:color()", "background:color( )", "color:rgb(;background:hsl(,)"])
def test_a_style_that_cannot_be_read_hides_nothing_and_loses_no_word(style):
    page = f'Content-Type: text/html\n\n<p hidden>filler</p>before <p style="{style}">inside</p> after'
    assert Message(page.encode()).text.split() == ["before", "inside", "after"]


@pytest.mark.parametrize("error", [SpamfilterError("stopped by SIGTERM"), KeyboardInterrupt()])
def test_an_interruption_is_no_fault_of_the_mail(error, monkeypatch):
    def interrupted(_):
        raise error

    monkeypatch.setattr(values, "read", interrupted)
    with pytest.raises(type(error)):
        Message(f"Content-Type: text/html\n\n<p style='top:{id(error)}px'>x".encode())


def test_score_marks_it_and_spares_its_neighbours(trained, tmp_path):
    done = run("score", write_mbox(tmp_path / "box", MAILBOX), "--format", "jsonl")
    rows = [(row["verdict"], row["truncated"]) for row in map(json.loads, done.stdout.splitlines())]
    assert rows == [("ham", False), ("unsure", True), ("spam", False)]
    assert done.stderr.count(REPORT) == done.stderr.count(b"\n") == 1
    assert done.stderr.startswith(b"spamfilter: the message ")
    assert b"<h999@" in done.stderr


@pytest.mark.parametrize("command", ["filter", "explain", "tokens", "learn --ham", "campaigns"])
def test_a_command_says_so_once(trained, command):
    assert run(*command.split(), stdin=ODD).stderr.count(REPORT) == 1


def test_filter_delivers_it(trained):
    assert b"X-Spam-Truncated: YES\n" in run("filter", stdin=ODD).stdout
    assert [row["truncated"] for row in json_lines("history")] == [True]


def test_the_stand_in_for_bogofilter_delivers_it(trained):
    program = "from spamfilter.compat.bogofilter import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "-p", "-e"], input=ODD, capture_output=True, check=True)
    assert b"truncated=true" in done.stdout
    assert done.stderr.count(REPORT) == 1


def test_it_is_learned_and_forgotten_like_any_other(trained, caplog):
    before = trained.status()
    assert trained.learn(MAILBOX[:2], "ham").new == 2
    assert trained.forget(MAILBOX[:2]).forgotten == 2
    assert (trained.status(), trained.check()) == (before, [])


def test_sync_learns_it_with_the_rest(trained, tmp_path):
    for folder in ("cur", "new", "tmp"):
        (tmp_path / "Mail" / folder).mkdir(parents=True)
    for number, raw in enumerate(MAILBOX[:2]):
        (tmp_path / f"Mail/cur/{number}:2,S").write_bytes(raw)
    assert run("sync", tmp_path / "Mail").stderr.count(REPORT) == 1
    assert trained.status().ham == 202


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["spamd", "milter"])
def test_the_daemon_answers(trained, protocol):
    with serving() as daemon:
        if protocol == "spamd":
            assert b"SPAMFILTER_UNSURE,SPAMFILTER_TRUNCATED" in daemon.send(request("SYMBOLS", ODD))
        else:
            replies = daemon.send(negotiation() + transaction(ODD), "milter")
            assert added_headers(replies)["X-Spam-Truncated"].strip() == "YES"
        assert daemon.log.count(REPORT.decode()) == 1


def test_an_error_in_the_store_is_still_an_error(db):
    db.write_bytes(b"no store" * 1000)
    assert run("filter", stdin=ODD, code=75).stdout == ODD


def test_a_report_cannot_steer_the_terminal():
    done = run("tokens", stdin=b"Subject: a\x1b[2J\x07b\n" + attached(docx()[:-30]))
    assert REPORT in done.stderr
    assert done.stderr.decode().rstrip("\n").isprintable()
