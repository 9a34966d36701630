from collections import Counter

import pytest
from hypothesis import given

from spamfilter import tokens
from spamfilter.features.extract import extract
from spamfilter.features.vector import FIELD_MASK, MAX_FEATURES, MAX_REPEATS, Vector
from tests.helpers.strategies import mail_like
from tests.helpers.support import mail


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t PANIC, it's fine", "don't panic it's fine"),
        ("ＦＲＥＥ 𝐜𝐚𝐬𝐡 Ärger ПРИВЕТ", "free cash ärger привет"),
        ("cafe\u0301 pa\u200bss", "café pass"),
        ("代开发票QQ12345，好", "代开 开发 发票 qq12345 好"),
        ("发\n票", "发票"),
        ("开*发 票", "开 发 票 开发 发票"),
        ("お知らせ 안녕하세요", "お知 知ら らせ 안녕 녕하 하세 세요"),
        ("สวัสดี", "สว วั ัส สด ดี"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        ("since 2019 or 2026", "since 0000 or 0000"),
    ],
)
def test_words(text, words):
    assert Counter(tokens(text)["body"]) == Counter(words.split())


def test_pairs_and_style():
    found = tokens("WIN $500 now!!!!!")
    assert found["pairs"] == ["win $", "$ 500", "500 now", "now !!!"]
    assert found["style"] == ["WIN", "$", "000", "!!!"]


def test_headers_give_hosts_and_networks():
    found = tokens(b"Received: from mx.mail.example.org ([192.0.2.7]) id 4AB12C9\nFrom: A <a@example.org>\n\n")
    assert {"received:example.org", "received:192.0.2.7", "received:192.0.2.", "received:0AA00A0"} <= {*found["route"]}
    assert "address:a@example.org" in found["sender"]


def test_the_calendar_yields_nothing():
    def sent(date, stamp):
        headers = f"Received: by mx; {date}\nDate: {date}\nX-Sent: {date} {stamp}\nMessage-ID: <{stamp}@example.org>"
        return extract(f"{headers}\n\nhello".encode()).vector

    old = sent("Mon, 16 Mar 2015 09:15:00 -0400 (EDT)", "2015-03-16T09:15:00Z")
    assert old == sent("Fri, 20 Nov 2026 17:40:30 -0500 (EST)", "2026-11-20T17:40:30Z")


@pytest.mark.parametrize("tag", [b"***SPAM*** ", b"[SPAM] ", b"{Spam?} ", "【垃圾邮件】".encode()])
def test_another_filters_tag_yields_nothing(tag):
    raw = mail("spam", 1)
    assert extract(raw.replace(b"Subject: ", b"Subject: " + tag)).vector == extract(raw).vector


def test_signs_of_forgery():
    raw = """Authentication-Results: mx.example.org; spf=softfail; DKIM=none; dmarc=fail
Authentication-Results: forged.example; dmarc=pass
From: "help@bank.example" <a@mail.shop.com.cn>
Reply-To: b@other.com.cn
Return-Path: <c@shop.com.cn>
Content-Type: text/html

p\u0430ypal <a href="http://bank.example@192.0.2.1/">www.bank.example</a><p hidden>two words</p>"""
    assert set(tokens(raw.encode())["signs"]) == {
        *("spf=softfail", "dkim=none", "dmarc=fail", "reply-to:other-domain", "return-path:same-domain"),
        *("from:shows-other-address", "mixed-scripts", "hidden-words:2"),
        *("link:user-before-host", "link:numeric-host", "link:shows-other-domain"),
    }


@given(mail_like)
def test_each_token_has_one_id(raw):
    features = extract(raw, spelled=True)
    assert len({(key & FIELD_MASK, token) for key, token in features.spellings.items()}) == len(features.vector.ids)
    assert Vector.from_bytes(features.vector.to_bytes()) == extract(raw).vector


def test_limits_on_features_and_repeats():
    assert tokens("again " * 1000)["body"] == ["again"] * MAX_REPEATS
    features = extract(" ".join(f"w{number}" for number in range(MAX_FEATURES)))
    assert (len(features.vector.ids), features.truncated) == (MAX_FEATURES, True)
