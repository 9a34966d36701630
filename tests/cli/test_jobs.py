"""Workers change nothing but the time. Each test has enough mail to start them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from spamfilter.store import open_store
from spamfilter.store.ledger import Ledger
from tests.helpers.support import command, eventually, mails, run, write_mbox


def large(label, count=120):
    return [raw + b"filler text\n" * 2000 for raw in mails(label, count)]


def learned(db):
    """Return the lessons in their order, and the fit."""
    ledger = Ledger(open_store(str(db)))
    entries = sorted(ledger.all_entries(), key=lambda entry: entry.time)
    fit = ledger.state().fit
    ledger.store.close()
    return [entry._replace(time=0) for entry in entries], fit


def test_learn(tmp_path):
    boxes = {label: write_mbox(tmp_path / label, large(label)) for label in ("ham", "spam")}
    said = [
        [run("learn", f"--{label}", box, "--db", tmp_path / jobs, "-j", jobs).stdout for label, box in boxes.items()]
        for jobs in "13"
    ]
    assert said[0] == said[1]
    assert learned(tmp_path / "1") == learned(tmp_path / "3")
    assert len(learned(tmp_path / "3")[0]) == 240


def test_learn_keeps_what_came_before_a_broken_source(tmp_path):
    (broken := tmp_path / "broken").write_bytes(b"%PDF-1.4\n\n\n")
    done = run("learn", "--ham", write_mbox(tmp_path / "box", large("ham")), broken, "--jobs", 2, code=1)
    assert b"learned 120 messages before that" in done.stderr


def test_eval(tmp_path):
    ham, spam = (write_mbox(tmp_path / label, large(label, 60)) for label in ("ham", "spam"))
    for jobs in "13":
        run("eval", "--ham", ham, "--spam", spam, "--scores", tmp_path / jobs, "--jobs", jobs)
    assert (tmp_path / "1").read_text() == (tmp_path / "3").read_text()
    assert (tmp_path / "3").read_text().count("\n") == 120


def test_a_first_sync(tmp_path):
    for folder, label in (("mail", "ham"), ("mail/.Junk", "spam")):
        for part in ("cur", "new", "tmp"):
            (tmp_path / folder / part).mkdir(parents=True)
        for number, raw in enumerate(large(label, 60)):
            (path := tmp_path / folder / "cur" / f"{number}.host:2,S").write_bytes(raw)
            os.utime(path, (1e9, 1e9))
    said = [run("sync", tmp_path / "mail", "--db", tmp_path / jobs, "--jobs", jobs).stdout for jobs in "13"]
    assert said[0] == said[1]
    assert b"learned 60 ham and 60 spam" in said[1]
    assert learned(tmp_path / "1") == learned(tmp_path / "3")


@pytest.mark.skipif(not os.path.exists("/proc/thread-self/children"), reason="it finds the workers in /proc")
@pytest.mark.parametrize("words", [["score", "--format", "tsv"], ["learn", "--ham"]], ids=["score", "learn"])
def test_killing_the_workers_loses_nothing(words, tmp_path):
    mail = write_mbox(tmp_path / "box", large("ham", 300)).read_bytes()
    expected = run(*words, "--db", tmp_path / "1", "--jobs", 1, stdin=mail).stdout
    line = command(*words, "--db", tmp_path / "2", "--jobs", 2)
    with open(tmp_path / "out", "wb") as out, subprocess.Popen(line, stdin=subprocess.PIPE, stdout=out) as process:
        process.stdin.write(mail[: len(mail) // 2])
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        eventually(lambda: len(children.read_text().split()) == 2)
        for worker in children.read_text().split():
            os.kill(int(worker), signal.SIGKILL)
        process.stdin.write(mail[len(mail) // 2 :])
    assert (process.returncode, (tmp_path / "out").read_bytes()) == (0, expected)
