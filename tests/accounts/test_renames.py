"""A renamed folder is the same folder. Tests of `any_box` run on a Maildir tree, on Dovecot and on notmuch."""

import pytest

from spamfilter.accounts import renames
from spamfilter.accounts.roles import Role, assign
from spamfilter.store.transaction import put_notes
from tests.helpers.support import mail, mails, run

pytestmark = pytest.mark.slow

HAM, SPAM = mails("ham", 4, 1000), mails("spam", 4, 1000)


def teaches_nothing(box, **options):
    before = box.counts()
    reports = [box.sync(after_days=days, **options) for days in (0, 0, 2, 5)]
    return box.counts() == before and not any(report.done or report.held for report in reports)


@pytest.mark.parametrize("how", ["rename", "rebuild"])
@pytest.mark.parametrize(("name", "new_junk"), [("Junk-2026", True), ("Rubbish", False), ("Archive/Old", True)])
def test_junk_under_another_name_is_still_junk(any_box, how, name, new_junk):
    box = any_box
    box.create("Archive")
    box.deliver("INBOX", *HAM, read=True)
    box.deliver(box.junk, *SPAM[:2], read=True)
    box.sync()
    getattr(box, how)(box.junk, name)
    if new_junk:
        box.create(box.junk)
    assert teaches_nothing(box)
    box.move(name, SPAM[0], "INBOX")
    box.move("INBOX", HAM[0], name)
    assert box.sync().done == {"ham": 1, "spam": 1}


def test_what_we_filed_stays_unlearned_and_new_spam_goes_to_the_new_junk(box, trained):
    box.deliver("INBOX", SPAM[0])
    box.sync(move=True)
    box.sync(move=True)
    box.rename(box.junk, "Aged")
    box.create(box.junk)
    assert teaches_nothing(box, move=True)
    box.deliver("INBOX", SPAM[1])
    box.sync(move=True)
    assert (box.messages("Aged"), box.messages(box.junk)) == ([SPAM[0]], [SPAM[1]])


def test_junk_renamed_before_our_filing_was_seen_there(box, trained):
    box.deliver("INBOX", SPAM[0])
    box.sync(move=True)
    box.rename(box.junk, "Aged")
    box.create(box.junk)
    assert teaches_nothing(box, move=True)


@pytest.mark.parametrize("name", ["Junk-2026", "Archive", "Archive/Junk", "Trash/Old"])
def test_junk_renamed_and_renamed_back(any_box, name):
    box = any_box
    box.deliver(box.junk, *SPAM, read=True)
    box.sync()
    name = name.replace("Trash", box.trash)
    box.rename(box.junk, name)
    assert teaches_nothing(box)
    box.rename(name, "Spam")
    assert teaches_nothing(box)
    box.move("Spam", SPAM[0], "INBOX")
    assert box.sync().done == {"ham": 1}


@pytest.mark.parametrize("new_junk", [False, True])
@pytest.mark.parametrize("days", [0, 3])
def test_a_rename_with_a_pass_between_its_halves(tree, tmp_path, new_junk, days):
    tree.deliver("Junk", *SPAM, read=True)
    tree.sync()
    tree.path("Junk").rename(tmp_path / "away")
    if new_junk:
        tree.create("Junk")
    tree.sync()
    tree.sync(after_days=days)
    (tmp_path / "away").rename(tree.path("Archive/2026"))
    assert teaches_nothing(tree)


def test_junk_moved_to_the_archive_with_only_unseen_spam_in_it(box):
    box.sync()
    box.deliver(box.junk, *SPAM, read=True)
    box.rename(box.junk, "Archive/Old")
    box.create(box.junk)
    assert teaches_nothing(box)


def test_renaming_many_folders_does_not_weigh_them_all_for_each(tree, monkeypatch):
    for number in range(40):
        tree.create(f"Work/{number}")
        tree.deliver(f"Work/{number}", mail("ham", number))
    tree.sync()
    for number in range(40):
        tree.rename(f"Work/{number}", f"Job/{number}")
    weighed = []
    monkeypatch.setattr(renames, "assign", lambda folders, *rest: weighed.extend(folders) or assign(folders, *rest))
    assert len(tree.sync().renamed) == 40
    assert len(weighed) < 200


