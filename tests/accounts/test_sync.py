"""What people do with their mail, and what it teaches. Tests of `box` run on a Maildir tree and on Dovecot."""

import pytest

from spamfilter import Filter, scoring
from spamfilter.accounts import state
from spamfilter.accounts import sync as sync_module
from spamfilter.accounts.roles import Role
from spamfilter.actions.status import status
from spamfilter.features.vector import READER
from spamfilter.learning.run import Learning
from tests.helpers.stores import content
from tests.helpers.support import mail, mails, run

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 1000), mail("spam", 1000)
FLAG = b"X-Spam-Flag: YES\n"


class Killed(BaseException):
    pass


def test_the_first_run_learns_read_mail_and_all_of_junk(box):
    for folder in ("Archive", "Archive/2024", "Sent", "Drafts", "Work"):
        box.create(folder)
    ham = mails("ham", 8)
    for folder, raw in zip(
        ("INBOX", "Archive", "Archive/2024", "Sent", "Drafts", "Work", box.trash), ham, strict=False
    ):
        box.deliver(folder, raw, read=True)
    box.deliver("INBOX", ham[7])
    box.deliver(box.junk, SPAM, FLAG + mail("spam", 1))  # an untrained filter cannot have set that flag
    box.sync()
    assert [box.label(raw) for raw in ham] == ["ham"] * 3 + [None] * 5
    assert box.counts() == (3, 2)
    assert box.messages("INBOX", unread=True) == [ham[7]]


def test_a_second_run_reads_only_what_changed(box):
    box.deliver("INBOX", *mails("ham", 10), read=True)
    assert box.sync().fetched == 10
    before = content(box.engine.site)
    assert (box.sync().fetched, content(box.engine.site)) == (0, before)
    box.deliver("INBOX", HAM)
    assert box.sync().fetched == 1
    box.flag("INBOX", HAM, "S")
    assert box.sync().fetched == 0


def test_moves_set_the_label_at_once_and_trash_keeps_it(box):
    box.create("Work")
    box.deliver("INBOX", HAM)
    box.sync()
    steps = [(box.junk, "spam"), ("Work", "ham"), (box.junk, "spam"), (box.trash, "spam"), ("INBOX", "ham")]
    source = "INBOX"
    for target, label in [*steps, (box.trash, "ham")]:
        box.move(source, HAM, target)
        box.sync()
        assert box.label(HAM) == label, target
        source = target


def test_new_mail_is_ham_once_it_has_been_read_and_has_stayed(box):
    box.sync()
    box.deliver("INBOX", HAM, SPAM)
    box.sync()
    box.flag("INBOX", HAM, "S")
    box.flag("INBOX", SPAM, "S")
    assert box.sync(after_days=10).waiting == 2
    box.move("INBOX", SPAM, box.trash)
    box.sync(after_days=2)
    assert box.counts() == (0, 0)
    box.sync(after_days=1.1)
    assert (box.label(HAM), box.label(SPAM)) == ("ham", None)


@pytest.mark.parametrize("sync_midway", [False, True])
def test_a_move_by_copy_and_deleted_flag(box, sync_midway):
    box.deliver("INBOX", HAM, read=True)
    box.sync()
    for source, target, label in [("INBOX", box.junk, "spam"), (box.junk, "INBOX", "ham")]:
        box.copy(source, HAM, target)
        if sync_midway:
            box.sync()
        box.flag(source, HAM, "T")
        box.sync()
        assert box.label(HAM) == label


def test_a_copy_left_behind_is_no_rescue(box):
    box.create("Archive")
    box.deliver("INBOX", SPAM, read=True)
    box.deliver("Archive", SPAM, read=True)
    box.sync()
    box.move("INBOX", SPAM, box.junk)
    box.sync()
    assert box.label(SPAM) == "spam"
    box.remove(box.junk, SPAM)
    box.sync()
    box.sync(after_days=10)
    assert box.label(SPAM) == "spam"


def test_all_mail_is_an_archive_without_what_was_sent_or_junked(box):
    everything, sent, own = "[Gmail]/All Mail", "[Gmail]/Sent Mail", mail("ham", 1)
    box.create(everything)
    box.create(sent)
    box.deliver(everything, HAM, SPAM, own, read=True)
    box.deliver(sent, own, read=True)
    box.deliver(box.junk, SPAM)
    box.sync()
    box.move(box.junk, SPAM, box.trash)
    box.sync(after_days=10)
    assert [box.label(raw) for raw in (HAM, SPAM, own)] == ["ham", "spam", None]


