import email
import email.policy
import math
import os
import shutil
import subprocess
import sys
from collections import Counter
from email.message import EmailMessage

import numpy as np
import pytest

from benchmarks import ablation, accounts, accuracy, habits, rewriting, server, speed, trials
from benchmarks.corpora import Labelled
from spamfilter import tokens
from spamfilter.evaluation.examples import prepare
from spamfilter.evaluation.replay import Trial, replay
from spamfilter.features.extract import extract
from spamfilter.features.vector import FIELD_MASK, Field
from tests.helpers.bilingual import written
from tests.helpers.support import ROOT, mail

pytestmark = pytest.mark.slow

MAIL = [Labelled(number % 3 == 0, mail("ham" if number % 3 else "spam", number)) for number in range(60)]


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {', '.join(programs)}")


@pytest.fixture
def corpora(tmp_path):
    for index in "spamassassin/index", "spamassassin/index.shuffled", "enron1/index":
        path = tmp_path / "corpora" / index
        path.parent.mkdir(parents=True, exist_ok=True)
        for number, message in enumerate(MAIL):
            path.with_name(str(number)).write_bytes(message.raw)
        path.write_text("".join(f"{'spam' if m.is_spam else 'ham'} {number}\n" for number, m in enumerate(MAIL)))
    return tmp_path / "corpora"


def benchmark(name, *args, code=0):
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=600)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done.stderr if code else done.stdout


def tables(output):
    """Return each table's rows, having checked that they are all as wide as its head."""
    blocks = [block.splitlines() for block in output.split("\n\n") if block.startswith("|")]
    found = [[line[2:-2].split(" | ") for line in block] for block in blocks]
    assert all(len(rows) > 2 and len(set(map(len, rows))) == 1 for rows in found)
    return [rows[2:] for rows in found]


@needs("time")
def test_costly_mail_has_a_figure_for_each_kind_and_size():
    ((parts, entities),) = tables(benchmark("costly", "parts", "entities", "--size", 100, "--size", 60_000))
    assert [cell.endswith("MiB*") for cell in (*parts[1:], *entities[1:])] == [False, True, False, False]


@needs("bogofilter")
def test_accuracy_prints_every_section_and_draws(corpora, tmp_path):
    found = tables(benchmark("accuracy", corpora, "--draws", 1, "--plot", tmp_path / "roc.png"))
    assert len(found) == len(accuracy.SECTIONS)
    assert all(float(ours) < 20 and float(theirs) < 20 for _, ours, theirs, _ in found[0][:-1])
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")


@needs("bogofilter")
def test_every_habit_is_measured_for_both_filters(corpora):
    rows, with_unsure = tables(benchmark("habits", corpora, "--draws", 1))
    assert [row[0] for row in rows] == [row[0] for row in with_unsure] == list(habits.LIVES)
    assert all(row[3] == "0.00%" for row in rows)


def test_a_second_look_and_the_forecast_are_measured(corpora, monkeypatch, capsys):
    for name, value in {"UNSURE": 5, "LEARNED": 4, "SAVED": 40, "NEXT": 10}.items():
        monkeypatch.setattr(accounts, name, value)
    accounts.main([str(corpora)], standalone_mode=False)
    looks, forecasts = tables(capsys.readouterr().out)
    assert ([row[0] for row in looks], [row[0] for row in forecasts]) == (["on", "off"], ["enron1", "spamassassin"])


def test_sharing_a_model_is_compared_with_one_each(corpora, monkeypatch, capsys):
    shutil.copytree(corpora / "enron1", corpora / "enron2")
    for name, value in {"SAVED": 30, "NEXT": 15, "MISTAKES": {"All": (10, 10)}}.items():
        monkeypatch.setattr(server, name, value)
    server.main(["sharing", str(corpora)], standalone_mode=False)
    ((row,),) = tables(capsys.readouterr().out)
    assert (row[0], row[3]) == ("All", "0.00%")


@needs("dovecot", "time")
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can open the mailboxes")
def test_a_pass_over_every_mailbox_is_timed():
    ((first, second),) = tables(benchmark("server", "sweep", "--users", 2, "--messages", 20))
    assert (first[0], float(second[1]) > 0) == ("The first", True)


@needs("bogofilter")
def test_each_of_two_languages_is_measured_for_both_filters(corpora):
    assert "'chinese'" in benchmark("languages", corpora, code=2)
    (corpora / "chinese").mkdir()
    index = [(label, number) for number in range(20) for label in ("ham", "spam")]
    for label, number in index:
        (corpora / "chinese" / f"{label}{number}").write_bytes(written("Chinese", label, number))
    (corpora / "chinese" / "index").write_text("".join(f"{label} {label}{number}\n" for label, number in index))
    (rows,) = tables(benchmark("languages", corpora))
    assert Counter(row[2] for row in rows) == {"spamfilter": 4, "bogofilter": 4}
    assert all(row[4] == "0.00%" for row in rows)