def test_a_rename_by_copying_and_later_deleting(box):
    box.deliver(box.junk, *SPAM)
    box.sync()
    box.create("Old")
    for raw in SPAM:
        box.copy(box.junk, raw, "Old")
    box.sync()
    box.delete(box.junk)
    assert teaches_nothing(box)


def test_a_rescue_into_a_new_folder_is_no_rename(any_box):
    any_box.deliver(any_box.junk, HAM[0])
    any_box.sync()
    any_box.create("Receipts")
    any_box.move(any_box.junk, HAM[0], "Receipts")
    assert any_box.sync().done == {"ham": 1}


def test_nor_is_it_if_junk_is_then_deleted_with_the_rest(box):
    box.deliver(box.junk, HAM[0], *SPAM)
    box.sync()
    box.create("Receipts")
    box.move(box.junk, HAM[0], "Receipts")
    box.delete(box.junk)
    box.create(box.junk)
    assert box.sync().done == {"ham": 1}


def test_an_own_folder_renamed_to_spam_and_back(any_box):
    box = any_box
    box.create("Work")
    box.deliver("Work", *HAM, read=True)
    box.sync()
    box.rename("Work", "Spam")
    assert teaches_nothing(box)
    box.rename("Spam", "Job")
    assert teaches_nothing(box)
    box.deliver("INBOX", SPAM[0])
    box.sync()
    box.move("INBOX", SPAM[0], "Job")
    assert not box.sync().done


@pytest.mark.parametrize("how", ["rename", "rebuild"])
def test_trash_under_another_name_is_still_trash(any_box, how):
    box = any_box
    box.deliver(box.junk, *SPAM)
    box.sync()
    box.move(box.junk, SPAM[0], box.trash)
    box.sync()
    getattr(box, how)(box.trash, "Gone")
    box.create(box.trash)
    assert teaches_nothing(box)
    box.move(box.junk, SPAM[1], "Gone")
    assert teaches_nothing(box)


@pytest.mark.parametrize("how", ["rename", "rebuild"])
def test_sent_and_an_archive_keep_their_uses(box, how):
    for folder, raw in ("Sent", HAM[0]), ("Archive", HAM[1]):
        box.create(folder)
        box.deliver(folder, raw, read=True)
    box.sync()
    getattr(box, how)("Archive", "Kept")
    getattr(box, how)("Sent", "Kept/Mine")
    assert teaches_nothing(box)
    box.deliver("Kept", HAM[2], read=True)
    box.deliver("Kept/Mine", HAM[3], read=True)
    assert box.sync().sent == 1
    assert box.sync(after_days=4).done == {"ham": 1}


def test_a_chosen_folder_is_followed(box):
    choices = {Role.JUNK: ["Quarantine"], Role.IGNORED: ["Lists"]}
    for folder, raw in ("Quarantine", SPAM[0]), ("Lists", HAM[0]):
        box.create(folder)
        box.deliver(folder, raw)
    box.sync(choices=choices)
    box.rename("Quarantine", "Spam")
    box.rename("Lists", "Letters")
    assert teaches_nothing(box, choices=choices)
    assert box.sync(choices=choices).found.first(Role.JUNK).name.endswith("Spam")


def test_a_former_junk_that_has_been_emptied_is_the_users_own(box):
    box.deliver(box.junk, SPAM[0])
    box.deliver("INBOX", HAM[0], read=True)
    box.sync()
    box.rename(box.junk, "Receipts")
    box.create(box.junk)
    box.sync()
    box.remove("Receipts", SPAM[0])
    box.sync()
    box.move("INBOX", HAM[0], "Receipts")
    assert teaches_nothing(box)


def test_a_rename_is_known_from_the_notes_of_a_release_that_kept_no_identities(box):
    box.deliver(box.junk, SPAM[0])
    box.sync()
    put_notes(box.engine.ledger, dict.fromkeys(box.engine.ledger.notes("sync-")))
    box.rename(box.junk, "Old")
    box.create(box.junk)
    assert teaches_nothing(box)


def test_the_rename_is_told_and_doctor_finds_junk(tree, trained):
    tree.deliver("Junk", mail("spam", 1))
    run("setup", tree.root, "--yes", "--no-service", "--junk", "Junk")
    tree.rename("Junk", "Old\x1b[2J")
    assert b"Old [2J is the folder that was named Junk;" in run("sync").stdout
    assert b"problem" not in run("doctor", code=1).stdout
