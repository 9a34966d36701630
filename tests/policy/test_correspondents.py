import time

import pytest

from spamfilter import Filter
from spamfilter.learning.contacts import note_sent
from spamfilter.policy.origin import read_sent
from spamfilter.store import records
from tests.helpers.daemon import added_headers, negotiation, serving, transaction, unpacked
from tests.helpers.stores import cli, content, deliver, engine_on
from tests.helpers.support import clock_ahead, eventually, mail, mails, sent_by

pytestmark = pytest.mark.slow

SPAM, OTHER_SPAM = mails("spam", 2, 900)
FAILED = "Authentication-Results: mx.example.org; dmarc=fail"
SENT = sent_by(mail("ham", 900), "Me <me@example.org>", 'Cc: "Desk, Help" <Help@shop.example>, me@example.org')
REPLY = "In-Reply-To: " + SENT.split(b"Message-ID: ")[1].split()[0].decode()


def judged(sender, *headers, user=""):
    with Filter(user=user, cost_ratio=1) as spamfilter:
        score = spamfilter.score(sent_by(SPAM, sender, *headers))
    return score.verdict, score.rule


def test_sync_learns_them_from_sent(box, trained):
    box.create("Sent")
    box.deliver("Sent", SENT, b"Auto-Submitted: auto-replied\nTo: spammer@shop.example\n\nI am away", read=True)
    assert (box.sync(dry_run=True).sent, box.sync().sent, box.sync().sent) == (0, 2, 0)
    assert judged("help@shop.example") == ("unsure", "correspondent")
    assert judged("desk@tickets.example", REPLY) == ("unsure", "reply")
    strangers = [("help@shop.example", FAILED), ("me@example.org",), ("spammer@shop.example",)]
    assert {judged(*stranger) for stranger in strangers} == {("spam", "")}
    assert box.counts() == (200, 200)
    assert b"shop.example" not in repr(content(box.engine.site)).encode()


REPORT = "Content-Type: multipart/report; boundary=r\n\n--r\n\nIt failed.\n--r\nContent-Type: {}\n\n"


