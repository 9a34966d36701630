import csv
import io
import json
import os
import signal
import subprocess
import sys

import pytest

from spamfilter.cli.main import COMMANDS
from tests.helpers.support import command, json_lines, mail, mails, run, write_mbox

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
SEPARATOR = b"From a@example.org Tue Mar  4 09:00:00 2025\n"


def large(label, count):
    return [raw + b"filler text\n" * 2000 for raw in mails(label, count)]


def test_rows_in_each_format(trained, tmp_path):
    box = write_mbox(tmp_path / "box", [mail("ham", 900), mail("spam", 900)])
    rows = json_lines("score", box)
    table = list(csv.DictReader(io.StringIO(run("score", box, "--format", "TSV").stdout.decode()), delimiter="\t"))

    assert [(row["index"], row["verdict"], row["truncated"]) for row in rows] == [(1, "ham", False), (2, "spam", False)]
    assert [list(row) for row in table] == [list(row) for row in rows]
    assert float(table[1]["log_odds"]) == pytest.approx(rows[1]["log_odds"])
    assert [line.split()[1] for line in run("score", box).stdout.splitlines()] == [b"verdict", b"ham", b"spam"]


def test_costs_set_the_verdict(trained):
    assert json_lines("score", "--cost-ratio", 1e30, stdin=mail("spam", 900))[0]["verdict"] == "unsure"
    assert json_lines("score", "--unsure-above", 0, stdin=mail("ham", 900))[0]["verdict"] == "unsure"


def test_without_both_classes_all_is_unsure_and_it_says_what_to_do(db):
    assert b"learn --ham" in run("score", stdin=mail("ham", 1)).stderr
    assert not db.exists()
    run("learn", "--spam", stdin=mail("spam", 1))
    done = run("score", "--cost-ratio", 1, stdin=mail("spam", 1))
    assert b"unsure" in done.stdout
    assert b"no ham has been learned" in done.stderr


@pytest.mark.parametrize(
    "args", [["score", "--format", name] for name in ("table", "tsv", "jsonl")] + [["explain"], ["tokens"]]
)
def test_mail_text_cannot_steer_the_terminal(trained, args):
    subject = b"=?utf-8?q?=3Dcmd=1B[2J=09=0Aforged=C2=9B=E2=80=AE=E5=8F=91?= =?utf-7?q?+2AA-?="
    out = run(*args, stdin=b"Subject: " + subject + b"\n\n\x1b[2J").stdout.decode()
    assert not set(out) & set("\x1b\x9b\u202e")
    assert "\nforged" not in out
    assert "\t=cmd" not in out


def test_an_ascii_terminal_gets_valid_json(trained):
    rows = json_lines("score", stdin="Subject: 发票 é 😀\n\n".encode(), env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert rows[0]["subject"] == "发票 é 😀"


def test_jobs_keep_the_order(trained, tmp_path):
    box = write_mbox(tmp_path / "box", large("ham", 150) + large("spam", 150))
    assert json_lines("score", box, "--jobs", 3) == json_lines("score", box, "--jobs", 1)


@pytest.mark.parametrize("earlier", [0, 150], ids=["alone", "with workers"])
def test_a_row_comes_while_the_input_is_open_and_ctrl_c_is_quiet(trained, earlier, tmp_path):
    box = write_mbox(tmp_path / "box", large("ham", earlier) or [mail("ham", 1)])
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would the child
    with subprocess.Popen(command("score", box, "-", "--format", "jsonl", "--jobs", 2), **PIPES) as scorer:
        scorer.stdin.write(SEPARATOR + mail("spam", 900) + b"\n" + SEPARATOR)
        scorer.stdin.flush()
        row = next(row for row in map(json.loads, scorer.stdout) if row["source"] == "-")
        scorer.send_signal(signal.SIGINT)
        assert (row["verdict"], scorer.wait(60), scorer.stderr.read()) == ("spam", 130, b"")


def test_a_closed_pipe_is_quiet(trained, tmp_path):
    box = write_mbox(tmp_path / "box", mails("ham", 9000))
    with subprocess.Popen(command("score", box), **PIPES) as scorer:
        scorer.stdout.readline()
        scorer.stdout.close()
        assert (scorer.wait(60), scorer.stderr.read()) == (141, b"")


def test_scoring_imports_nothing_heavy(trained):
    timed = [sys.executable, "-X", "importtime", "-m", "spamfilter", "score"]
    log = subprocess.run(timed, input=mail("ham", 1), capture_output=True, check=True).stderr.decode()
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {
        "numpy",
        "scipy",
        "tqdm",
        "multiprocessing",
        "spamfilter._primitives.pool",
        "spamfilter.clues",
    }


def test_every_command_has_help_with_an_example_and_completes():
    from click.testing import CliRunner

    from spamfilter.cli.main import cli

    for name in COMMANDS:
        assert f"spamfilter {name}" in CliRunner().invoke(cli, [name, "--help"]).output.partition("\n")[2]
    asking = {"_SPAMFILTER_COMPLETE": "bash_complete", "COMP_WORDS": "spamfilter sc", "COMP_CWORD": "1"}
    assert run(env=os.environ | asking).stdout == b"plain,score\n"
