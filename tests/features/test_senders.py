"""Who sent it, where its links lead, and what other filters made of it."""

from pathlib import Path

import pytest
from publicsuffixlist import PSLFILE, PublicSuffixList

from spamfilter import Filter, tokens
from spamfilter.features import domains
from spamfilter.features.extract import extract
from tests.helpers.support import ROOT, mail

CASES = Path(ROOT, "tests/mail/cases")
OURS = "Authentication-Results: mx.example.org; "


@pytest.mark.parametrize(
    ("headers", "results"),
    [
        (f"{OURS}spf=pass\n{OURS}dkim=fail\n{OURS}dmarc=fail", "spf=pass dkim=fail dmarc=fail"),
        (f'{OURS}spf=fail (a; dkim=pass (b) ; dmarc=pass) smtp.mailfrom="c; dkim=pass"', "spf=fail"),
        (f"{OURS}spf=fail smtp.mailfrom=dmarc=pass@example.net", "spf=fail"),
        (f"{OURS}DKIM/1 = Pass", "dkim=pass"),
        (f"{OURS}spf=fail\nAuthentication-Results: other.example; dmarc=pass", "spf=fail"),
        (f"{OURS}spf=fail\nReceived: from a ([192.0.2.1]) by mx\n{OURS}dmarc=pass", "spf=fail"),
        (f"{OURS}spf=fail\nReceived: from localhost ([127.0.0.1]) by mx\n{OURS}dmarc=pass", "spf=fail dmarc=pass"),
        ("Authentication-Results: spf=pass smtp.mailfrom=example.net; dkim=none", "spf=pass dkim=none"),
        ("Received-SPF: SoftFail (mx.example.org)\nReceived-SPF: pass", "spf=softfail"),
    ],
)
def test_only_the_receiving_servers_results_count(headers, results):
    assert tokens(f"{headers}\n\nhello".encode())["signs"] == results.split()


def test_registered_domains_are_those_of_the_lists_own_reader():
    theirs = PublicSuffixList()
    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = [line for line in lines if line and not line.startswith("//")]
    assert len(rules) > 5000
    for suffix in [rule.lstrip("!").replace("*", "any") for rule in rules] + ["unlisted"]:
        for host in (suffix, f"a.{suffix}", f"b.a.{suffix}", f"b.a.{suffix}".encode("idna").decode()):
            assert domains.registered(host) == (theirs.privatesuffix(host) or host)


@pytest.mark.parametrize(
    "wrapped",
    [
        "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fshop.example%2Fsale&data=05",
        "https://urldefense.com/v3/__https://shop.example/sale__;!!abc$",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__shop.example_sale&d=Dw",
        "https://linkprotect.cudasvc.com/url?a=https%3a%2f%2fshop.example%2fsale&c=E",
        "https://secure-web.cisco.com/1abc/https%3A%2F%2Fshop.example%2Fsale",
    ],
)
@pytest.mark.parametrize(
    "form", ["Subject: a\n\nsee {} now", "Content-Type: text/html\n\n<a href='{}'>shop.example</a>"]
)
def test_a_wrapped_link_counts_as_its_target(wrapped, form):
    assert tokens(form.format(wrapped).encode()) == tokens(form.format("https://shop.example/sale").encode())


@pytest.mark.parametrize(
    "carried",
    [
        "?url=https%3A%2F%2Fwww.shop.example%2Fsale",
        f"{'a/' * 100}?id=1&to=HTTP://WWW.SHOP.EXAMPLE:80/",
        "?from=http%3a%2f%2fa.example&to=http%3a%2f%2fbank.example%40www%2eshop%2eexample",
        "?u=https%3A%2F%2Fa.example%2F%3Fu%3Dhttps%253A%252F%252Fwww.shop.example%252F",
        "?u=%2F%2Fwww.shop.example",
        "?u=%68%74%74%70%3A%2F%2F%77%77%77.shop.example",
        "?u=a1aHR0cHM6Ly93d3cuc2hvcC5leGFtcGxl&n=1",
        "L0/https:%2F%2Fwww.shop.example%2F/1",
    ],
)
@pytest.mark.parametrize("form", ["Subject: a\n\nsee {} now", "Content-Type: text/html\n\n<a href='{}'>Open</a>"])
def test_a_redirector_gives_both_domains(carried, form):
    found = tokens(form.format(f"https://go.other.example/{carried}").encode())["url"]
    assert {"other.example", "shop.example", "www.shop.example"} <= set(found)


def test_punycode_stays_whole():
    assert "xn--bcher-kva.example" in tokens("https://www.xn--bcher-kva.example/")["url"]


@pytest.mark.parametrize("header", [b"X-Provider-Class: clean", b"X-Microsoft-Antispam: BCL:0;", b"Never-Seen: junk"])
def test_no_unknown_header_is_read(header):
    assert extract(header + b"\n" + mail("spam", 1)).vector == extract(mail("spam", 1)).vector


@pytest.mark.parametrize("subject", ["How to stop spam", "junk in the garage", "Bulk order: flour"])
def test_a_subject_about_spam_is_no_tag(subject):
    assert tokens(f"Subject: {subject}\n\n".encode())["subject"] == subject.lower().replace(":", "").split()


def test_a_report_safe_wrapper_is_the_mail_inside(db):
    wrapper, original = ((CASES / f"report_safe{end}.eml").read_bytes() for end in ("", "_original"))
    assert tokens(wrapper) == tokens(original)
    with Filter(db) as spamfilter:
        spamfilter.learn([wrapper], "spam")
        spamfilter.learn([original], "ham")
        assert (spamfilter.status().ham, spamfilter.status().spam) == (1, 0)


def test_a_wrapper_that_came_from_outside_is_read_whole():
    wrapper = (CASES / "report_safe.eml").read_bytes()
    forged = b"Received: from a.example ([192.0.2.1]) by mx.example.org\n" + wrapper
    assert set(tokens(forged)["body"]) > set(tokens(wrapper)["body"])


@pytest.mark.parametrize("rest", ["", "/o", "/op", "/open", "/opens"])
def test_a_link_in_base64_is_read_whatever_follows_it(rest):
    found = tokens(f"\nhttps://go.other.example/t/aHR0cHM6Ly9leGFtcGxlLm9yZy9hYmNk{rest}".encode())["url"]
    assert "example.org" in found
