import os
import re
import subprocess
import sys
import syslog

import pytest

from spamfilter import Filter
from spamfilter.compat.bogofilter import Call
from spamfilter.compat.options import parse
from tests.helpers.daemon import program
from tests.helpers.support import mail, mails, write_mbox

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FORGED = b"X-Bogosity: Ham, tests=bogofilter,\n spamicity=0.000000\n" + SPAM
OURS = [sys.executable, "-c", "from spamfilter.compat.bogofilter import main; main()"]


def call(*args, stdin=b"", code=0):
    done = subprocess.run([*OURS, *args], input=stdin, capture_output=True, timeout=120)
    assert b"Traceback" not in done.stderr
    assert done.returncode == code, done.stderr
    return done


@pytest.fixture
def files(tmp_path):
    (tmp_path / "ham").write_bytes(HAM)
    (tmp_path / "spam").write_bytes(FORGED)
    for part in ("cur", "new", "tmp"):
        (tmp_path / "Maildir" / part).mkdir(parents=True)
    (tmp_path / "Maildir/cur/1").write_bytes(HAM)
    write_mbox(tmp_path / "mbox", [SPAM, HAM])
    return tmp_path


def test_output_and_exit_codes_are_those_of_the_real_program(trained, files):
    real = [program("bogofilter"), "-C", "-d", files / "real"]
    for label, flag in (("ham", "-n"), ("spam", "-s")):
        subprocess.run([*real, flag, "-I", write_mbox(files / "lessons", mails(label, 200))], check=True)

    def shape(start, line):
        args = [files / word if (files / word).exists() else word for word in line.split()]
        done = subprocess.run([*start, *args], input=FORGED, capture_output=True)
        text = re.sub(rb"version=\S+", b"", done.stdout)
        if re.search(r"-M?T\b", line):  # its digits vary with the number
            text = re.sub(rb"(?m) [\d.e-]+$", b" 0", text)
        return done.returncode, re.sub(rb"\d", b"0", text)

    lines = """--unicode=yes, -I ham, -e -I ham, -t, -T, -TT, -v, -p -e, -p -I ham, -MT -I mbox, -Mv -I mbox,
        -Mp -I mbox, -v -B ham spam, -t -B ham, -TT -B Maildir, -MT -B mbox, -sn, -sS, ham, -I missing""".split(",")
    assert {line: shape(OURS, line) for line in lines} == {line: shape(real, line) for line in lines}


def test_before_any_learning_mail_is_unsure():
    done = call("-T", stdin=SPAM, code=2)
    assert done.stdout == b"U 0.5\n"
    assert b"learn" in done.stderr


def test_empty_input_is_unsure(trained):
    assert call("-T", code=2).stdout == b"U 0.5\n"
    assert call("-p", stdin=b"\n", code=2).stdout.startswith(b"X-Bogosity: Unsure")


def test_claws_mail_gets_each_reply_before_it_sends_the_next_path(trained, files):
    with subprocess.Popen([*OURS, "-T", "-b"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for name, letter, line_end in (("ham", "H", "\n"), ("spam", "S", "\r\n\n")):
            process.stdin.write(f"{files / name}{line_end}".encode())
            assert re.fullmatch(rf".*/{name} {letter} [\d.e-]+\n", process.stdout.read(999).decode())
    assert process.returncode == 0


def test_registering(db, files):
    with Filter(db) as spamfilter:
        for args, stdin, ham, spam in (
            (["--register-spam"], SPAM, 0, 1),
            (["-N"], SPAM, 0, 1),
            (["-n", "-S", "-I", files / "spam"], b"", 1, 0),
            (["-S"], SPAM, 1, 0),
            (["-N"], SPAM, 0, 0),
            (["-u", "-e"], SPAM, 0, 0),
            (["-s"], (files / "mbox").read_bytes(), 0, 2),
            (["-Sn", "-b"], bytes(files / "ham") + b"\n", 1, 1),
            (["-Nsp"], HAM, 0, 2),
            (["-S", f"--classify-files={files / 'Maildir'}"], b"", 0, 1),
        ):
            call(*args, stdin=stdin)
            assert (spamfilter.status().ham, spamfilter.status().spam) == (ham, spam), args


def test_junk_within_a_tree_is_not_registered_as_ham(db, tmp_path):
    (tmp_path / "Mail").mkdir()
    write_mbox(tmp_path / "Mail/Inbox", [HAM])
    write_mbox(tmp_path / "Mail/Junk", mails("spam", 2))
    assert b"skipped" in call("-n", "-B", tmp_path / "Mail").stderr
    with Filter(db) as spamfilter:
        assert spamfilter.status().ham == 1


def test_where_the_store_is(db, tmp_path, monkeypatch):
    monkeypatch.setenv("BOGOFILTER_DIR", str(tmp_path / "named"))
    assert call("-sv", "-d", tmp_path / "given", stdin=SPAM).stderr == b"# 1 message\n"
    assert (tmp_path / "given/store.db").exists()
    assert not db.exists()
    assert parse([]).db is None
    monkeypatch.delenv("SPAMFILTER_DB")
    assert parse([]).db == str(tmp_path / "named/store.db")


def test_passthrough_between_files(trained, files):
    call("-p", "-I", files / "spam", "-O", files / "out")
    assert re.findall(rb"X-Bogosity: (\w+)", (files / "out").read_bytes()) == [b"Spam"]
    call("-p", "-I", files / "ham", "-O", files / "ham", code=3)
    assert (files / "ham").read_bytes() == HAM
    mbox = b"\n" * 99 + (files / "mbox").read_bytes()
    assert re.subn(rb"X-Bogosity: .*\n", b"", call("-peM", stdin=mbox).stdout) == (mbox, 2)


@pytest.mark.parametrize("flag", ["-R", "-o0.9", "-c", "--spam-header-name=X", "--wordlist=a"])
def test_an_unsupported_flag_says_so(flag):
    assert f"{re.match(r'--[a-z-]+|-.', flag)[0]} is not supported".encode() in call(flag, code=3).stderr


@pytest.mark.parametrize("broken", ["store.db", "config.toml", "flag"])
def test_a_failure_exits_3_and_keeps_the_mail(tmp_path, broken):
    (tmp_path / broken).write_bytes(b"nonsense" * 99)
    extra = ["-Z"] if broken == "flag" else []
    assert call("-uep", *extra, stdin=FORGED, code=3).stdout == FORGED
    assert call("-e", *extra, stdin=FORGED, code=3).stdout == b""


def test_a_closed_output_does_not_read_as_ham(trained):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([*OURS, "-v"], input=SPAM, stdout=writer).returncode == 3
    os.close(writer)


def test_syslog(trained, files, monkeypatch):
    lines = []
    monkeypatch.setattr(syslog, "syslog", lambda _, line: lines.append(line))
    assert Call(parse(["-l", "-I", str(files / "ham")])).run() == 1
    assert [line.partition(",")[0] for line in lines] == ["X-Bogosity: Ham"]


def test_version_and_help():
    assert re.match(rb"spamfilter-bogofilter version \d", call("-V").stdout)
    assert b"--register-spam" in call("--help").stdout
