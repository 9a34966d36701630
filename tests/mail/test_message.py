import base64
import email
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.features.extract import extract
from spamfilter.mail.identity import canonical, identity
from spamfilter.mail.index import read_index
from spamfilter.mail.limits import MAX_DEPTH, MAX_HEADER_BYTES, MAX_PARTS, MAX_TEXT
from spamfilter.mail.message import Message
from spamfilter.mail.mime import Walk
from spamfilter.mail.sources import read_single
from tests.helpers.strategies import mail_like
from tests.helpers.support import mail


def multipart(name):
    return b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (name, name)


@given(mail_like)
@settings(max_examples=600)
def test_any_bytes_can_be_read(raw):
    features = extract(raw, spelled=True)
    assert set(features.vector.ids) == features.spellings.keys()
    assert len(identity(raw)) == 32


@pytest.mark.parametrize(
    "resave",
    [
        lambda raw: raw.replace(b"\n", b"\r\n"),
        lambda raw: raw.replace(b"\n", b"\r"),
        lambda raw: b"\xef\xbb\xbf" + raw,
        lambda raw: b"\n\n" + raw + b"\n\n\n",
        lambda raw: b"From a@example.org Tue Mar  4 09:00:00 2025\n" + raw,
        lambda raw: raw.replace(b"\nFrom here", b"\n>>From here"),
        lambda raw: b"X-Spam-Status: Yes,\n\tscore=9\nStatus: RO\nX-TUID: a\nX-Gmail-Labels: Spam\nLines: 4\n" + raw,
        lambda raw: raw.replace(b"Subject: ", b"SUBJECT:\n "),
    ],
)
def test_a_stored_copy_is_the_same_message(resave):
    raw = mail("ham", 1) + b"From here on\n"
    assert identity(resave(raw)) == identity(raw)
    assert extract(resave(raw)).vector == extract(raw).vector


@given(st.lists(st.sampled_from([b"\n", b">", b"\n>", b"From ", b">From ", b"From", b" "])).map(b"".join))
@settings(max_examples=300)
def test_only_escapes_at_the_start_of_a_line_are_dropped(body):
    raw = b"Subject: a\n" + body
    assert canonical(raw) == re.sub(rb"\n>+From ", b"\nFrom ", raw).rstrip()


def test_no_header_is_trusted_as_an_identity():
    assert identity(mail("ham", 1)) != identity(mail("ham", 1) + b"more")


@pytest.mark.parametrize(
    ("raw", "word"),
    [
        (b"Subject: hi\nno blank line before this\n", "blank"),
        (b"Dear reader,\nNote: these are not headers\n\nbye", "Dear"),
        (b"http://example.org is no header\n\nbye", "header"),
        (b"Content-Type: multipart/mixed; boundary=x\n\nthe boundary never comes", "never"),
        (b'Content-Type: multipart/mixed;\nboundary="x"\n\n--x\nContent-Type: text/html\n\nun<b>folded', "unfolded"),
        (b"Content-Type: text/plain; charset*=us-ascii''gbk\n\n" + "发票".encode("gbk"), "发票"),
        (b"Content-Type: text/plain; charset=utf-16\n\n" + "wide".encode("utf-16"), "wide"),
        (b"Content-Type: text/plain; charset=big5\n\n" + "發票".encode("big5"), "發票"),
        (b"Content-Type: text/plain; charset=hz-gb-2312\n\n" + "发票".encode("hz"), "发票"),
        (b"Content-Transfer-Encoding: base64\n\nthis was never encoded, was it", "never"),
        (b"Content-Transfer-Encoding: base64\n\nc3Ry*YXkg!c2ln\nbnM=\n", "signs"),
        (b"Subject: x\n\n\xb7\xfe", "\\xb7\\xfe"),
    ],
)
def test_broken_mail_keeps_its_text(raw, word):
    assert word in Message(raw).text


def test_the_default_charset_reads_unlabelled_mail():
    message = Message("Subject: 通知\n\n开会".encode("gbk"), "gb18030")
    assert (message.first["subject"], message.text) == ("通知", "开会")


def test_a_file_name_in_sections():
    part = Walk(b"Content-Disposition: attachment; filename*0*=utf-8''%E5%8F; filename*1*=%91.pdf\n\n").parts[0]
    assert part.filename("utf-8") == "发.pdf"


def test_attached_messages_are_the_outermost_ones():
    inner = b"Content-Type: message/rfc822\n\n" + mail("spam", 1)
    encoded = b"Content-Type: application/octet-stream; name=a.EML\nContent-Transfer-Encoding: base64\n\n"
    report = multipart(0) + b"Content-Type: message/rfc822\n\n" + inner + b"\n--b0\n" + encoded
    attached = Walk(report + base64.encodebytes(mail("spam", 2))).attached_messages()
    assert list(map(identity, attached)) == [identity(inner), identity(mail("spam", 2))]


@pytest.mark.slow
def test_a_large_attached_message_comes_out_whole():
    inner = b"Subject: a\nContent-Type: image/png\n\n" + b"QUJD\n" * 8_000_000
    head = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    assert Walk(multipart(0) + head + base64.encodebytes(inner)).attached_messages() == [inner]


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda n: b"".join(map(multipart, range(n))) + b"\nhello", MAX_DEPTH),
        (lambda n: multipart(0) + b"\nhello\n--b0\n" * n, MAX_PARTS),
        (lambda n: b"Received: by example.org\n" * (n // 25) + b"\nhello", MAX_HEADER_BYTES),
        (lambda n: b"Subject: x\n\n" + b"a" * n, MAX_TEXT),
    ],
)
def test_only_mail_past_a_limit_is_marked(make, limit):
    assert not Message(make(limit * 9 // 10)).budget.is_truncated()
    assert Message(make(limit * 11 // 10)).budget.is_truncated()


def test_a_large_attachment_does_not_hide_the_text_after_it():
    pdf = b"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n" + b"QUJD\n" * MAX_TEXT
    message = Message(multipart(0) + pdf + b"--b0\n\nhello\n--b0--")
    assert (message.text, message.budget.is_truncated()) == ("hello", False)


def test_it_finds_the_text_that_the_standard_library_finds(corpus):
    differing, listed = 0, read_index(str(corpus("spamassassin") / "index"))[::5]
    for _, path in listed:
        raw = read_single(path)
        texts = [part for part in email.message_from_bytes(raw).walk() if part.get_content_maintype() == "text"]
        theirs = {word for part in texts for word in re.findall(rb"[a-z]{4,}", part.get_payload(decode=True))}
        ours = {word for part in Walk(raw).parts for word in re.findall(rb"[a-z]{4,}", part.content)}
        differing += not theirs <= ours
    assert differing < len(listed) / 200


@given(mail_like)
def test_a_message_that_was_read_knows_its_identity(raw):
    assert Message(raw).identity() == identity(raw)