def test_ablation_has_a_row_for_every_part(corpora):
    errors, losses, _ = tables(benchmark("ablation", corpora, "--draws", 1))
    assert [row[0] for row in errors] == [row[0] for row in losses] == list(ablation.PARTS)


@needs("bogofilter", "spamc", "time")
def test_speed_prints_every_section(corpora):
    assert len(tables(benchmark("speed", corpora, "--runs", 1, "--messages", 20))) == len(speed.SECTIONS)


def test_family_compares_the_models_named(corpora):
    (rows,) = tables(benchmark("family", corpora, "--model", "fieldwise", "--model", "bernoulli"))
    assert [row[0] for row in rows] == ["`fieldwise`", "`bernoulli`"]


def test_review_ends_with_every_label(corpora):
    (rows,) = tables(benchmark("review", corpora, "--trials", 1, "--labels", 10))
    assert [row[0] for row in rows] == ["10", "40"]


def test_the_first_day_is_measured_on_each_corpus(corpora):
    (rows,) = tables(benchmark("first_day", corpora, "--trials", 1))
    assert all(float(row[1]) < float(row[3]) for row in rows)


@needs("redis-server", "redis-cli")
def test_a_failover_gives_no_wrong_verdict_and_leaves_the_store_whole():
    (rows,) = tables(benchmark("failover", "--trials", 1, "--timeout", 2))
    assert [(row[1].endswith(" s"), row[2], row[5]) for row in rows] == [(True, "0", "whole")] * 2


def test_campaigns_are_measured_on_two_folders(corpora):
    (rows,) = tables(benchmark("campaigns", corpora, "--trials", 1))
    assert [row[0] for row in rows] == ["20 spam and 20 ham", "20 spam and 5 ham"]


def test_load_is_answered():
    (rows,) = tables(benchmark("load", "--clients", 2, "--seconds", 1))
    assert rows[0][0] == "CHECK"


def test_a_missing_corpus_or_message_is_named(corpora):
    assert "has an index" in benchmark("family", corpora / "enron1", code=2)
    assert "'sms'" in benchmark("review", corpora, "--corpus", "sms", code=2)
    (corpora / "enron1" / "7").unlink()
    assert "no such file" in benchmark("accuracy", corpora, "calibration", code=1)


@pytest.mark.parametrize("part", [part for part in ablation.SWITCHES if part != ablation.NOTHING])
def test_each_switch_reaches_the_model_and_is_put_back(part):
    examples = prepare(MAIL)
    whole = replay(examples).log_odds
    assert not np.allclose(ablation.replay_without(part, examples).log_odds, whole)
    assert np.array_equal(replay(examples).log_odds, whole)


def test_removing_a_field_leaves_the_rest():
    vector = extract(MAIL[0].raw, "utf-8").vector
    others = [pair for pair in zip(*vector, strict=True) if pair[0] & FIELD_MASK != Field.BODY]
    assert list(zip(*ablation.without_field(vector, "body"), strict=True)) == others
    assert 0 < len(others) < len(vector.ids)


def test_a_bound_retires_only_when_it_is_reached():
    examples = prepare(MAIL + MAIL[:5])
    assert np.array_equal(trials.bounded(examples, 1000).log_odds, replay(examples).log_odds)
    assert trials.bounded(examples, 8).learned == 16


def test_excess_cost_is_against_the_best_cut():
    # At ln 9 a ham is lost and a spam missed, for 10; a cut above that ham misses two spam.
    trial = Trial("", np.array([False, False, True, True, True]), np.array([-5, 3, 1, 2.5, 8]), [])
    assert math.isclose(accuracy.excess_cost(trial, 9), 10 / 2)


@pytest.mark.parametrize("encoding", ["8bit", "base64", "quoted-printable"])
def test_padding_is_in_every_text_that_a_reader_sees(encoding):
    message = EmailMessage()
    message.set_content("cheap café", cte=encoding)
    message.add_alternative("<html><body>cheap café</body></html>", subtype="html", cte=encoding)
    message.add_attachment("untouched", filename="note.txt", cte=encoding)
    padded = rewriting.pad(message.as_bytes(), ["garden", "agenda"])
    parts = email.message_from_bytes(padded, policy=email.policy.default).walk()
    assert [part.get_content().split() for part in parts if not part.is_multipart()] == [
        ["cheap", "café", "garden", "agenda"],
        ["<html><body>cheap", "café", "garden", "agenda", "</body></html>"],
        ["untouched"],
    ]
    assert {"garden", "agenda"} <= set(tokens(padded)["body"])


def test_reworded_copies_differ_and_bring_new_words():
    copies = rewriting.reworded_copies(MAIL, 3 * len(MAIL))
    assert len({example.digest for example in prepare(copies)}) == len(copies)
    first, every = ({word for m in some for word in rewriting.body_words(m.raw)} for some in (copies[:60], copies))
    assert len([word for word in every - first if word.isalpha()]) > 20


def test_the_web_page_has_a_time_for_each_screen():
    (screens,) = tables(benchmark("web", "--rows", 200, "--repeats", 1))
    assert {"Mail to check", "Overview", "Lessons"} < {title for title, *_ in screens}
