import json

import pytest

from spamfilter import Filter, SettingsError
from spamfilter.policy.patterns import parse_pattern, read_rules
from spamfilter.store import records
from tests.helpers.stores import cli, engine_on, put
from tests.helpers.support import mail, run, sent_by, write_mbox

HAM, SPAM = mail("ham", 900), mail("spam", 900)
FAILED = "Authentication-Results: mx.example.org; dmarc=fail"


def listed(*flags):
    return [line for line in cli("rules", "list", *flags).splitlines() if not line.startswith("spamfilter:")]


@pytest.mark.parametrize(
    ("sender", "is_allowed"),
    [
        ("Shop <NEWS@Shop.Example>", True),
        ('"Doe, Jane" <a@mail.shop.example>', True),
        ("a@shop.example (Jane)", True),
        ('<x@other.example> "<a@shop.example>', False),
        ("a@myshop.example", False),
        ("a@shop.example.net", False),
        ('"a@shop.example" <x@other.example>', False),
        ("<x@other.example> (a@shop.example)", False),
        ("a@shop.example <x@other.example>", False),
        ("=?utf-8?q?=3Ca=40shop=2Eexample=3E?= <x@other.example>", False),
        ("x@other.example, a@shop.example", False),
        ("x@other.example\nFrom: a@shop.example", False),
    ],
)
def test_only_the_true_address_is_allowed(trained, sender, is_allowed):
    before = trained.score(raw := sent_by(SPAM, sender))
    cli("rules", "allow", "@shop.example")
    after = trained.score(raw)
    assert (after.verdict, after.rule) == (("ham", "allow @shop.example") if is_allowed else ("spam", ""))
    assert after.log_odds == before.log_odds


def test_the_user_beats_the_site_and_then_the_more_exact_pattern_wins(on_each_backend):
    def rule(sender, *headers, user=""):
        return Filter(user=user).score(sent_by(HAM, sender, *headers)).rule

    cli("rules", "block", "@shop.example", "@bücher.example")
    cli("rules", "allow", "@mail.shop.example", "news@shop.example")
    cli("rules", "--user", "ann", "block", "@shop.example")
    assert rule("a@mail.shop.example") == "allow @mail.shop.example"
    assert rule("news+weekly@shop.example") == "allow news@shop.example"
    assert rule("news@shop.example", FAILED) == "block @shop.example"
    assert rule("news@shop.example", user="ann") == "block @shop.example"
    assert rule("news@shop.example", user="bob") == "allow news@shop.example"
    assert rule("a@Bücher.example") == rule("a@xn--bcher-kva.example") == "block @xn--bcher-kva.example"


@pytest.mark.parametrize(
    "sender",
    [
        "=?utf-8?b?RGVhbHMgPG5ld3NAc2hvcC5leGFtcGxlPg==?=",
        '"=?gb2312?q?=B7=A2=C6=B1_=3Cnews=40shop.example=3E?="',
        "=?utf-8?q?Deals_=3Cnews=40sh?=\n =?utf-8?q?op.example=3E?=",
        "=?utf-8?q?news@shop.example?=",
        "Deals <=?utf-8?q?news?=@shop.example>",
    ],
)
def test_a_sender_inside_an_encoded_word_can_be_blocked_but_has_no_favour(trained, sender):
    cli("rules", "allow", "news@shop.example")
    assert trained.score(sent_by(SPAM, sender)).verdict == "spam"
    cli("rules", "block", "news@shop.example")
    assert trained.score(sent_by(HAM, sender)).rule == "block news@shop.example"
    assert trained.score(sent_by(HAM, "=?utf-8?q?=3Cnews=40shop.example=3E?= <a@other.example>")).rule == ""


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("@Straße.example", "@xn--strae-oqa.example"),
        ("@οδος.example", "@xn--pxavbm.example"),
        ("@example.ΟΔΟΣ", "@example.xn--pxavbq"),
        ("@例子。中国", "@xn--fsqu00a.xn--fiqs8s"),
        ("@☃.example", "@xn--n3h.example"),
    ],
)
def test_domains_are_spelled_by_idna_2008(written, stored):
    assert parse_pattern(written) == stored


def test_a_rule_that_was_stored_by_idna_2003_applies_as_it_did(trained):
    def rule(sender, checked):
        return trained.score(sent_by(SPAM, sender, FAILED.replace("fail", f"pass header.from={checked}"))).rule

    cli("rules", "block", "@strasse.example")
    assert rule("post@straße.example", "straße.example") == "block @strasse.example"
    cli("rules", "allow", "post@strasse.example")
    assert rule("post@straße.example", "strasse.example") == "allow post@strasse.example"
    assert rule("post@straße.example", "xn--strae-oqa.example") == "block @strasse.example"
    assert rule("post@xn--strae-oqa.example", "xn--strae-oqa.example") == ""
    cli("rules", "allow", "post@straße.example")
    assert rule("post@straße.example", "straße.example") == "allow post@xn--strae-oqa.example"


