"""Mail through a real Postfix and the milter into a Maildir."""

import re
import smtplib

import pytest

from tests.helpers.daemon import serving
from tests.helpers.postfix import postfix
from tests.helpers.recipes import delivered
from tests.helpers.support import eventually, mail

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FORGED = b"X-Spam-Flag: NO\nX-Spam-Status: No,\n forged\nx-spam-flag : NO\nX-Spam-Flag: NO\n"


def deliver(client, maildir, raw):
    earlier = delivered(maildir)
    client.sendmail("sender@example.com", "reader@example.org", raw.replace(b"\n", b"\r\n"))
    (arrived,) = eventually(lambda: [message for message in delivered(maildir) if message not in earlier])
    assert arrived.endswith(raw.partition(b"\n\n")[2])
    return arrived


def test_mail_arrives_flagged(trained):
    with serving() as daemon, postfix(daemon) as (client, maildir):
        spam = deliver(client, maildir, FORGED + SPAM + b"free pills\n" * 20_000)
        ham = deliver(client, maildir, b"X-Spam-Flag: YES\n" + HAM)
        assert re.search(r'milter queue="\w+" result=spam', daemon.log)
    assert re.findall(rb"(?im)^X-Spam-(?:Flag|Status) *: (\w+)", spam) == [b"YES", b"Yes"]
    assert b"forged" not in spam
    assert re.findall(rb"(?im)^X-Spam-(?:Flag|Verdict): (\w+)", ham) == [b"ham"]


def test_mail_is_deferred_until_the_store_is_mended(trained, db):
    sound = db.rename(db.with_name("sound"))
    db.write_bytes(b"nonsense" * 99)
    with serving() as daemon, postfix(daemon) as (client, maildir):
        with pytest.raises(smtplib.SMTPDataError) as refusal:
            deliver(client, maildir, SPAM)
        assert refusal.value.smtp_code == 451
        sound.replace(db)
        assert b"\nX-Spam-Flag: YES\n" in deliver(client, maildir, SPAM)


def test_unscanned_mail_says_so(db):
    db.write_bytes(b"nonsense" * 99)
    with serving("--on-failure", "pass") as daemon, postfix(daemon) as (client, maildir):
        arrived = deliver(client, maildir, FORGED + SPAM)
    assert re.findall(rb"(?i)X-Spam.*", arrived) == [b"X-Spam-Verdict: unscanned"]


def test_a_milter_that_was_there_stays(trained):
    with serving() as other, serving() as daemon:
        earlier = f"smtpd_milters = inet:127.0.0.1:{other.port('milter')}\nmilter_default_action = accept"
        with postfix(daemon, earlier) as (client, maildir):
            deliver(client, maildir, SPAM)
            assert (other.log.count("result=spam"), daemon.log.count("result=spam")) == (1, 1)
            daemon.stop()
            with smtplib.SMTP(*client.sock.getpeername()) as again:
                deliver(again, maildir, HAM)
