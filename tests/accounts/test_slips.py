"""Many moves at once that reverse what is known are held until the user answers."""

import hashlib
import json
import re
import shlex
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from spamfilter.accounts.holding import held_lessons
from spamfilter.engine import digest
from spamfilter.store.transaction import put_notes
from tests.helpers.support import mails, run
from tests.helpers.web import web

pytestmark = pytest.mark.slow

HAM, SPAM = mails("ham", 24, 1000), mails("spam", 24, 1000)


def filled(box):
    box.create("Saved")
    box.deliver("INBOX", *HAM, read=True)
    box.deliver(box.junk, *SPAM, read=True)
    box.sync()
    return box


def held(report):
    return report.held and (report.held.ham, report.held.spam)


@pytest.mark.parametrize("into_junk", [False, True])
def test_a_slip_stays_held_and_vanishes_when_the_mail_is_put_back(any_box, into_junk):
    box = filled(any_box)
    source, messages, target = ("INBOX", HAM, box.junk) if into_junk else (box.junk, SPAM, "INBOX")
    box.move_all(source, messages, target)
    for options in {}, {"after_days": 5, "move": True}, {"afresh": True}, {"after_days": 100}:
        report = box.sync(**options)
        assert (held(report), report.done, report.waiting) == ((0, 24) if into_junk else (24, 0), {}, 0)
    box.move_all(target, messages[:20], source)
    assert sum(held(box.sync())) == 4
    box.move_all(target, messages[20:], source)
    report = box.sync()
    assert (report.held, report.done, box.counts(), held_lessons(box.engine)) == (None, {}, (24, 24), [])


@pytest.mark.parametrize(("answer", "counts"), [("accept", (48, 0)), ("drop", (24, 24))])
def test_the_answer_is_final(tree, answer, counts):
    filled(tree).move_all("Junk", SPAM, "INBOX")
    assert held(tree.sync(answer=answer)) == (24, 0), "what nobody has been told of is not answered"
    assert tree.sync(answer=answer, dry_run=True).answered == tree.sync(answer=answer).answered == 24
    tree.sync()
    assert (tree.sync(after_days=10).held, tree.counts()) == (None, counts)


@pytest.mark.parametrize("into_junk", [False, True])
def test_a_slip_seen_in_parts_is_held_whole(box, into_junk):
    filled(box)
    source, messages, target = ("INBOX", HAM, box.junk) if into_junk else (box.junk, SPAM, "Saved")
    for first in range(0, 24, 7):
        box.move_all(source, messages[first : first + 7], target)
        report = box.sync(after_days=0.001)
    assert (sum(held(report)), box.counts(), box.basis(messages[0])) == (24, (24, 24), "inferred")
    box.move_all(target, messages, source)
    assert (box.sync().done, held_lessons(box.engine)) == ({}, [])


def test_mail_that_we_filed_is_neither_learned_nor_filed_again(tree, trained):
    tree.deliver("INBOX", *SPAM)
    assert tree.sync(move=True).done == {"file": 24}
    tree.move_all("Junk", SPAM[:12], "INBOX")
    tree.sync()
    tree.move_all("Junk", SPAM[12:], "INBOX")
    tree.flag("INBOX", SPAM[0], "S")
    tree.sync(move=True)
    assert held(tree.sync(move=True, after_days=5)) == (24, 0)
    assert (tree.counts(), tree.messages("Junk"), trained.check()) == ((200, 200), [], [])


def test_an_unread_inbox_dragged_into_junk_is_held_but_a_holidays_spam_is_not(tree, trained):
    holiday = mails("spam", 150, 2000)
    tree.deliver("INBOX", *HAM, *holiday)
    tree.sync()
    tree.move_all("INBOX", holiday, "Junk")
    assert tree.sync().done == {"spam": 150}
    tree.move_all("INBOX", HAM, "Junk")
    assert held(tree.sync(after_days=0.1)) == (0, 24)


@pytest.mark.parametrize("is_spam", [False, True])
def test_spam_that_was_read_and_left_too_long_is_no_slip(tree, corpus, is_spam):
    folder = corpus("spamassassin")
    rows = [line.split() for line in (folder / "index.shuffled").read_text().splitlines()[:700]]
    ham, spam = ([(folder / path).read_bytes() for kind, path in rows if kind == label] for label in ("ham", "spam"))
    tree.deliver("INBOX", *ham, *spam[:80], read=True)
    tree.deliver("Junk", *spam[80:])
    tree.sync()
    tree.move_all("INBOX", (spam if is_spam else ham)[:80], "Junk")
    assert tree.sync().done == ({"spam": 80} if is_spam else {})


