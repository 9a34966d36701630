"""What a lesson or a rule does to mail that has already been judged."""

import pytest

from spamfilter.accounts.maildir import Maildir
from spamfilter.engine import Engine
from tests.helpers.stores import cli, rows
from tests.helpers.support import doubtful, mail, sent_by


def campaign(trained, count):
    raw = doubtful(trained, 900)
    return [raw.replace(b"<d900", b"<c%d" % number) + b"Ref %d\n" % number for number in range(count)]


@pytest.mark.parametrize("history_days", [30, 0])
def test_a_drag_takes_the_unread_copies_along(box, trained, history_days):
    box.engine = Engine(box.engine.settings._replace(history_days=history_days))
    dragged, read, *others = messages = campaign(trained, 4)
    box.deliver("INBOX", *messages, real := mail("ham", 901))
    assert box.sync(move=True).done == {}
    box.flag("INBOX", read, "S")
    box.move("INBOX", dragged, box.junk)
    assert (box.sync(move=True).done, box.sync(move=True, after_days=1).done) == ({"spam": 1, "file": 2}, {})
    assert (sorted(box.messages("INBOX")), box.counts()) == (sorted([read, real]), (200, 201))
    assert sorted(row["verdict"] for row in rows()) == ["ham", "spam", "spam", "unsure", "unsure"] * bool(history_days)
    box.move(box.junk, others[0], "INBOX")
    assert box.sync(move=True).done["ham"] == 1


def test_mail_that_was_marked_unread_again_or_is_old_stays(tree, trained):
    dragged, again, old = campaign(trained, 3)
    tree.deliver("INBOX", dragged, again)
    tree.deliver("INBOX", old, days_old=13)
    tree.sync(move=True)
    tree.flag("INBOX", again, "S")
    tree.sync(move=True)
    (file,) = tree.path("INBOX").glob("cur/*")
    file.rename(file.with_name(file.name.removesuffix("S")))
    tree.move("INBOX", dragged, "Junk")
    assert tree.sync(move=True, after_days=2).done == {"spam": 1}


@pytest.mark.parametrize("by_rule", [False, True])
def test_a_senders_filed_mail_comes_back_unless_it_was_read_or_may_be_forged(box, trained, by_rule):
    rescued, unread, read = (sent_by(mail("spam", 900 + number), "news@shop.example") for number in range(3))
    forged = sent_by(mail("spam", 904), "news@shop.example", "Authentication-Results: mx.example.org; dmarc=fail")
    box.deliver("INBOX", rescued, unread, read, forged, mail("spam", 905))
    assert box.sync(move=True).done == {"file": 5}
    box.flag(box.junk, read, "S")
    cli("rules", "allow", "news@shop.example") if by_rule else box.move(box.junk, rescued, "INBOX")
    assert box.sync(move=True).done == ({"back": 2} if by_rule else {"ham": 1, "back": 1})
    assert (box.sync(move=True).done, sorted(box.messages("INBOX"))) == ({}, sorted([rescued, unread]))
    assert (box.counts(), len(rows())) == ((200 + (not by_rule), 200), 5)


def test_filed_mail_comes_back_if_it_is_now_ham_but_not_if_merely_unsure(tree, trained):
    cli("rules", "block", "@else.example")
    tree.deliver("INBOX", doubtful(trained, 900), real := sent_by(mail("ham", 901), "ann@else.example"))
    assert tree.sync(move=True).done == {"file": 2}
    cli("undo")
    assert (tree.sync(move=True).done, tree.messages("INBOX")) == ({"back": 1}, [real])


@pytest.mark.parametrize("history_days", [30, 0])
def test_what_the_user_or_another_filter_put_in_junk_stays(tree, trained, history_days):
    tree.engine = Engine(tree.engine.settings._replace(history_days=history_days))
    tree.sync(move=True)
    tree.deliver("Junk", sent_by(mail("ham", 900), "ann@else.example"))
    tree.deliver("Junk", sent_by(mail("ham", 901), "ann@else.example", "X-Spam-Flag: YES"))
    tree.sync(move=True)
    cli("rules", "allow", "ann@else.example")
    assert tree.sync(move=True).done == {}


def test_a_return_that_is_cut_short_teaches_nothing(tree, trained, monkeypatch):
    tree.deliver("INBOX", sent_by(mail("spam", 900), "news@shop.example"))
    tree.sync(move=True)
    cli("rules", "allow", "news@shop.example")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Maildir, "move", lambda *_: 1 / 0)
        tree.sync(move=True)
    assert (tree.sync(move=True).done, tree.counts()) == ({"back": 1}, (200, 200))


def test_only_what_is_to_move_is_downloaded_again(hosted, trained):
    hosted.deliver("INBOX", *(doubtful(trained, 900 + number, f"s{number}@else.example") for number in range(3)))
    hosted.sync(move=True)
    cli("rules", "block", "s1@else.example")
    assert hosted.sync(move=True).done == {"file": 1}
    assert [line.split()[-2] for line in hosted.server.sessions(hosted.user)[-1].splitlines() if "PEEK" in line] == [
        "2"
    ]


def test_undoing_the_lesson_brings_its_copies_back_for_good(tree, trained):
    tree.deliver("INBOX", *(messages := campaign(trained, 3)))
    tree.sync(move=True)
    trained.learn(messages[0], "spam")
    assert tree.sync(move=True).done == {"file": 3}
    trained.undo()
    assert (tree.sync(move=True).done, tree.sync(move=True).done, tree.counts()) == ({"back": 3}, {}, (200, 200))


def test_mail_that_is_starred_or_tagged_as_good_stays(hosted, trained):
    hosted.deliver("INBOX", *(messages := campaign(trained, 3)))
    hosted.sync(move=True)
    for raw, flag in zip(messages, (b"\\Flagged", b"$NotJunk"), strict=False):
        hosted.client.add_flags(hosted.uids("INBOX", raw), [flag])
    hosted.move("INBOX", messages[2], hosted.junk)
    assert hosted.sync(move=True).done == {"spam": 1}
