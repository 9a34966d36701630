"""A throttled server is waited for. The pauses are noted, not slept."""

from contextlib import closing
from itertools import cycle

import pytest

from spamfilter.accounts import throttling
from spamfilter.accounts.account import Throttled
from spamfilter.accounts.saved import saved_accounts
from tests.helpers.proxy import Proxy
from tests.helpers.support import mail, mails, run

pytestmark = pytest.mark.slow

EXCHANGE = b"Request is throttled. Suggested Backoff Time: 299910 milliseconds"
COMMANDS = b"LOGIN, ID ,LIST,EXAMINE,STATUS,SEARCH,BODY.PEEK,RFC822.SIZE,SELECT,COPY,STORE".split(b",")
SPAM = mail("spam", 1000)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(throttling, "sleep", (noted := []).append)
    return noted


@pytest.fixture
def proxied(host):
    box = host("IMAP4rev1 ID UIDPLUS NAMESPACE")  # without MOVE, filing takes several commands
    box.deliver("INBOX", *mails("ham", 12, 1000), read=True)
    with closing(Proxy(box.server)) as box.proxy:
        box.url = box.arguments[0] = f"imaps://{box.user}@127.0.0.1:{box.proxy.port}"
        yield box


def refuse(box, command, reply, times=10**6):
    replies = (reply for _ in range(times))
    box.proxy.reply = lambda line: next(replies, None) if command in line else None


@pytest.mark.parametrize(("command", "kind"), list(zip(COMMANDS, cycle([b"TAG NO ", b"TAG BAD ", b"* BYE "]))))
def test_any_command_is_waited_for_and_the_pass_resumes(proxied, trained, pauses, command, kind):
    proxied.deliver("INBOX", SPAM)
    refuse(proxied, command, kind + EXCHANGE, times=2)
    assert proxied.sync(move=True).done == {"ham": 12, "file": 1}
    assert (pauses, proxied.holds("INBOX", SPAM), proxied.holds(proxied.junk, SPAM)) == ([300, 300], 0, 1)
    assert ["waiting 300 s" in warning for warning in proxied.warnings] == [True, True]


@pytest.mark.parametrize(
    "reply",
    [
        b"TAG NO Some messages could not be FETCHed (Failure) [THROTTLED]",
        b"TAG NO [LIMIT] FETCH Rate limit hit.",
        b"TAG NO [UNAVAILABLE] Temporary failure",
        b"TAG NO Server Unavailable. 15",
        b"* BYE [OVERQUOTA] Account exceeded command or bandwidth limits.",
        b"TAG NO Request is throttled. Suggested Backoff Time: 1 milliseconds",
    ],
)
def test_pauses_grow_until_the_bound_and_a_later_pass_loses_nothing(proxied, pauses, reply):
    refuse(proxied, b"BODY.PEEK", reply)
    with pytest.raises(Throttled, match="15 minutes is the longest wait"):
        proxied.sync()
    assert pauses == [2, 4, 8, 16, 32, 64, 128, 256, 300]
    assert sum(b"BODY.PEEK" in command for command in proxied.proxy.commands) == 10
    refuse(proxied, b"BODY.PEEK", reply, times=0)
    assert proxied.sync().done == {"ham": 12}


def test_a_full_mailbox_is_not_waited_for(proxied, trained, pauses):
    proxied.deliver("INBOX", SPAM)
    refuse(proxied, b"COPY", b"TAG NO [OVERQUOTA] Quota exceeded (mailbox for user is full)")
    assert b"is full" in run("sync", *proxied.arguments, "--move", code=1).stderr


def test_commands_fail_and_say_why_when_asked_to_wait_past_the_bound(proxied):
    refuse(proxied, b"BODY.PEEK", b"TAG NO " + EXCHANGE.replace(b"299910", b"3000000"))
    for command in ["sync"], ["setup", "--yes", "--no-service"]:
        assert b"is throttled" in run(*command, *proxied.arguments, *password(), code=1).stderr
    assert not saved_accounts()


def test_doctor_does_not_wait(proxied):
    run("setup", "--yes", "--no-service", *proxied.arguments, *password())
    refuse(proxied, b"LIST", b"TAG NO " + EXCHANGE)
    assert b"is throttled" in run("doctor", code=2).stdout


@pytest.mark.parametrize("reply", [b"TAG NO Nope", b"TAG OK Success [THROTTLED]"])
@pytest.mark.parametrize("command", [["sync"], ["setup", "--yes", "--no-service"]])
def test_mail_withheld_in_other_words_is_a_failure_and_no_burst(proxied, command, reply):
    refuse(proxied, b"BODY.PEEK", reply)
    assert b"would not send all the mail in INBOX" in run(*command, *proxied.arguments, *password(), code=1).stderr
    assert sum(b"BODY.PEEK" in command for command in proxied.proxy.commands) == 6


def test_one_damaged_message_is_skipped(proxied):
    proxied.proxy.reply = lambda line: b"BODY.PEEK" in line and b"12" in line.split()[3].split(b",") and b"TAG NO Bad"
    report = proxied.sync()
    assert (report.done, report.refused, len(proxied.warnings)) == ({"ham": 11}, "", 1)


def password():
    return "--password-command", "printenv SPAMFILTER_IMAP_PASSWORD"
