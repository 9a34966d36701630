"""A real Dovecot, behind a proxy that gives its messages Gmail's ids."""

import re
import zlib
from contextlib import closing

import pytest

from spamfilter.accounts import downloads, sync
from spamfilter.accounts.roles import Role
from tests.helpers.proxy import Proxy
from tests.helpers.support import doubtful, mail, mails

pytestmark = pytest.mark.slow

ALL = "All Mail"
_FIELD = b"BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)]"
_ANSWER = rb"BODY\[HEADER.FIELDS \(MESSAGE-ID\)\] \{\d+\}\r\n(.*)\r\n\r\n"


@pytest.fixture
def gmail(host):
    def rewrite(data):
        box.downloaded += re.findall(rb"(?s)BODY\[\] .*?Message-ID: (\S+)", data)
        data = data.replace(b"X-GM-MSGID", _FIELD)
        return re.sub(_ANSWER, lambda found: b"X-GM-MSGID %d" % zlib.crc32(found[1]), data)

    box = host("IMAP4rev1 ID UIDPLUS MOVE NAMESPACE X-GM-EXT-1")
    for folder in (ALL, "Work", "Maybe"):
        box.create(folder)
    with closing(Proxy(box.server)) as proxy:
        proxy.rewrite, box.downloaded, box.url = rewrite, [], f"imaps://{box.user}@127.0.0.1:{proxy.port}"
        yield box


def test_a_message_in_several_folders_is_downloaded_once(gmail, monkeypatch):
    monkeypatch.setattr(sync, "BATCH_MESSAGES", 2)
    ham = mails("ham", 5)
    for folder in ("Work", "INBOX", ALL):
        gmail.deliver(folder, *ham, read=True)
    gmail.deliver(gmail.junk, *mails("spam", 3))
    assert gmail.sync().done == {"ham": 5, "spam": 3}
    gmail.copy("INBOX", ham[0], "Maybe")
    assert (gmail.sync().fetched, len(gmail.downloaded), len(set(gmail.downloaded))) == (1, 8, 8)


def test_old_mail_past_the_bound_is_left_for_good_and_new_mail_never(gmail, monkeypatch):
    ham = mails("ham", 6)
    for age, raw in zip((50, 20, 60, 30, 70, 40), ham, strict=True):
        gmail.deliver(ALL, raw, read=True, days_old=age)
    monkeypatch.setattr(downloads, "MOST_BYTES", 3.5 * len(ham[0]))
    assert (gmail.sync().too_old, [bool(gmail.label(raw)) for raw in ham]) == (3, [False, True] * 3)
    monkeypatch.setattr(downloads, "MOST_BYTES", 0)
    gmail.deliver(ALL, mail("ham", 900))
    gmail.move(ALL, ham[0], gmail.junk)
    report = gmail.sync()
    assert (report.too_old, report.fetched, report.done) == (0, 2, {"spam": 1})


def test_taking_the_unsure_label_off_is_no_rescue(gmail, trained):
    options = {"choices": {Role.UNSURE: ["Maybe"]}, "move": True}
    deleted, rescued = doubtful(trained, 900), doubtful(trained, 901, "other@else.example")
    for folder in ("INBOX", ALL):
        gmail.deliver(folder, deleted, rescued)
    assert gmail.sync(**options).done == {"unsure": 2}
    gmail.flag(ALL, deleted, "S")
    assert gmail.sync(**options).done == gmail.sync(after_days=5, **options).done == {}
    gmail.remove("Maybe", deleted)
    gmail.move("Maybe", rescued, "INBOX")
    assert (gmail.sync(**options).done, gmail.label(rescued)) == ({"ham": 1}, "ham")
