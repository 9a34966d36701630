"""A correction labels a message, moves every copy, and gives or ends favour. One undo takes all that back."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from spamfilter import Filter
from spamfilter.accounts.maildir import Maildir
from spamfilter.accounts.state import sole_sync
from spamfilter.engine import digest
from spamfilter.store import records
from spamfilter.store.transaction import put_notes
from tests.helpers.mailboxes import Tree
from tests.helpers.stores import cli, content, counts, deliver, put, rows
from tests.helpers.support import command, mail, run, sent_by, write_mbox

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), sent_by(mail("spam", 900), "news@shop.example")
FLAGGED = b"X-Spam-Verdict: spam\nDelivered-To: reader@example.org\n" + SPAM
OTHER_COPY = b"Received: by mx.example.org id 2\n" + FLAGGED


def correct(label, code=0):
    return cli("learn", f"--{label}", "--id", rows()[-1]["id"], code=code)


def lying(box):
    """Sync, which must learn nothing from our moves, and count the inbox, Junk, and the new ham and spam."""
    assert not box.sync(move=True).done
    return len(box.messages("INBOX")), len(box.messages(box.junk)), counts()[0] - 200, counts()[1] - 200


def rule():
    with Filter(cost_ratio=1) as spamfilter:
        return spamfilter.score(sent_by(mail("spam", 901), "news@shop.example")).rule


@pytest.fixture
def held(trained, tree):
    """A saved Maildir whose Junk holds a message that gained a header after it was judged."""
    deliver(SPAM)
    tree.deliver("Junk", FLAGGED)
    return tree.save()


@contextmanager
def unreachable(tree):
    tree.root.rename(away := tree.root.with_name("away"))
    yield
    away.rename(tree.root)


@pytest.mark.parametrize("synced", [False, True])
def test_every_copy_moves_and_one_undo_takes_all_back(trained, box, synced):
    box.save()
    deliver(SPAM)
    box.deliver(box.junk, FLAGGED, FLAGGED, OTHER_COPY)
    assert not synced or lying(box) == (0, 3, 0, 0)
    assert "Moved it out of Junk." in correct("ham")
    assert (lying(box), rule()) == ((3, 0, 1, 0), "rescued")
    assert "1 new, 3 moved" in cli("log")
    assert "Moved it into Junk." in cli("undo")
    assert (lying(box), rule()) == ((0, 3, 0, 0), "")
    trained.redo()
    assert (lying(box), rule()) == ((3, 0, 1, 0), "rescued")


def test_undoing_spam_puts_each_copy_back_in_its_own_folder(trained, box):
    box.create("Work")
    for folder in ("INBOX", "Work", box.trash):
        box.deliver(folder, HAM)
    deliver(HAM)
    box.save()
    correct("spam")
    assert [box.holds(folder, HAM) for folder in ("INBOX", "Work", box.trash, box.junk)] == [0, 0, 1, 2]
    cli("undo")
    assert (lying(box), box.holds("Work", HAM)) == ((1, 0, 0, 0), 1)


@pytest.mark.parametrize(("label", "tag", "after"), [("ham", "$Junk", (1, 0, 1, 0)), ("spam", "NonJunk", (0, 1, 0, 1))])
def test_a_tag_that_stays_on_corrected_mail_teaches_nothing(trained, hosted, label, tag, after):
    hosted.save()
    deliver(SPAM)
    hosted.deliver(folder := hosted.junk if label == "ham" else "INBOX", FLAGGED, read=True)
    hosted.client.add_flags(hosted.uids(folder, FLAGGED), [tag])
    correct(label)
    assert lying(hosted) == after


def test_notmuch_has_its_tags_changed_and_changed_back(trained, indexed):
    def spam():
        assert not indexed.sync(move=True).done
        return subprocess.check_output(["notmuch", f"--config={indexed.arguments[0][8:]}", "count", "tag:spam"])

    indexed.deliver("INBOX", SPAM)
    assert indexed.sync(move=True).done == {"file": 1}
    indexed.save()
    correct("ham")
    assert spam() == b"0\n"
    cli("undo")
    assert spam() == b"1\n"


def test_a_file_is_moved_and_a_mailbox_or_a_pipe_is_not(held, tmp_path):
    (file := tmp_path / "message.eml").write_bytes(FLAGGED)
    cli("learn", "--ham", write_mbox(tmp_path / "mailbox", [FLAGGED, HAM]))
    run("learn", "--ham", stdin=FLAGGED)
    cli("learn", "--ham", "--no-move", file)
    cli("learn", "--ham", held.path("Junk"))
    assert held.holds("Junk", FLAGGED)
    assert "Moved it out of Junk." in cli("learn", "--ham", file)
    with open(file) as redirected:
        assert b"Moved it into Junk." in subprocess.check_output(command("learn", "--spam"), stdin=redirected)
    assert b"Moved it out of Junk." in run("learn", "--ham", "--move", stdin=FLAGGED).stdout


def test_another_store_moves_no_mail(held, tmp_path):
    (file := tmp_path / "message.eml").write_bytes(FLAGGED)
    cli("learn", "--ham", file, "--db", tmp_path / "trial.db")
    assert held.holds("Junk", FLAGGED)


def test_a_move_with_nothing_to_learn_is_a_run_too(held, trained):
    trained.learn(SPAM, "ham")
    correct("ham")
    assert cli("log").splitlines()[0].endswith(" 1 moved")
    cli("undo")
    assert lying(held) == (0, 1, 1, 0)


def test_undo_does_not_junk_mail_that_the_user_has_filed_since(held):
    correct("ham")
    held.create("Work")
    held.move("INBOX", FLAGGED, "Work")
    assert "Did not move it: it has been moved or deleted since." in cli("undo")
    assert (lying(held), held.holds("Work", FLAGGED)) == ((0, 0, 0, 0), 1)


def test_a_move_is_spared_with_its_lesson_and_can_be_taken_back_later(held, trained):
    correct("ham")
    first = json.loads(cli("log", "--format", "jsonl", "-n", 1))["id"]
    for label in ("spam", "ham"):
        trained.learn(SPAM, label)
    assert "Undid nothing of" in cli("undo", first)
    assert lying(held) == (1, 0, 1, 0)
    for _ in range(3):
        cli("undo")
    assert lying(held) == (0, 1, 0, 0)


def test_redo_does_not_junk_mail_whose_label_was_confirmed_since(trained, tree):
    deliver(HAM)
    tree.deliver("INBOX", HAM, read=True)
    tree.save()
    correct("spam")
    cli("undo")
    correct("ham")
    assert "Redid nothing" in cli("redo")
    assert lying(tree) == (1, 0, 1, 0)


def test_runs_that_are_undone_out_of_order_leave_the_mail_where_it_began(held):
    correct("ham")
    correct("spam")
    second, first = (json.loads(line)["id"] for line in cli("log", "--format", "jsonl", "-n", 2).splitlines())
    for name in (first, second, first):
        cli("undo", name)
    assert lying(held) == (0, 1, 0, 0)


@pytest.mark.parametrize("has_moved", [False, True])
@pytest.mark.parametrize("during", ["learn", "undo"])
def test_an_interrupted_move_teaches_nothing_and_can_be_undone(held, monkeypatch, during, has_moved):
    def interrupt(*args, move=Maildir.move, **options):
        assert not has_moved or move(*args, **options)
        raise KeyboardInterrupt

    if during == "undo":
        correct("ham")
    with monkeypatch.context() as patch:
        patch.setattr(Maildir, "move", interrupt)
        correct("ham", code=130) if during == "learn" else cli("undo", code=130)
    assert not held.sync(move=True).done
    cli("undo")
    assert lying(held) == (0, 1, 0, 0)


def test_a_junk_folder_that_was_renamed_since_the_last_sync_is_known(held):
    held.rename("Junk", "Junk-2026")
    held.create("Junk")
    correct("ham")
    assert lying(held) == (1, 0, 1, 0)


def test_a_drag_still_teaches_after_an_undo_that_found_one_copy_gone(trained, tree):
    deliver(HAM)
    tree.deliver("INBOX", HAM, HAM)
    tree.save()
    correct("spam")
    tree.remove("Junk", HAM)
    cli("undo")
    tree.move("INBOX", HAM, "Junk")
    assert tree.sync().done == {"spam": 1}


def test_a_broken_account_in_the_config_file_stops_no_lesson(trained, tmp_path):
    (tmp_path / "config.toml").write_text("[accounts.home]\n")
    deliver(SPAM)
    assert ("has no location" in correct("ham"), counts()) == (True, (201, 200))


def test_an_account_that_fails_is_named_and_the_move_can_be_finished(held):
    with unreachable(held):
        assert "Did not move it: maildir: " in correct("ham")
    correct("ham")
    with unreachable(held):
        said = cli("undo", code=1)
    assert held.holds("INBOX", FLAGGED)
    cli(*said.split("`")[1].split()[1:])
    assert lying(held) == (0, 1, 1, 0)


def test_a_correction_does_not_wait_for_ever_for_a_busy_sync(held, db, monkeypatch):
    monkeypatch.setattr("spamfilter.accounts.state.LONGEST_WAIT", 0.05)
    with sole_sync(str(db), os.path.realpath(held.root)):
        assert "`sync` is busy with it" in correct("ham")


def test_another_users_copy_stays(trained, tmp_path):
    boxes = {name: Tree(tmp_path / name) for name in ("ann", "ann@example.org", "ann@example.net", "bob")}
    tables = (f'[accounts."{name}"]\nlocation = "{box.root}"\nuser = "{name}"\n' for name, box in boxes.items())
    (tmp_path / "config.toml").write_text("".join(tables))
    for box in boxes.values():
        box.deliver("INBOX", HAM)
    cli("sync")
    deliver(HAM, user="ann@example.org")
    correct("spam")
    assert [box.holds("Junk", HAM) for box in boxes.values()] == [1, 1, 0, 0]


def test_mail_that_an_older_release_synced_is_found_without_an_alias(held):
    held.deliver("Junk", OTHER_COPY)
    held.sync()
    put_notes(held.engine.ledger, dict.fromkeys(held.engine.ledger.notes("sync-aliases/")))
    correct("ham")
    assert lying(held) == (2, 0, 1, 0)


@pytest.mark.parametrize("was_undone", [False, True])
def test_the_moves_that_the_page_kept_in_older_releases_are_reversed(held, was_undone):
    with Filter() as spamfilter:
        spamfilter.learn(FLAGGED, "ham")
        if was_undone:
            spamfilter.undo()
        else:
            held.move("Junk", FLAGGED, "INBOX")
    placement = {"side": "kept", "taught": True} if was_undone else {"side": "junk", "filed": True, "unread": True}
    note = json.dumps([[digest(FLAGGED), not was_undone, "." if was_undone else ".Junk", placement]])
    put(held.engine.site, {records.note_key(f"web/moves/{held.engine.ledger.runs()[0].id}"): note.encode()})
    before = content(held.engine.site)
    cli(verb := "redo" if was_undone else "undo", "--dry-run")
    assert content(held.engine.site) == before
    cli(verb)
    assert lying(held) == ((1, 0, 1, 0) if was_undone else (0, 1, 0, 0))