@pytest.mark.parametrize(
    ("head", "is_reply"),
    [
        ("From: mta@mx.example\n" + REPORT.format("message/rfc822"), True),
        ("From: mta@mx.example\n" + REPORT.format("text/rfc822-headers"), True),
        ("From: Mail Delivery <MAILER-DAEMON>\n" + REPORT.format("message/global-headers"), True),
        ("From: MAILER-DAEMON@mx.example\n\n--- Below this line is a copy of the message.\n\n", True),
        ("Return-Path: <>\nFrom: <>\n\n", True),
        (f"{FAILED}\nFrom: MAILER-DAEMON\n\n", False),
        (f"{FAILED}\nFrom: MAILER-DAEMON@mx.example\n\n", False),
        ("From: a@shop.example\n\n", False),
        ("From: The Bank\nX-Failed-Recipients: a@example.org\n\n", False),
    ],
)
def test_a_bounce_of_ones_own_mail_is_a_reply(trained, db, head, is_reply):
    note_sent(engine_on(db).ledger, [read_sent(sent_by(SPAM, "me@example.org"), time.time_ns() // 1000)])
    with Filter(cost_ratio=1) as spamfilter:
        ours, other = spamfilter.score_many([head.encode() + SPAM, head.encode() + OTHER_SPAM])
    assert ((ours.verdict, ours.rule), other.verdict) == (("unsure", "reply") if is_reply else ("spam", ""), "spam")


def test_a_correspondent_that_was_stored_by_idna_2003_counts_as_before(trained, db):
    note_sent(engine_on(db).ledger, [read_sent(b"To: post@strasse.example\n\n", 1)])
    passed = FAILED.replace("fail", "pass header.from=")
    assert judged("post@straße.example", passed + "strasse.example") == ("unsure", "correspondent")
    assert judged("post@straße.example", passed + "xn--strae-oqa.example") == ("spam", "")


def test_their_mail_is_not_filed_until_some_is_dragged_to_junk(box, trained):
    first, second = (sent_by(raw, "help@shop.example") for raw in (OTHER_SPAM, SPAM))
    box.create("Sent")
    box.deliver("Sent", SENT, read=True, days_old=1)
    box.deliver("INBOX", first)
    assert not box.sync(move=True).done
    box.move("INBOX", first, box.junk)
    box.deliver("INBOX", second)
    assert box.sync(move=True).done == {"spam": 1, "file": 1}
    cli("undo")
    assert judged("help@shop.example") == ("unsure", "correspondent")


def test_a_rescue_counts_until_it_is_undone_or_contradicted(on_each_backend):
    on_each_backend.learn(sent_by(OTHER_SPAM, "news@shop.example"), "ham")
    assert judged("news@shop.example") == ("unsure", "rescued")
    on_each_backend.undo()
    assert judged("news@shop.example") == ("spam", "")
    on_each_backend.redo()
    on_each_backend.learn(sent_by(mail("spam", 902), "news@shop.example", FAILED), "spam")
    assert judged("news@shop.example") == ("unsure", "rescued")
    on_each_backend.learn(sent_by(mail("spam", 903), "news@shop.example"), "spam")
    assert judged("news@shop.example") == ("spam", "")


def test_ham_that_was_never_held_is_no_rescue(trained):
    trained.learn(sent_by(mail("ham", 900), "news@shop.example"), "ham")
    assert judged("news@shop.example") == ("spam", "")


def test_the_milter_learns_them_from_a_user_who_has_logged_in(on_each_backend):
    def verdict(*recipients):
        incoming = transaction(sent_by(SPAM, "hidden@shop.example"), recipients)
        return added_headers(daemon.send(negotiation() + incoming, "milter"))["X-Spam-Verdict"]

    with serving() as daemon:
        outgoing = transaction(SPAM, ["hidden@shop.example"], "Ann@example.org", login="ann")
        replies = daemon.send(negotiation() + outgoing + transaction(SPAM), "milter")
        assert b"".join(letter for letter, _ in unpacked(replies)) == b"Ochhhhhc"
        eventually(lambda: verdict("ann+shops@example.org") == "unsure")
        assert verdict("bob@example.org") == "spam"
        assert verdict("bob@example.org", "ann@example.org") == "unsure"


def test_another_persons_mail_among_the_sent_does_not_make_their_address_ones_own(trained, db):
    theirs = sent_by(mail("ham", 901), "help@shop.example")
    for when, raw in enumerate([theirs, SENT, b"Resent-From: me@example.org\n" + theirs], 1):
        note_sent(engine_on(db).ledger, [read_sent(raw, when)])
    assert judged("help@shop.example") == ("unsure", "correspondent")


def test_old_message_ids_are_dropped(db, monkeypatch):
    def note(numbers, when):
        note_sent(engine.ledger, [read_sent(raw, when) for raw in mails("ham", 50, numbers)])

    engine = engine_on(db)
    for day in range(0, 4000, 400):
        monkeypatch.setattr("time.time_ns", lambda day=day: day * 86_400 * 10**9)
        note(day, day * 86_400_000_000)
    assert 50 <= len(engine.site.keys(records.sent_key(), 1000)) < 250


@pytest.mark.parametrize("wrong_for", ["the lesson", "the letter"])
def test_the_last_word_stands_after_the_clock_has_been_far_ahead(trained, db, monkeypatch, wrong_for):
    def write():
        note_sent(engine_on(db).ledger, [read_sent(SENT, time.time_ns() // 1000)])

    def junk(number):
        trained.learn(sent_by(mail("spam", number), "help@shop.example"), "spam")

    with clock_ahead(monkeypatch, 400):
        junk(910) if wrong_for == "the lesson" else write()
    for number in (911, 912):
        junk(number)
        assert judged("help@shop.example") == ("spam", "")
        write()
        assert judged("help@shop.example") == ("unsure", "correspondent")


def test_mail_that_delivery_held_is_a_rescue_whatever_the_model_says_now(trained):
    trained.learn(sent_by(mail("ham", 900), "stamped@shop.example", "X-Spam-Flag: YES"), "ham")
    cli("rules", "block", "listed@shop.example")
    deliver(blocked := sent_by(mail("ham", 901), "listed@shop.example"))
    cli("undo")
    trained.learn(b"Delivered-To: reader@example.org\n" + blocked, "ham")
    assert {judged(f"{name}@shop.example") for name in ("stamped", "listed")} == {("unsure", "rescued")}