def test_nor_is_read_spam_that_is_all_alike(tree, trained):
    tree.deliver("INBOX", *SPAM, read=True)
    tree.sync()
    tree.move_all("INBOX", SPAM, "Junk")
    assert tree.sync().done == {"spam": 24}


@pytest.mark.parametrize("left", [0, 1])
def test_all_of_a_small_inbox_is_a_slip(tree, left):
    tree.deliver("INBOX", *HAM[: 8 + left], read=True)
    tree.sync()
    tree.move_all("INBOX", HAM[:8], "Junk")
    assert held(tree.sync()) == (None if left else (0, 8))


def test_a_few_rescues_are_no_slip_though_junk_held_nothing_else(tree):
    tree.create("Saved")
    tree.deliver("Junk", *HAM[:4])
    tree.sync()
    tree.move_all("Junk", HAM[:4], "Saved")
    assert tree.sync().done == {"ham": 4}


def test_stored_notes_keep_their_meaning(tree):
    """The notes under `sync/` are as the release before held lessons wrote them."""
    tree.create("Saved")
    tree.deliver("Saved", SPAM[0])
    short, name = hashlib.sha256(bytes(tree.root.resolve())).hexdigest()[:12], digest(SPAM[0])
    placed = '{"side":"junk","filed":true}'
    notes = {
        f"sync/{short}/folders": '{"format":1,"folders":{".Junk":["junk",true,0],".Saved":["other",true,0],'
        '".":["inbox",true,0]}}',
        f"sync/{short}/{name}": f'[{placed},[[".Saved","1700000000.M0.host"]],5,0]',
        f"sync-folders/{short}": '[{".":["inbox","inbox","",0,0,null,[],false]},{}]',
        f"sync-moves/{short}": f'["here","spamfilter sync",{{"{name}":["ham",9,"Saved","label",true,null,{placed}]}}]',
    }
    put_notes(tree.engine.ledger, {name: note.encode() for name, note in notes.items()})
    assert held(tree.sync()) == (1, 0)
    assert tree.engine.ledger.notes(f"sync/{short}/{name}").popitem()[1].decode() == notes[f"sync/{short}/{name}"]
    assert tree.sync(answer="accept").done == {"ham": 1}


def test_a_few_rescues_a_day_are_never_held(tree):
    filled(tree)
    for first in range(0, 24, 6):
        tree.move_all("Junk", SPAM[first : first + 6], "INBOX")
        assert tree.sync(after_days=1).done == {"ham": 6}


def test_ordinary_moves_teach_while_others_are_held(tree):
    filled(tree).move_all("Junk", SPAM[1:], "Saved")
    tree.sync()
    tree.move("Junk", SPAM[0], "INBOX")
    tree.move("INBOX", HAM[0], "Junk")
    report = tree.sync()
    assert (report.done, held(report)) == ({"ham": 1, "spam": 1}, (23, 0))


@pytest.mark.parametrize("some_deleted", [False, True])
def test_all_of_a_small_junk_is_a_slip_unless_it_was_sorted(tree, some_deleted):
    tree.create("Saved")
    tree.deliver("Junk", *SPAM[:5])
    tree.sync()
    tree.move_all("Junk", SPAM[:4], "Saved")
    tree.move("Junk", SPAM[4], "Trash" if some_deleted else "Saved")
    assert held(tree.sync()) == (None if some_deleted else (5, 0))


@pytest.mark.parametrize("saved", [False, True])
def test_every_front_end_names_the_command_and_it_works_as_printed(tree, saved):
    filled(tree).create("Old mail")
    arguments = [tree.root, "--archive", "Old mail"]
    if saved:
        run("setup", *arguments, "--yes", "--no-service")
    tree.move_all("Junk", SPAM, "Saved")
    command = re.search(
        r"24 messages moved out of Junk.*?`(.*?)`", run("sync", *arguments * (not saved)).stdout.decode()
    )[1]
    assert command.encode() in run("status").stdout
    assert command.encode() in run("doctor", code=1).stdout
    (fields,) = json.loads(run("status", "--format", "json").stdout)["held_lessons"]
    assert (fields["ham"], fields["spam"], f"{fields['command']} accept") == (24, 0, command)
    with web() as link:
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        for url in link, link.partition("?")[0] + "overview":
            assert b"--held accept</code>" in browser.open(url).read()
    assert b"Accepted 24 held lessons" in run(*shlex.split(command)[1:]).stdout
    assert (tree.counts(), b"Held" in run("status").stdout) == ((48, 0), False)
