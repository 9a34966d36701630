import subprocess

import pytest

from spamfilter.store.transaction import put_notes
from tests.helpers.mailboxes import Tree
from tests.helpers.support import command, mail, mails, run

HAM, SPAM = mail("ham", 1000), mail("spam", 1000)


@pytest.mark.parametrize("verbatim", [False, True])
@pytest.mark.parametrize("junk", ["Spam", "垃圾邮件", "&V4NXPpCuTvY-", "[Gmail]/Spam", "INBOX/junk"])
def test_both_layouts_and_the_usual_names(tmp_path, verbatim, junk):
    tree = Tree(tmp_path / "Mail", verbatim)
    tree.create(junk)
    tree.deliver("INBOX", HAM, read=True)
    tree.deliver(junk, SPAM)
    tree.sync()
    assert (tree.label(HAM), tree.label(SPAM)) == ("ham", "spam")


def test_filing_keeps_flags_and_sizes_but_not_the_uid_of_mbsync(tree, trained):
    (tree.root / "cur" / f"1700000000.1_1.host,S={len(SPAM)},U=17:2,F").write_bytes(SPAM)
    tree.sync(move=True)
    (filed,) = tree.files("Junk")
    assert filed.name.endswith(f",S={len(SPAM)}:2,F") and "U=" not in filed.name
    assert (filed.parent.name, filed.read_bytes()) == ("cur", SPAM)


def test_a_link_is_not_a_second_folder(tree):
    (tree.root / ".Alias").symlink_to(".Junk")
    tree.deliver("Junk", SPAM)
    assert (tree.sync().fetched, tree.label(SPAM)) == (1, "spam")


def test_files_that_are_not_mail_are_passed_over(tree):
    tree.deliver("INBOX", b"", b"%PDF-1.4", HAM, read=True)
    (tree.root / "cur" / "folder:2,S").mkdir()
    tree.sync()
    assert (tree.counts(), len(tree.warnings)) == ((1, 0), 2)


def test_syncs_at_the_same_time_take_turns(tree, trained):
    tree.deliver("INBOX", *mails("spam", 40, 1000))
    processes = [subprocess.Popen(command("sync", tree.root, "--move"), stdout=subprocess.PIPE) for _ in range(3)]
    assert sum(process.communicate()[0].count(b"file  ") for process in processes) == 40
    tree.sync()
    assert (len(tree.messages("Junk")), tree.counts()) == (40, (200, 200))


def test_a_dry_run_lists_safely_and_makes_no_store(tree, db):
    tree.deliver("Junk", b"From: a@example.net\nSubject: win\x1b[2J now\n\nprize\n")
    output = run("sync", tree.root, "--dry-run").stdout.decode()
    assert "spam  Junk" in output and "win [2J now" in output and "would learn 0 ham and 1 spam" in output
    assert not list(db.parent.glob("store.db*"))


def test_the_grace_period_and_the_folders_can_be_set(tree):
    tree.create("Work")
    run("sync", tree.root, "--archive", "work")
    tree.deliver("Work", HAM, read=True)
    assert b"1 in the grace period" in run("sync", tree.root, "--archive", "work").stdout
    run("sync", tree.root, "--archive", "work", "--grace-days", 0)
    assert tree.label(HAM) == "ham"


def test_mistakes_are_explained(tree, tmp_path):
    (tmp_path / "empty").mkdir()
    for arguments, complaint in [
        ([tmp_path / "absent"], b"no such folder"),
        ([tmp_path / "config.toml"], b"not a Maildir"),
        ([tmp_path / "empty"], b"has no inbox"),
        ([tree.path("Junk")], b"would be taken for the inbox"),
        ([tree.root, "--junk", "Junque"], b"no folder named Junque; it has: INBOX, Junk, Trash"),
        ([tree.root, "--ignore", "Junk", "--move"], b"no Junk folder"),
        ([tree.root, "--grace-days", "-1"], b"0 or more"),
    ]:
        assert complaint in run("sync", *arguments, code=1).stderr


def test_memory_from_a_newer_release_is_refused(tree):
    tree.sync()
    (name,) = tree.engine.ledger.notes("sync/")
    put_notes(tree.engine.ledger, {name: b'{"format":99}'})
    assert b"newer spamfilter" in run("sync", tree.root, code=1).stderr
