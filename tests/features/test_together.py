import time

from spamfilter.features import together
from spamfilter.features.extract import extract
from spamfilter.mail.budget import Budget
from spamfilter.mail.message import Message
from tests.helpers.support import mails


def test_messages_yield_what_they_do_alone():
    contents = [*mails("ham", 40), "plain 文本", b"", b"Subject: a\n\n" + b"word " * 500_000, *mails("spam", 40)]
    found = [(features.vector, features.truncated) for _, features in together.read_together(contents, "utf-8")]
    assert found == [(features.vector, features.truncated) for features in map(extract, contents)]


def test_a_message_does_not_pay_for_the_time_that_others_take(monkeypatch):
    def contents():
        yield "é " * 50_000
        began = time.thread_time()
        while time.thread_time() < began + 0.3:
            pass

    monkeypatch.setattr(together, "Message", lambda content, charset: Message(content, charset, Budget(0.25)))
    ((_, features),) = together.read_together(contents(), "utf-8")
    assert not features.truncated


def test_large_messages_are_not_held_together():
    contents = iter([b"Subject: a\n\n" + b"word " * 500_000] * 3)
    next(together.read_together(contents, "utf-8"))
    assert len(list(contents)) == 2
