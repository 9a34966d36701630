"""The folder for unsure mail."""

import pytest

from spamfilter.accounts.roles import Role
from spamfilter.errors import SourceError
from tests.helpers.stores import cli, rows
from tests.helpers.support import doubtful, mail, run, sent_by

UNSURE = {"choices": {Role.UNSURE: ["Maybe"]}, "move": True}


def filed(box, trained, count=1):
    messages = [doubtful(trained, 900 + number, f"s{number}@else.example") for number in range(count)]
    box.create("Maybe")
    box.deliver("INBOX", *messages)
    assert box.sync(**UNSURE).done == {"unsure": count}
    return messages


def test_lying_there_teaches_nothing_and_leaving_it_does(box, trained):
    read, rescued, junked, deleted = filed(box, trained, 4)
    box.flag("Maybe", read, "S")
    box.move("Maybe", deleted, box.trash)
    assert box.sync(**UNSURE).done == box.sync(after_days=5, **UNSURE).done == {}
    box.move("Maybe", rescued, "INBOX")
    box.move("Maybe", junked, box.junk)
    assert box.sync(**UNSURE).done == {"ham": 1, "spam": 1}
    assert (box.sync(**UNSURE).done, box.messages("INBOX"), box.messages("Maybe")) == ({}, [rescued], [read])
    assert (box.basis(rescued), box.basis(junked)) == ("deliberate", "deliberate")


def test_a_correspondents_mail_stays_in_the_inbox(box, trained):
    for folder in ("Sent", "Maybe"):
        box.create(folder)
    box.deliver("Sent", b"From: reader@example.org\nTo: friend@else.example\n\nHello\n")
    box.deliver("INBOX", raw := doubtful(trained, 900, "friend@else.example"))
    assert (box.sync(**UNSURE).done, trained.score(raw).rule) == ({}, "correspondent")


def test_emptying_it_into_junk_is_no_slip_but_emptying_it_into_the_inbox_may_be(tree, trained):
    messages = filed(tree, trained, 25)
    tree.move_all("Maybe", messages, "INBOX")
    assert "25 messages moved out of the unsure folder" in tree.sync(**UNSURE).held.text
    tree.move_all("INBOX", messages, "Maybe")
    tree.deliver("Maybe", *(real := [mail("ham", 900 + number) for number in range(40)]))
    tree.sync(**UNSURE)
    tree.move_all("Maybe", messages + real, "Junk")
    report = tree.sync(**UNSURE)
    assert (report.held, report.done) == (None, {"spam": 65})


@pytest.mark.parametrize("passes", [0, 1])
def test_it_is_followed_to_a_new_name(box, trained, passes):
    filed(box, trained, 2)
    for _ in range(passes):
        box.sync(**UNSURE)
    box.rename("Maybe", "Perhaps")
    box.deliver("INBOX", doubtful(trained, 950))
    assert (box.sync(**UNSURE).done, len(box.messages("Perhaps"))) == ({"unsure": 1}, 3)
    assert (box.sync(after_days=3, **UNSURE).done, box.counts()) == ({}, (200, 200))


def test_when_it_is_deleted_spam_is_still_filed(box, trained):
    filed(box, trained)
    box.delete("Maybe")
    box.sync(**UNSURE)
    box.deliver("INBOX", mail("spam", 900), raw := doubtful(trained, 950))
    report = box.sync(after_days=2, **UNSURE)
    assert (report.done, box.messages("INBOX"), "no folder named Maybe" in report.unfiled) == ({"file": 1}, [raw], True)


@pytest.mark.parametrize("name", ["Trash", "Junk", "INBOX", "Mistyped"])
def test_it_must_be_a_folder_of_its_own(tree, name):
    with pytest.raises(SourceError, match=name):
        tree.sync(choices={Role.UNSURE: [name]}, move=True)


@pytest.mark.parametrize(
    ("flag", "folder", "said"), [("--ham", "INBOX", "out of Maybe"), ("--spam", "Junk", "into Junk")]
)
def test_a_correction_takes_mail_out_of_it_and_undo_puts_it_back(tree, trained, flag, folder, said):
    (raw,) = filed(tree, trained)
    cli("setup", tree.root, "--unsure", "Maybe", "--yes", "--no-service")
    assert f"Moved it {said}." in cli("learn", flag, "--id", rows()[0]["id"])
    assert (tree.sync(**UNSURE).done, tree.messages(folder)) == ({}, [raw])
    assert "Moved it into Maybe." in cli("undo")
    assert (tree.sync(**UNSURE).done, tree.messages("Maybe"), tree.counts()) == ({}, [raw], (200, 200))
    cli("redo")
    assert tree.messages(folder) == [raw]


def test_mail_that_a_recipe_put_there_gets_a_second_look(tree, trained):
    tree.create("Maybe")
    tree.sync(**UNSURE)
    tree.deliver("Maybe", run("filter", stdin=doubtful(trained, 900)).stdout)
    assert tree.sync(**UNSURE).done == {}
    cli("rules", "block", "@else.example")
    assert tree.sync(**UNSURE).done == {"file": 1}


def test_notmuch_gets_a_tag(indexed, trained):
    indexed.unsure, options = "maybe", {"choices": {Role.UNSURE: ["maybe"]}, "move": True}
    indexed.deliver("INBOX", *(doubtful(trained, 900 + n, f"s{n}@else.example") for n in range(4)))
    assert indexed.sync(**options).done == {"unsure": 4}
    assert indexed.notmuch("count", "tag:maybe and not tag:inbox") == "4"
    indexed.notmuch("tag", "-unread", "from:s0")
    assert indexed.sync(**options).done == indexed.sync(after_days=5, **options).done == {}
    indexed.notmuch("tag", "+inbox", "from:s1")
    indexed.notmuch("tag", "+spam", "from:s2")
    cli("rules", "block", "s3@else.example")
    assert indexed.sync(**options).done == {"ham": 1, "spam": 1, "file": 1}
    cli("rules", "allow", "s3@else.example")
    assert (indexed.sync(**options).done, indexed.sync(**options).done) == ({"back": 1}, {})
    assert indexed.notmuch("search", "--output=tags", "from:s3").split() == ["inbox", "unread"]


def test_with_no_spam_learned_nothing_is_moved(tree):
    tree.create("Maybe")
    tree.deliver("INBOX", sent_by(mail("ham", 1), "ann@example.org"))
    assert tree.sync(**UNSURE).done == {}


def test_doing_without_it_is_no_rescue(any_box, trained):
    any_box.unsure = "Maybe"
    filed(any_box, trained, 2)
    any_box.unsure = ""
    assert [any_box.sync(after_days=days).done for days in (0, 2, 5)] == [{}, {}, {}]


@pytest.mark.parametrize("new_name", ["Taxes", "Shredder/Maybe"])
def test_nothing_is_filed_into_a_folder_that_only_may_be_it(tree, trained, new_name):
    tree.delete("Trash")
    filed(tree, trained, 2)
    (tree.rebuild if new_name == "Taxes" else tree.rename)("Maybe", new_name)
    tree.deliver("INBOX", doubtful(trained, 950))
    assert (tree.sync(**UNSURE).done, len(tree.messages(new_name))) == ({}, 2)