def test_learn_outranks_a_folder_but_not_a_later_move(box):
    Filter().learn(SPAM, "spam")
    Filter().learn(HAM, "ham")
    box.deliver("INBOX", SPAM, read=True)
    box.deliver(box.junk, HAM)
    assert not box.sync().done
    assert (box.label(HAM), box.label(SPAM)) == ("ham", "spam")
    box.move(box.junk, HAM, "INBOX")
    box.sync()
    box.move("INBOX", HAM, box.junk)
    box.sync()
    assert box.label(HAM) == "spam"


def test_what_was_undone_or_forgotten_stays_away_until_asked_for(box):
    box.deliver("INBOX", HAM, read=True)
    box.deliver(box.junk, SPAM)
    box.sync()
    Filter().undo()
    box.sync(after_days=10)
    assert box.counts() == (0, 0)
    box.sync(afresh=True)
    assert box.counts() == (1, 1)
    Filter().forget(HAM)
    box.sync(after_days=10)
    assert box.counts() == (0, 1)


def test_mail_forgotten_during_its_grace_stays_away(tree):
    tree.sync()
    tree.deliver("INBOX", HAM, read=True)
    Filter().learn(HAM, "ham")
    tree.sync()
    Filter().forget(HAM)
    tree.sync(after_days=10)
    assert tree.label(HAM) is None


def test_mail_flagged_at_delivery_teaches_nothing_until_touched(box, trained):
    untouched, marked_by_rule, opened, rescued, anothers = (FLAG + raw for raw in mails("spam", 5, 1000))
    anothers = b"X-Spam-Checker-Version: SpamAssassin 4.0.1\n" + anothers
    box.deliver(box.junk, untouched, opened, rescued, anothers)
    box.deliver(box.junk, marked_by_rule, read=True)
    box.sync()
    box.flag(box.junk, opened, "S")
    box.move(box.junk, rescued, "INBOX")
    box.sync()
    assert box.label(opened) is None
    box.sync(after_days=10)
    labels = [box.label(raw) for raw in (untouched, marked_by_rule, opened, rescued, anothers)]
    assert labels == [None, None, "spam", "ham", "spam"]


def test_our_own_verdict_is_known_even_to_an_empty_store(tree, trained, tmp_path, monkeypatch):
    tree.deliver("Junk", run("filter", stdin=SPAM).stdout)
    monkeypatch.setenv("SPAMFILTER_DB", str(tmp_path / "empty.db"))
    assert b"1 message new or moved: learned 0 ham and 0 spam" in run("sync", tree.root).stdout


def test_move_files_only_new_unread_spam_and_learns_nothing_from_that(box, trained):
    old, read, flagged, vouched = mails("spam", 4, 2000)
    trained.learn(vouched, "ham")
    box.engine.settings = box.engine.settings._replace(cost_ratio=1)
    assert scoring.score(box.engine, vouched).log_odds > 0
    flagged = run("filter", stdin=flagged).stdout
    box.deliver("INBOX", old, days_old=100)
    box.deliver("INBOX", read, read=True)
    box.deliver("INBOX", HAM, SPAM, flagged, vouched)
    assert box.sync(move=True).done["file"] == 1
    assert box.messages(box.junk, unread=True) == [SPAM]
    assert sorted(box.messages("INBOX", unread=True)) == sorted([old, HAM, flagged, vouched])
    assert not box.sync(after_days=10, move=True).done
    box.sync(afresh=True)
    assert box.label(SPAM) is None


@pytest.mark.parametrize("sync_between", [False, True])
def test_a_rescued_message_is_never_filed_again(box, trained, sync_between):
    box.deliver("INBOX", SPAM)
    box.sync(move=True)
    if sync_between:
        box.sync(move=True)
    box.move(box.junk, SPAM, "INBOX")
    box.sync(move=True)
    assert box.label(SPAM) == "ham"
    trained.forget(SPAM)
    box.sync(move=True)
    box.sync(move=True, afresh=True)
    assert box.messages("INBOX") == [SPAM]


def test_mail_seen_before_move_was_asked_for_is_filed(box, trained):
    box.deliver("INBOX", SPAM)
    box.sync()
    assert box.messages(box.junk) == []
    box.sync(move=True)
    assert box.messages(box.junk) == [SPAM]


