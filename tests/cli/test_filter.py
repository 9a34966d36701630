import re
import signal
import subprocess

import pytest

from spamfilter.mail.identity import identity
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from tests.helpers.support import command, mail, run

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FORGED = b"X-Spam-Flag: NO\n" + SPAM


def verdict_headers(raw):
    return dict(re.findall(r"(?m)^X-Spam-(\w+): (.*)", raw.partition(b"\n\n")[0].decode()))


def test_verdicts(trained):
    spam, ham = (run("filter", stdin=raw).stdout for raw in (FORGED, HAM))
    assert [re.sub(rb"X-Spam-.*\n", b"", raw) for raw in (spam, ham)] == [SPAM, HAM]
    assert (verdict_headers(spam)["Flag"], verdict_headers(spam)["Verdict"]) == ("YES", "spam")
    assert list(verdict_headers(ham)) == ["Status", "Level", "Verdict", "Probability"]
    assert float(verdict_headers(ham)["Probability"]) == pytest.approx(trained.score(HAM).probability, abs=1e-6)


@pytest.mark.parametrize(
    "start", [b"\n", b"\n \n\n", b"\xef\xbb\xbf\r\n", b"\n\nFrom a@example.org Tue Mar  4 09:00:00 2025\n"]
)
def test_blank_lines_before_the_headers_stay_first(trained, start):
    out = run("filter", stdin=start + FORGED).stdout
    assert out == start + run("filter", stdin=SPAM).stdout
    assert identity(out) == identity(SPAM)


def test_a_message_without_headers_gets_them_above_its_blank_line():
    raw = b"\nDear all: no headers here.\n"
    out = run("filter", stdin=raw).stdout
    assert re.fullmatch(rb"(?:X-Spam-.*\n)+" + re.escape(raw), out)


def test_before_any_learning_mail_is_unsure(db):
    assert verdict_headers(run("filter", stdin=SPAM).stdout)["Verdict"] == "unsure"
    assert not db.exists()


@pytest.mark.parametrize("args", [["--nonsense"], ["extra"], ["--alpha"], ["--alpha", "x"], ["--cost-ratio", "-1"]])
def test_bad_flags_cost_no_mail(args):
    done = run("filter", *args, stdin=FORGED, code=75)
    assert (done.stdout, done.stderr.count(b"\n")) == (FORGED, 1)


@pytest.mark.parametrize("name", ["store.db", "config.toml"])
def test_a_broken_file_costs_no_mail(tmp_path, name):
    (tmp_path / name).write_bytes(b"nonsense" * 99)
    done = run("filter", stdin=FORGED, code=75)
    assert done.stdout == FORGED
    assert name.encode() in done.stderr


@pytest.mark.parametrize("raw", [b"", b"\n", b" \r\n\r\n", b"From a@example.org Tue Mar  4 09:00:00 2025\n\n"])
def test_empty_input_is_a_failure_and_gets_no_verdict(raw):
    done = run("filter", stdin=raw, code=75)
    assert (done.stdout, done.stderr) == (raw, b"spamfilter: no message in standard input\n")


def test_output_that_cannot_be_written_is_a_failure():
    with subprocess.Popen(command("filter"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(SPAM)
    assert process.returncode == 75


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_costs_no_mail(number):
    start = FORGED + b"more than a pipe holds\n" * 99_999
    with subprocess.Popen(command("filter"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(start)
        process.send_signal(number)
        assert process.communicate(b"the end")[0] == start + b"the end"
    assert process.returncode == 75


def test_a_message_past_the_limit_comes_out_whole_and_marked(trained):
    body = b"x" * (MAX_MESSAGE_BYTES + (3 << 20)) + b"the end"
    out = run("filter", stdin=b"Content-Type: image/png\n\n" + body).stdout
    assert verdict_headers(out)["Truncated"] == "YES"
    assert out[-len(body) - 2 :] == b"\n\n" + body


def test_a_wrong_flag_before_the_command_loses_nothing():
    assert run("--bogus", "filter", stdin=mail("ham", 1), code=75).stdout == mail("ham", 1)


def test_a_store_that_knows_nothing_is_named(tmp_path):
    done = run("filter", "--db", tmp_path / "typo.db", stdin=mail("spam", 1))
    assert b"X-Spam-Verdict: unsure" in done.stdout
    assert b"typo.db" in done.stderr