def test_a_public_suffix_can_be_blocked_but_not_allowed(trained):
    lines = b"blocklist_from *.top *@*.co.uk\nwelcomelist_from *.cn *@shop.top"
    assert b"line 2: cn is a public suffix" in run("rules", "import", "-", stdin=lines, code=1).stderr
    rules = [trained.score(sent_by(HAM, f"a@{host}")).rule for host in ("a.top", "a.co.uk", "shop.top", "a.stop")]
    assert rules == ["block @top", "block @co.uk", "allow @shop.top", ""]


def test_every_command_obeys_and_names_a_rule(trained, tmp_path):
    cli("rules", "block", "ads@shop.example")
    raw = sent_by(HAM, "ads@shop.example")
    rows = cli("score", write_mbox(tmp_path / "two", [HAM, raw]), "--format", "jsonl").splitlines()
    assert [json.loads(row)["rule"] for row in rows] == ["", "block ads@shop.example"]
    assert run("explain", stdin=raw).stdout.startswith(b'Spam, by the rule "block ads@shop.example"')
    stamped = run("filter", stdin=raw).stdout
    assert b"\nX-Spam-Status: Yes, score=5.0 " in stamped
    assert b"\nX-Spam-Rule: block ads@shop.example\n" in stamped


def test_rules_are_logged_undone_and_backed_up(on_each_backend, tmp_path):
    cli("rules", "allow", "a@example.org", "b@example.org")
    first = json.loads(cli("log", "-n", 1, "--format", "jsonl"))["id"]
    cli("rules", "block", "a@example.org")
    assert "allow -> block        a@example.org" in cli("log", "-n", 1)
    cli("backup", tmp_path / "saved")
    assert "left 1 rule alone" in cli("undo", first)
    assert listed() == ["block a@example.org"]
    cli("undo")
    cli("undo", first)
    assert listed() == []
    cli("redo", first)
    assert listed() == ["allow a@example.org", "allow b@example.org"]
    cli("restore", tmp_path / "saved", "--force")
    cli("rules", "remove", "B@example.org")
    assert (listed(), on_each_backend.check(), on_each_backend.status().ham) == (["block a@example.org"], [], 200)
    assert "there is no rule" in cli("rules", "remove", "b@example.org", code=1)


def test_check_finds_a_damaged_rule(trained, db):
    put(engine_on(db).site, {records.rule_key("@example.net"): b'["maybe",1]'})
    assert "@example.net" in cli("check", code=1)
    cli("check", "--repair")
    assert trained.check() == []


@pytest.mark.parametrize(
    "pattern",
    ["", "@", "ann", "example.org", "@com", "@co.uk", "*@*.github.io", "a@b@example.org", "a*@example.org", "@a..org"],
)
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(SettingsError):
        parse_pattern(pattern)


def test_a_public_suffix_is_blocked_and_removed_by_command():
    cli("rules", "block", "@top", "*.co.uk")
    cli("rules", "remove", "@TOP")
    assert listed() == ["block @co.uk"]


def test_one_bad_pattern_changes_nothing():
    assert "public suffix" in cli("rules", "allow", "a@example.org", "@com.cn", code=1)
    assert listed() == []


def test_a_list_as_people_save_it(tmp_path):
    lines = [
        "\ufeff# friends",
        "required_score 5",
        "",
        "Whitelist_From *@Example.org  ann@example.net # a comment",
        "welcomelist_from_rcvd *@*.example.com mx.example.com",
        "blacklist_from *@deals.example, *offer*@*",
        "unwhitelist_from ann@example.net",
        "block bob@example.org",
    ]
    (tmp_path / "list").write_text("\r\n".join(lines), "utf-8")
    assert "skipped line 6" in cli("rules", "import", tmp_path / "list", code=1)
    rules = ["block @deals.example", "allow @example.com", "allow @example.org", "block bob@example.org"]
    assert listed() == rules
    run("rules", "import", "-", "--user", "ann", stdin="\n".join(rules).encode())
    assert listed("--user", "ann") == rules


def test_bare_patterns_need_an_action():
    assert read_rules(["Ann Lee <a@example.org>"], "block").rules == {"a@example.org": "block"}
    with pytest.raises(SettingsError, match="line 1"):
        read_rules(["a@example.org"])