def test_a_dry_run_foretells_the_run_and_changes_nothing(box, trained, db):
    box.deliver("INBOX", HAM, read=True)
    box.deliver("INBOX", SPAM)
    box.deliver(box.junk, mail("spam", 1001), mail("spam", 0))
    before = db.read_bytes()
    foretold = box.sync(move=True, dry_run=True).done
    assert (db.read_bytes(), box.holds("INBOX", SPAM)) == (before, 1)
    assert foretold == box.sync(move=True).done == {"ham": 1, "spam": 1, "file": 1}


def test_correcting_the_folders_is_not_taken_for_moves(tree):
    tree.create("Quarantine")
    tree.deliver("Quarantine", SPAM, HAM)
    Filter().learn(HAM, "ham")
    tree.sync()
    tree.sync(choices={Role.JUNK: ["quarantine"]})
    assert (tree.label(SPAM), tree.label(HAM)) == ("spam", "ham")
    tree.sync()
    assert tree.label(SPAM) == "spam"


def test_a_folder_that_is_briefly_missing_changes_nothing(tree, tmp_path):
    tree.deliver("Junk", SPAM)
    tree.sync(choices={Role.JUNK: ["Junk"]})
    Filter().undo()
    tree.path("Junk").rename(tmp_path / "away")
    tree.sync(choices={Role.JUNK: ["Junk"]})
    (tmp_path / "away").rename(tree.path("Junk"))
    assert tree.sync().fetched == 0
    tree.path("Junk").rename(tmp_path / "away")
    tree.sync()
    tree.sync(after_days=5)
    (tmp_path / "away").rename(tree.path("Junk"))
    assert (tree.sync().fetched, tree.counts()) == (1, (0, 0))


def test_memory_of_mail_that_is_gone_is_dropped(tree):
    tree.deliver("INBOX", HAM, SPAM, read=True)
    tree.sync()
    tree.remove("INBOX", HAM)
    tree.sync()
    assert len(tree.engine.ledger.notes("sync/")) == 3
    tree.sync(after_days=91)
    assert len(tree.engine.ledger.notes("sync/")) == 2
    assert tree.label(HAM) == "ham"


@pytest.mark.parametrize("before", [True, False])
@pytest.mark.parametrize("step", range(9))
def test_a_pass_killed_around_any_write_comes_to_the_same_end(tree, trained, monkeypatch, step, before):
    monkeypatch.setattr(sync_module, "BATCH_MESSAGES", 4)
    dragged, spam = mail("ham", 1001), mails("spam", 2, 1001)
    tree.deliver("INBOX", dragged, read=True)
    tree.sync()
    tree.move("INBOX", dragged, "Junk")
    tree.deliver("Junk", SPAM)
    tree.deliver("INBOX", HAM, *spam)
    account, writes = tree.account(), []

    def mortal(write):
        def killed_at_step(*arguments):
            writes.append(write)
            result = None if before and len(writes) > step else write(*arguments)
            if len(writes) > step:
                raise Killed
            return result

        return killed_at_step

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Learning, "flush", mortal(Learning.flush))
        patch.setattr(state.SyncState, "save", mortal(state.SyncState.save))
        patch.setattr(account, "move", mortal(account.move))
        tree.sync(move=True, account=account)
    tree.sync(move=True)
    assert not tree.sync(move=True).done
    assert tree.messages("INBOX") == [HAM]
    assert sorted(tree.messages("Junk")) == sorted([dragged, SPAM, *spam])
    assert (tree.counts(), trained.check()) == ((200, 202), [])


def test_an_interrupted_first_run_resumes_where_it_was(tree, monkeypatch):
    monkeypatch.setattr(sync_module, "BATCH_MESSAGES", 5)
    tree.deliver("INBOX", *mails("ham", 12), read=True)
    tree.deliver("Junk", *mails("spam", 2))
    read = []

    def advance(_):
        read.append(1)
        if len(read) == 12:
            raise Killed

    with pytest.raises(Killed):
        tree.sync(advance=advance)
    assert (tree.sync().fetched, tree.counts()) == (4, (12, 2))


def test_stale_vectors_are_replaced_a_few_at_a_time(box, monkeypatch):
    box.deliver("INBOX", *mails("ham", 3), read=True)
    box.deliver(box.junk, *mails("spam", 2))
    box.sync()
    monkeypatch.setattr("spamfilter.engine.READER", READER + 1)
    monkeypatch.setattr(sync_module, "MOST_REREAD", 2)
    stale = []
    for dry_run in (True, False, False, False):
        box.sync(dry_run=dry_run)
        stale.append(status(box.engine).stale)
    assert (stale, box.counts(), len(box.engine.ledger.runs())) == ([5, 3, 1, 0], (3, 2), 1)
