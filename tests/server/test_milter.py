import logging
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import Filter
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.server.milter import MilterSession, packet
from tests.helpers.daemon import added_headers, negotiation, transaction, unpacked
from tests.helpers.support import mail

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FORGED = b"X-Spam-Flag: NO\nX-Spam-Status: No\nX-SPAM-FLAG: NO\n"


@pytest.fixture
def ask(converse):
    return partial(converse, MilterSession)


def deletions(replies):
    return [(data[4:], int.from_bytes(data[:4])) for letter, data in unpacked(replies) if letter == b"m"]


def test_spam_is_flagged_and_forgeries_go_from_the_last_down(trained, ask, caplog):
    caplog.set_level(logging.INFO)
    data = negotiation() + transaction(FORGED + SPAM)
    replies = ask(data)
    assert replies == ask(data, piece=1)
    assert b"".join(letter for letter, _ in unpacked(replies)) == b"Ommmhhhhhc"
    assert deletions(replies) == [(b"x-spam-flag\0\0", 2), (b"x-spam-flag\0\0", 1), (b"x-spam-status\0\0", 1)]
    assert added_headers(replies)["X-Spam-Flag"] == "YES"
    assert caplog.messages[0].startswith('milter queue="QUEUE1" result=spam ')


def test_an_old_server_gets_a_reply_to_every_step(trained, ask):
    replies = unpacked(ask(negotiation(2, 0x1F, 0) + transaction(b"Subject: a\nTo: b\n\nc\n")))
    assert replies[0] == (b"O", b"\0\0\0\2\0\0\0\x11\0\0\0\0")
    assert b"".join(letter for letter, _ in replies[1:]).startswith(b"ccccch")


@pytest.mark.parametrize("ending", [b"E", b"A", b"K"])
def test_nothing_carries_over_to_the_next_message(trained, ask, ending):
    alone = ask(negotiation() + transaction(HAM)).removeprefix(ask(negotiation()))
    first = transaction(FORGED + SPAM).removesuffix(packet(b"E")) + packet(ending)
    assert ask(negotiation() + first + transaction(HAM)) == ask(negotiation() + first) + alone


def test_a_users_learning_applies_to_mail_for_that_user_alone(trained, ask, db):
    def status(*recipients):
        return added_headers(ask(negotiation() + transaction(HAM, recipients), per_user=True))["X-Spam-Status"]

    before = status("ann@example.org")
    with Filter(db, user="ann@example.org") as ann:
        ann.learn(HAM, "spam")
    assert status("Ann@Example.org") != before
    assert status("bob@example.org") == status("ann@example.org", "bob@example.org") == before


def test_the_connecting_host_is_evidence(trained, ask):
    def status(host):
        client = packet(b"C", host, b"\x004\0\x19192.0.2.1\0") + packet(b"H", host, b"\0")
        return added_headers(ask(negotiation() + client + transaction(b"Subject: x\n\ny\n")))["X-Spam-Probability"]

    for label in ("ham", "spam"):
        received = b"Received: from %s.example.com (%s.example.com [192.0.2.1])\n" % (label.encode(), label.encode())
        trained.learn([received + mail(label, number) for number in range(300, 340)], label)
    assert status(b"spam.example.com") > status(b"ham.example.com")


def test_a_broken_store_defers_or_passes(ask, db):
    db.write_bytes(b"not a store" * 99)
    data = negotiation() + transaction(FORGED + SPAM)
    assert unpacked(ask(data))[1:] == [(b"t", b"")]
    passed = ask(data, on_failure="pass")
    assert (len(deletions(passed)), added_headers(passed)) == (3, {"X-Spam-Verdict": "unscanned"})


def test_a_message_past_the_limit_is_accepted_and_marked(ask):
    start = transaction(b"Content-Type: image/png\n\n").removesuffix(packet(b"E"))
    replies = ask(negotiation() + start + packet(b"B", b"x" * 65_535) * (MAX_MESSAGE_BYTES // 65_000) + packet(b"E"))
    assert added_headers(replies)["X-Spam-Truncated"] == "YES"
    assert unpacked(replies)[-1] == (b"c", b"")


@pytest.mark.parametrize("data", [b"", b"\0\0\0\0", b"\xff\xff\xff\xff", negotiation(actions=1), packet(b"O", b"\6")])
def test_a_broken_opening_ends_the_conversation(ask, data, caplog):
    assert ask(data + transaction(HAM)) == b""
    assert caplog.messages[0].startswith("milter refused: ")


def test_any_packets_are_survived(ask):
    @given(st.lists(st.tuples(st.sampled_from([bytes([letter]) for letter in b"ODCHMRTULNBEAK?"]), st.binary())))
    def survived(packets):
        replies = ask(negotiation() + b"".join(packet(*each) for each in packets))
        assert {letter for letter, _ in unpacked(replies)} <= {b"O", b"c", b"h", b"m"}

    survived()
