import struct

import compressed_rtf
import pytest

from spamfilter.mail.message import Message
from tests.helpers.attachments import attached, pdf, winmail

OEM_CODE_PAGE, PROPERTIES, BODY_ATTRIBUTE = 0x9007, 0x9003, 0x800C
INTERNET_CODE_PAGE, HTML, BODY, UNICODE_BODY, RTF = 0x3FDE0003, 0x10130102, 0x1000001E, 0x1000001F, 0x10090102
TEXTS = [
    (54936, "gb18030", "季度预算已批准"),
    (936, "gbk", "季度预算已批准"),
    (950, "big5", "季度預算已批准"),
    (50220, "iso2022_jp", "予算が承認されました"),
    (51949, "euc_kr", "예산이 승인되었습니다"),
    (28592, "iso8859_2", "budżet został przyjęty"),
    (1251, "cp1251", "бюджет утверждён"),
    (65001, "utf-8", "季度预算已批准"),
]


def number(value):
    return struct.pack("<I", value)


def file(name, content):
    return (2, 0x9002, bytes(14)), (2, 0x8010, name + b"\0"), (2, 0x800F, content)


def read(*attributes):
    message = Message(attached(winmail(*attributes), text=""))
    return " ".join(message.text.split()), message.budget.is_truncated()


@pytest.mark.parametrize(("page", "codec", "text"), TEXTS)
def test_each_kind_of_body_is_read_in_its_code_page(page, codec, text):
    oem, western, raw = (
        (1, OEM_CODE_PAGE, number(page) + bytes(4)),
        (1, OEM_CODE_PAGE, number(1252)),
        text.encode(codec),
    )
    rtf = rf"{{\rtf1\ansi\ansicpg{page} " + "".join(rf"\'{byte:02x}" for byte in raw) + "}"
    for attributes in (
        [western, (1, PROPERTIES, [(HTML, b"<p>" + raw), (INTERNET_CODE_PAGE, number(page))])],
        [western, (1, PROPERTIES, [(UNICODE_BODY, f"{text}\0".encode("utf-16-le"))])],
        [oem, (1, PROPERTIES, [(BODY, raw + b"\0")])],
        [oem, (1, BODY_ATTRIBUTE, raw + b"\0")],
        [(1, PROPERTIES, [(RTF, compressed_rtf.compress(rtf.encode()))])],
    ):
        assert read(*attributes) == (text, False)


@pytest.mark.parametrize(("text", "codec", "charset"), [("代开发票", "gbk", 134), ("代開發票", "big5", 136)])
def test_rich_text_is_read_in_the_charset_of_its_font(text, codec, charset):
    fonts = rf"{{\fonttbl{{\f0\fswiss\fcharset0 Arial;}}{{\f1\fnil\fcharset{charset} SimSun;}}}}"
    escaped = "".join(rf"\'{byte:02x}" for byte in text.encode(codec))
    rtf = rf"{{\rtf1\ansi\ansicpg1252{fonts}\f1 {escaped}\par}}"
    assert read((1, PROPERTIES, [(RTF, compressed_rtf.compress(rtf.encode()))])) == (text, False)


def test_a_bad_byte_or_a_chinese_file_name_loses_nothing():
    properties = [(0x0037001E, b"sub\x81ject\0"), (HTML, b"<p>good \xff news"), (INTERNET_CODE_PAGE, number(65001))]
    found = read((1, PROPERTIES, properties), *file("发票.pdf".encode("gbk"), pdf()))
    assert found == ("good \\xff news overdue invoice", False)


def test_named_and_repeated_properties_are_passed_over():
    named = number(0x80010003) + bytes(16) + number(1) + number(6) + "ab\0".encode("utf-16-le") + bytes(2) + number(7)
    shorts = number(0x12341002) + number(3) + bytes(12)
    body = number(BODY) + number(1) + number(4) + b"word"
    assert read((1, PROPERTIES, number(3) + named + shorts + body)) == ("word", False)


def test_a_message_inside_is_read():
    inner = winmail((1, BODY_ATTRIBUTE, b"inner words\0"))
    assert read((2, 0x9002, bytes(14)), (2, 0x9005, [(0x3701000D, bytes(16) + inner)])) == ("inner words", False)


@pytest.mark.with_faults
@pytest.mark.parametrize(
    ("broken", "text"),
    [
        ([(BODY, b"body"), (0x12340999, b"")], "body overdue invoice"),
        ([(RTF, compressed_rtf.compress(rb"{\rtf1 body}")[:-3] + b"xyz")], "overdue invoice"),
    ],
)
def test_a_fault_in_the_body_is_marked_and_spares_the_files(broken, text):
    assert read((1, PROPERTIES, broken), *file(b"a.pdf", pdf())) == (text, True)


@pytest.mark.with_faults
def test_a_file_that_is_cut_short_gives_what_it_has():
    message = Message(attached(winmail((1, BODY_ATTRIBUTE, b"the first words and the last\0"))[:-12], text=""))
    assert (message.text.split(), message.budget.is_truncated()) == (["the", "first", "words", "and"], True)
