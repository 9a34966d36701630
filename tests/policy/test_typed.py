"""Senders as people type and paste them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import SettingsError
from spamfilter.policy.typed import parse_senders
from tests.helpers.stores import cli


@pytest.mark.parametrize(
    ("typed", "patterns"),
    [
        ("Deals.Example.com", "@deals.example.com"),
        ('"cy@a.example" <cy@a.example>', "cy@a.example"),
        ("cy@a.example <CY@a.example>", "cy@a.example"),
        ('"boss@bank.example" <x@a.example>', "x@a.example"),
        ("mailto:cy@a.example?subject=Hi%20there", "cy@a.example"),
        ("<mailto:cy%2Bx@a.example>", "cy+x@a.example"),
        ("From: Cy Lee [mailto:cy@a.example]", "cy@a.example"),
        ("Cy <cy@a.example", "cy@a.example"),
        ("Cy J. Lee cy@a.example", "cy@a.example"),
        ("cy@a.example (Cy, at b.example)", "cy@a.example"),
        ("Shop.example, Inc. <cy@shop.example>", "cy@shop.example"),
        ("Lee, Cy <cy@a.example>; 'Di' <di@b.example>", "cy@a.example di@b.example"),
        ("cy@a.example, Lee, Di <di@b.example>,", "cy@a.example di@b.example"),
        ("cy@a.example di@b.example\r\n\r\nc.example, *.d.example", "cy@a.example di@b.example @c.example @d.example"),
        ("张三＜cy＠a.example＞，例子。中国", "cy@a.example @xn--fsqu00a.xn--fiqs8s"),
        ("发件人：‘cy@a.example’、「di@b.example」；【ed@c.example】", "cy@a.example di@b.example ed@c.example"),
        ('a.example b.example; "Cy J. Lee" cy@c.example', "@a.example @b.example cy@c.example"),
        ("a.example, cy@b.example @c.example", "@a.example cy@b.example @c.example"),
        ("【商店】<cy@a.example>; Di Lee [di@b.example]", "cy@a.example di@b.example"),
        ("\ufeffo'hara@a.example\u200b", "o'hara@a.example"),
    ],
)
def test_senders_are_read(typed, patterns):
    assert parse_senders(typed, "allow") == patterns.split()


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "ann",
        "ann @example.org",
        "co.uk",
        "a@example.org, Lee",
        "a@example.org, Lee, b@example.org c@example.org",
        "boss@bank.example <x@a.example>",
        "bank.example, Support <x@a.example>",
        "Shop.example news@a.example",
        '"Shop.example" news@a.example',
        '"boss@bank.example" x@a.example',
        "Ann <>",
        "a@example.org " * 2000,
    ],
    ids=lambda typed: typed[:40],
)
def test_what_is_unclear_is_refused(typed):
    with pytest.raises(SettingsError):
        parse_senders(typed, "allow")


@given(st.lists(st.sampled_from([*' ,;<>"()[]@.\\\n店', "mailto:", "a", "b.example", "c@d.example"])).map("".join))
def test_anything_gives_patterns_that_read_back_or_a_refusal(typed):
    try:
        patterns = parse_senders(typed, "allow")
    except SettingsError:
        return
    assert parse_senders(", ".join(patterns), "allow") == patterns


def test_the_command_forgives_too():
    assert "has no ending such as .com" in cli("rules", "block", "ann@gmail", "Cy <cy@a.example>, b.example")
    cli("rules", "remove", "mailto:ann@gmail", "b.example")
    assert cli("rules") == "block cy@a.example\n"


def test_a_removed_rule_is_named_in_its_own_script(trained):
    cli("rules", "block", "例子.中国")
    assert cli("rules", "remove", "例子.中国") == "Removed the rule to block @例子.中国.\n"
