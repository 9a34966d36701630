"""Tags, and what other programs do to mail that must not pass for the user's word."""

import json
import os

import pytest

from tests.helpers.support import json_lines, mail, mails, run

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 1000), mail("spam", 1000)


def keyword(hosted, folder, raw, *names):
    hosted.client.set_flags(hosted.uids(folder, raw), names)


def test_keywords_count_as_moves_do(hosted):
    hosted.deliver("INBOX", SPAM, read=True)
    hosted.deliver(hosted.junk, HAM)
    hosted.sync()
    assert (hosted.label(SPAM), hosted.label(HAM)) == ("ham", "spam")
    keyword(hosted, "INBOX", SPAM, "\\Seen", "$Junk")
    keyword(hosted, hosted.junk, HAM, "$NotJunk")
    assert hosted.sync().done == {"ham": 1, "spam": 1}
    assert not hosted.sync(after_days=10).done
    assert (hosted.label(SPAM), hosted.label(HAM)) == ("spam", "ham")
    keyword(hosted, "INBOX", SPAM, "NonJunk")
    hosted.sync()
    assert hosted.label(SPAM) == "ham"


def test_a_move_outranks_a_keyword_that_was_left_on(hosted, trained):
    hosted.deliver("INBOX", SPAM, HAM)
    keyword(hosted, "INBOX", SPAM, "$NotJunk")
    keyword(hosted, "INBOX", HAM, "$Junk")
    assert not hosted.sync().done
    hosted.move("INBOX", SPAM, hosted.junk)
    hosted.move("INBOX", HAM, hosted.junk)
    hosted.sync()
    hosted.move(hosted.junk, HAM, "INBOX")
    hosted.sync()
    assert (hosted.label(SPAM), hosted.label(HAM)) == ("spam", "ham")


@pytest.mark.parametrize("seen_untagged", [False, True])
@pytest.mark.parametrize(("junk", "not_junk"), [("Junk", "NonJunk"), ("$Junk", "$NotJunk")])
def test_a_filters_keywords_teach_nothing_and_spare_nothing(hosted, trained, junk, not_junk, seen_untagged):
    hosted.sync()
    hosted.deliver("INBOX", SPAM, HAM)
    if seen_untagged:
        hosted.sync()
    keyword(hosted, "INBOX", SPAM, not_junk)
    keyword(hosted, "INBOX", HAM, junk)
    assert hosted.sync(move=True).done == {"file": 1}
    hosted.flag("INBOX", HAM, "S")
    assert not hosted.sync(move=True).done
    assert not hosted.sync(move=True, after_days=10).done

    keyword(hosted, "INBOX", HAM, "\\Seen", not_junk)
    assert hosted.sync().done == {"ham": 1}
    keyword(hosted, "INBOX", HAM, "\\Seen", junk)
    assert hosted.sync().done == {"spam": 1}
    assert hosted.basis(HAM) == "deliberate"


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_filter_does_not_overturn_a_rescue(hosted, is_moved):
    hosted.deliver(hosted.junk, HAM)
    hosted.sync()
    hosted.move(hosted.junk, HAM, "INBOX")
    hosted.sync()
    keyword(hosted, "INBOX", HAM, "Junk")
    if is_moved:
        hosted.move("INBOX", HAM, hosted.junk)
    assert not hosted.sync().done
    assert hosted.label(HAM) == "ham"


def test_junk_pressed_on_unread_mail_teaches_where_no_filter_shows(hosted):
    hosted.deliver("INBOX", SPAM)
    hosted.sync()
    keyword(hosted, "INBOX", SPAM, "$Junk")
    assert hosted.sync().done == {"spam": 1}
    assert hosted.basis(SPAM) == "inferred"


def test_a_keyword_set_while_we_filed_the_message_is_no_rescue(hosted, trained):
    hosted.deliver("INBOX", SPAM)
    hosted.sync(move=True)
    keyword(hosted, hosted.junk, SPAM, "NonJunk")
    assert not hosted.sync().done
    assert not hosted.sync(after_days=10).done


def test_new_mail_tagged_as_junk_and_read_or_moved_is_spam_but_may_be_doubted(hosted):
    hosted.deliver("INBOX", SPAM, HAM)
    hosted.sync()
    keyword(hosted, "INBOX", SPAM, "\\Seen", "Junk")
    keyword(hosted, "INBOX", HAM, "Junk")
    hosted.move("INBOX", HAM, hosted.junk)
    assert hosted.sync().done == {"spam": 2}
    assert (hosted.basis(SPAM), hosted.basis(HAM)) == ("inferred", "inferred")


