import gzip
import json
import os

import pytest

from tests.helpers.support import json_lines, mail, mails, run, write_mbox


def counts():
    status = json.loads(run("status", "--format", "json").stdout)
    return status["ham"], status["spam"], status["unlabelled"]


def test_it_says_what_changed(tmp_path):
    run("learn", "--ham", write_mbox(tmp_path / "ham", mails("ham", 3)))
    run("learn", "--spam", stdin=mail("spam", 0))
    done = run("learn", "--spam", write_mbox(tmp_path / "mixed", [mail("ham", 0), *mails("spam", 3)]))
    assert b"2 new, 1 relabelled, 1 already known" in done.stdout
    assert b"Forgot 3 messages" in run("forget", tmp_path / "ham").stdout
    assert counts() == (0, 3, 0)


def test_one_message_shows_its_score_before_and_after(trained):
    before = trained.score(mail("ham", 900)).log_odds
    said = run("learn", "--spam", stdin=mail("ham", 900)).stdout.decode()
    assert f"{before:+.2f}. After" in said
    assert said.endswith(f"{trained.score(mail('ham', 900)).log_odds:+.2f}.\n")


def test_a_corpus(tmp_path):
    for label in ("ham", "spam"):
        (tmp_path / label).write_bytes(mail(label, 1))
    (tmp_path / "index").write_text("ham ham\nspam spam\n")
    assert b"--corpus" in run("learn", "--ham", tmp_path / "index", code=1).stderr
    run("learn", "--corpus", tmp_path / "index")
    assert counts() == (1, 1, 0)


def test_attached_messages_are_learned_and_the_report_is_not():
    head = b"Subject: Fwd\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee below.\n"
    report = head + b"".join(b"--b\nContent-Type: message/rfc822\n\n" + raw for raw in mails("spam", 2)) + b"--b--\n"
    run("learn", "--spam", "--attached", stdin=report)
    assert b"1 already known" in run("learn", "--spam", stdin=mail("spam", 1)).stdout
    assert b"no attached messages" in run("learn", "--spam", "--attached", stdin=mail("ham", 1), code=1).stderr
    assert counts() == (0, 2, 0)


def test_unlabelled_mail_can_be_dropped_exactly(trained, tmp_path):
    box = write_mbox(tmp_path / "box", mails("ham", 20, 500) + mails("spam", 20, 500))
    before = json_lines("score", box)
    run("learn", "--unlabelled", box)
    assert counts() == (200, 200, 40)
    assert json_lines("score", box) != before
    run("forget", "--unlabelled")
    assert json_lines("score", box) == before


def test_mistakes_are_refused_before_anything_is_learned(db, tmp_path):
    box = write_mbox(tmp_path / "box", mails("ham", 2))
    assert b"exactly one" in run("learn", box, code=2).stderr
    assert b"exactly one" in run("learn", "--ham", "--spam", box, code=2).stderr
    assert b"gone: no such file" in run("learn", "--ham", box, tmp_path / "gone", code=1).stderr
    assert b"no mail in standard input" in run("learn", "--ham", code=1).stderr
    run("forget", box)
    assert not db.exists()


def test_what_came_before_a_broken_source_is_kept_and_reported(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(mail("ham", 9))[:-30])
    done = run("learn", "--ham", write_mbox(tmp_path / "box", mails("ham", 3)), tmp_path / "cut.gz", code=1)
    assert b"learned 3 messages before that" in done.stderr
    assert counts() == (3, 0, 0)


def test_junk_within_a_tree_is_not_learned_as_ham(tmp_path):
    for name, label in (("INBOX", "ham"), ("垃圾邮件", "spam")):
        (tmp_path / "Mail" / name / "cur").mkdir(parents=True)
        (tmp_path / "Mail" / name / "cur/1").write_bytes(mail(label, 1))
    write_mbox(tmp_path / "Mail/Junk", mails("spam", 3))
    assert run("learn", "--ham", tmp_path / "Mail").stderr.count(b"skipped") == 2
    run("learn", "--spam", tmp_path / "Mail/Junk")
    assert counts() == (1, 3, 0)


def test_a_correction_does_not_load_numpy(trained):
    profiled = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    imports = run("learn", "--spam", stdin=mail("ham", 0), env=profiled).stderr
    assert b"spamfilter.models.newton" in imports
    assert b"numpy" not in imports


def test_rows_are_those_that_score_numbered_over_several_sources(trained, tmp_path):
    boxes = [write_mbox(tmp_path / name, mails("spam", 3, first)) for name, first in (("a", 500), ("b", 600))]
    scored = json_lines("score", *boxes)
    said = run("learn", "--ham", *boxes, "--row", 5, "--row", 2, "--row", 5).stdout.decode()
    assert [row["index"] for row in scored if row["subject"] in said] == [2, 5]
    assert trained.learn([mail("spam", 501), mail("spam", 601)], "ham").known == 2
    explained = run("explain", *boxes, "--row", 2, "--row", 5, "--format", "json").stdout.splitlines()
    assert [json.loads(line)["score"]["message_id"] for line in explained] == [scored[n]["message_id"] for n in (1, 4)]
    run("forget", "--row", 2, stdin=boxes[1].read_bytes())
    assert trained.status().ham == 201


def test_a_row_past_the_end_teaches_nothing(trained, tmp_path):
    box = write_mbox(tmp_path / "box", mails("spam", 3, 500))
    assert b"no row 4" in run("learn", "--spam", box, "--row", 1, "--row", 4, code=1).stderr
    assert trained.status().spam == 200


def test_reading_a_message_leaves_a_maildirs_rows_as_they_were(trained, tree):
    tree.deliver("INBOX", *(messages := mails("spam", 3, 500)))
    tree.flag("INBOX", messages[2], "S")
    run("learn", "--spam", tree.root, "--row", 2)
    assert [tree.label(raw) for raw in messages] == [None, "spam", None]


@pytest.mark.parametrize(
    ("start", "between", "said"),
    [
        (b"#! rnews 9\n", b"#! rnews 9\n", b"a batch"),
        (b"Main folder".ljust(128, b"\0"), b"\x1a", b"Pegasus"),
        (b"", b"\nFrom a@example.com Tue Mar  4 09:00:00 2025\n", b"first line is missing"),
        (b"", b"\1\1\1\1\n", b"first line is missing"),
    ],
)
def test_no_mailbox_passes_for_one_message_in_silence(tmp_path, start, between, said):
    (box := tmp_path / "box").write_bytes(start + between.join(mails("ham", 3)))
    assert said in run("learn", "--ham", box, code=bool(start)).stderr


def test_a_table_in_chinese_is_known_and_a_cut_text_is_warned_of(tmp_path):
    (tmp_path / "texts").write_text("ham\t明天开会\nspam\t代开发票\n", "utf-8")
    (tmp_path / "cut.csv").write_text("label,text,date\nham,hello, there,\n")
    assert b"2 messages" in run("learn", "--corpus", tmp_path / "texts").stdout
    assert b"cut its text short" in run("learn", "--corpus", tmp_path / "cut.csv").stderr