@pytest.mark.parametrize("trash_appears", [False, True])
def test_where_no_trash_is_known_only_the_inbox_and_archives_rescue(tree, trash_appears):
    tree.rename("Trash", "Oubliette")
    tree.create("Archive")
    deleted, archived = mails("spam", 2)
    tree.deliver("Junk", deleted, archived, SPAM)
    tree.sync()
    tree.move("Junk", deleted, "Oubliette")
    tree.move("Junk", archived, "Archive")
    assert tree.sync().done == {"ham": 1}
    if trash_appears:
        tree.create("Trash")
        assert not tree.sync(after_days=10).done
        tree.move("Junk", SPAM, "Oubliette")
    else:
        tree.move("Oubliette", deleted, "INBOX")
    assert tree.sync().done == {"ham": 1}


def test_dovecots_keywords_are_read_in_a_maildir_and_kept_in_filing(tree, trained):
    (tree.path("INBOX") / "dovecot-keywords").write_text("0 $Junk\n1 Work\n2 Home\n")
    (tree.path("Junk") / "dovecot-keywords").write_text("0 home\n1 Other\n")
    tree.deliver("INBOX", HAM, SPAM)
    tree.sync()
    tree.flag("INBOX", HAM, "Sa")
    tree.flag("INBOX", SPAM, "Fbc")
    assert tree.sync(move=True).done == {"spam": 1, "file": 1}
    assert tree.files("Junk")[0].name.endswith(":2,Fac")
    assert (tree.path("Junk") / "dovecot-keywords").read_text() == "0 home\n1 Other\n2 Work\n"


@pytest.mark.parametrize("history_days", [0, 90])
@pytest.mark.parametrize("forged", [b"X-Spam-Verdict: spam\n", b"X-Spam-Status: Yes\n"])
def test_spam_that_brings_its_own_verdict_is_filed(tree, trained, forged, history_days):
    tree.engine.settings = tree.engine.settings._replace(history_days=history_days)
    tree.deliver("INBOX", forged + SPAM, run("filter", stdin=mail("spam", 1001)).stdout)
    tree.sync(move=True)
    assert tree.messages("Junk") == [forged + SPAM]


@pytest.mark.parametrize("folder", ["EXPUNGED", "EXPUNGED/Junk"])
def test_emptying_junk_under_lazy_expunge_is_no_rescue(tree, folder):
    tree.create(folder)
    tree.deliver("Junk", SPAM)
    tree.sync()
    tree.move("Junk", SPAM, folder)
    assert not tree.sync().done


def test_a_failed_move_and_a_new_name_from_mbsync_is_no_rescue(tree, trained, monkeypatch):
    tree.deliver("INBOX", SPAM)
    with monkeypatch.context() as patch, pytest.raises(FileNotFoundError):
        patch.setattr("spamfilter.accounts.maildir.Maildir.move", lambda *_: os.stat("/no/such/folder"))
        tree.sync(move=True)
    (file,) = tree.files("INBOX")
    file.rename(f"{file},U=7")
    assert tree.sync(move=True).done == {"file": 1}


def test_old_mail_in_a_fresh_mirror_is_not_filed(box, trained):
    box.deliver("INBOX", b"Received: by mx.example.org; Tue, 7 Mar 2017 09:00:00 +0000\n" + SPAM)
    assert not box.sync(move=True).done


def test_spam_that_gmail_archived_on_deletion_is_not_learned_as_ham(tree, trained):
    tree.create("All Mail")
    tree.sync()
    tree.deliver("All Mail", HAM, SPAM, read=True)
    tree.sync()
    tree.sync(after_days=4)
    assert (tree.label(HAM), tree.label(SPAM)) == ("ham", None)


def test_other_commands_read_imap_folders(hosted):
    hosted.deliver("INBOX", *mails("ham", 12))
    hosted.create("Old/垃圾")
    hosted.deliver("Old/垃圾", *mails("spam", 11))
    url, trust = hosted.url, hosted.arguments[1:]
    report = json.loads(run("eval", "--ham", url, "--spam", f"{url}/Old/垃圾", *trust, "--format", "json").stdout)
    assert (report["ham"], report["spam"], len(json_lines("score", f"{url}/INBOX", *trust))) == (12, 11, 12)
    assert run("campaigns", f"{url}/Old/%E5%9E%83%E5%9C%BE", *trust).stdout.startswith(b"11 messages")
    assert b"it has: INBOX" in run("score", f"{url}/absent", *trust, code=1).stderr
    assert len(hosted.messages("INBOX", unread=True)) == 12
