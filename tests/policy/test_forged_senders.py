"""Favour needs a From that every parser reads alike, or a trusted server's proof."""

import email.policy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter import Filter, scoring
from spamfilter.mail.limits import MAX_HEADER_BYTES
from spamfilter.mail.message import Message
from spamfilter.policy.origin import credible_sender, senders
from spamfilter.policy.plain_from import plain_sender
from spamfilter.server.shared import Shared
from spamfilter.settings import Settings, load_settings
from tests.helpers.stores import cli, engine_on
from tests.helpers.support import mail, sent_by

ANN, MENDED = "ann@bank.example", "Lee, Ann <ann@bank.example>"
SPAM = mail("spam", 900)
NAMED = ("mx.example.org",)
OURS, THEIRS = "Authentication-Results: mx.example.org; ", "Authentication-Results: other.example; "
PASS, FAIL = "dmarc=pass header.from=bank.example", "dmarc=fail header.from=bank.example"
ELSEWHERE = "dmarc=pass header.from=shop.example"
HOP = "Received: from a.example ([192.0.2.1]) by mx.example.org"


def believed(sender, *headers, servers=()):
    raw = "\n".join([*headers, f"From: {sender}", "Subject: a", "", "hello"]).encode(errors="surrogateescape")
    message = Message(raw)
    return credible_sender(message.undecoded_headers, message.head, servers)


@pytest.mark.parametrize(
    "sender",
    [
        ANN,
        "<ANN@Bank.Example>",
        f"A. Lee<{ANN}>",
        f'"Lee, Ann \\"A\\" :(" <{ANN}>',
        f'"{ANN}" <{ANN}>',
        f"=?utf-8?q?Lee=2C_=C3=85nn?=\n =?gbk?B?1cU=?= <{ANN}>",
        f'"=?utf-8?q?Lee,_Ann?=" <{ANN}>',
        f"张三 <{ANN}>",
        f"{'张三'.encode('gbk').decode(errors='surrogateescape')} <{ANN}>",
        f'{ANN} (Lee, Ann "Nan" (Sales))',
        f"\n\tAnn (Sales)\n\t<{ANN}> (by way of Bob <bob@example.org>)",
    ],
)
def test_an_ordinary_from_needs_no_proof(sender):
    assert believed(sender) == ANN


@pytest.mark.parametrize(
    "sender",
    [
        MENDED,
        f"=?utf-8?q?Lee,_Ann?= <{ANN}>",
        f"=?utf-8?q?a <{ANN}> (?=)",
        *(f"{name} <{ANN}>" for name in ('"Ann', "Ann (", "Ann )", "[Ann", "<Ann", '"Ann\\"', "x@evil.example")),
        *(f"ann@{domain}" for domain in ("ba\u00adnk.example", "\uff42ank.example", "ban\u212a.example")),
        *(f"ann@{domain}" for domain in ("bank\u3002example", "bank.example.", "(a)bank.example", "bank . example")),
        *(f"{local}@bank.example" for local in ('"ann"', "ann(a)", "ann ", "\u00a0ann")),
        *(f"{ANN}{rest}" for rest in (",", ";", " <>", "\0a", "\ra", f", {ANN}", f"\nFrom: {ANN}", "\nFrom: a")),
        *(f"{ANN}\n{line}" for line in ("From : a", "To: a\rFrom: x@evil.example")),
        f'(")"Lee, Ann" <{ANN}>',
        f'")" <{ANN}> (a, b)',
        f"<{ANN}",
        f'"{ANN}',
        f"<{ANN}> a",
        f"< {ANN} >",
        f"Bank: {ANN};",
        f"<@evil.example:{ANN}>",
        pytest.param(" " * 3000 + ANN, id="long"),
    ],
)
def test_a_mended_from_needs_proof_but_can_be_blocked(sender):
    assert believed(sender) == believed(sender, OURS + ELSEWHERE) == ""
    assert believed(sender, OURS + PASS) == ANN
    assert senders(Message(sent_by(SPAM, sender)).undecoded_headers) == [ANN]


@pytest.mark.parametrize("line", ["no header", "To : a", "To: a\0", "To: a\r b", f"From : {ANN}"])
def test_a_from_below_a_broken_line_needs_proof(line):
    assert (believed(ANN, HOP, line), believed(ANN, OURS + PASS, line)) == ("", ANN)


def test_nothing_proves_one_of_several_senders():
    assert believed(f"{ANN}, x@evil.example", OURS + PASS) == ""


PIECES = [*'"()<>[]\\,;:@.?= \ta', "\n ", "=?utf-8?q?", "?=", "é", "x@evil.example", '"a, b"', "(a)", "Ann "]
TEXT = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


@settings(max_examples=1500, derandomize=True, deadline=None)
@given(TEXT, st.sampled_from([ANN, f"<{ANN}>"]), TEXT)
def test_the_standard_library_agrees_on_a_plain_from(before, address, after):
    head = f"From: {before}{address}{after}".encode()
    if sender := plain_sender(head):
        parsed = email.message_from_bytes(head, policy=email.policy.default)["from"]
        assert [each.addr_spec.lower() for each in parsed.addresses] == [sender]
        assert senders(Message(head).undecoded_headers) == [sender]


@pytest.mark.parametrize("servers", [(), NAMED])
@pytest.mark.parametrize(
    "headers",
    [
        [OURS + PASS, HOP, f"Authentication-Results: gzga-mx-1; {FAIL}"],
        ["Authentication-Results: amavis.example (amavisd-new); dkim=pass", OURS + FAIL],
        [f"{OURS}spf=pass smtp.mailfrom=a(@evil.example; {FAIL}"],
        [f'{OURS}spf=pass smtp.mailfrom=a"@evil.example; {FAIL}'],
        [f"{OURS}spf=pass smtp.helo=(; {FAIL}; dkim=pass header.i=)"],
        [f"{OURS}(a (b)) DMARC/1 = (c) Fail"],
        [f"{OURS}dmarc=fa\n\t il"],
        [f"Authentication-Results: {FAIL}"],
        [f"{OURS}spf=fail {FAIL}"],
        [f'{OURS}dmarc="fail"'],
        [f"{OURS}dmarc=reject"],
        [*[OURS + PASS] * 50, OURS + FAIL],
        [f"{OURS}dkim=pass ({'a' * 100_000}); {FAIL}"],
        [f"From: {ANN}", OURS + PASS, f"X-Filler: {'a' * MAX_HEADER_BYTES}", OURS + FAIL],
    ],
)
def test_a_failure_is_never_lost(headers, servers):
    assert believed(ANN, *headers, servers=servers) == ""


@pytest.mark.parametrize(
    ("headers", "by_default", "when_named"),
    [
        ([HOP, OURS + PASS], True, True),
        (['Authentication-Results: "MX.example.org" 1; dmarc=pass (p=none) header.from="a@Bank.example"'], True, True),
        ([f"{OURS}dmarc=pass(p=NONE) header.from=ban\n\t k.example"], True, True),
        ([f"{OURS}{PASS}\n\tpolicy.dmarc=none"], True, True),
        ([f"{OURS}arc=pass (i=1 dmarc=fail); {PASS}", f"ARC-{THEIRS}{FAIL}"], True, True),
        ([THEIRS + PASS], True, False),
        ([f"Authentication-Results: spf=pass; {PASS};compauth=pass"], True, False),
        ([f"Authentication-Results: mx.exa(a)mple.org; {PASS}"], True, False),
        ([THEIRS + "dkim=pass", OURS + PASS], False, True),
        ([OURS + "dkim=pass", OURS + PASS], False, True),
        ([OURS + "spf=pass", f"Authentication-Results: other.example.org; {PASS}"], False, False),
        ([OURS + "spf=pass", HOP, OURS + PASS], False, False),
        ([OURS + PASS, HOP, OURS + "dmarc=none"], False, False),
        ([f'{OURS}spf=pass (a; {PASS}) smtp.mailfrom="a; {PASS}"'], False, False),
        ([f"ARC-{OURS}{PASS}"], False, False),
        ([OURS + "dmarc=pass"], False, False),
        ([OURS + "dmarc=bestguesspass header.from=bank.example"], False, False),
        ([OURS + "dmarc=pass header.from=\uff42ank.example"], False, False),
    ],
)
def test_who_can_vouch(headers, by_default, when_named):
    assert bool(believed(MENDED, *headers)) == by_default
    assert bool(believed(MENDED, *headers, servers=NAMED)) == when_named


@pytest.mark.parametrize(
    ("headers", "by_default", "when_named"),
    [
        ([OURS + ELSEWHERE], False, False),
        ([OURS + "dmarc=none header.from=shop.example"], False, False),
        ([OURS + "dmarc=pass header.from=example"], True, True),
        ([OURS + PASS, THEIRS + ELSEWHERE], True, True),
        ([THEIRS + "dkim=pass", OURS + ELSEWHERE], False, False),
        ([THEIRS + ELSEWHERE], False, True),
        ([OURS + PASS, HOP, OURS + ELSEWHERE], True, True),
        ([OURS + "dmarc=none action=none header.from=;"], True, True),
    ],
)
def test_a_check_of_another_domain_counts_against_a_plain_from(headers, by_default, when_named):
    assert bool(believed(ANN, *headers)) == by_default
    assert bool(believed(ANN, *headers, servers=NAMED)) == when_named


def test_a_pass_for_the_parent_domain_is_no_proof_and_no_objection():
    assert believed("ann@mail.bank.example", OURS + PASS) == "ann@mail.bank.example"
    assert believed("Lee, Ann <ann@mail.bank.example>", OURS + PASS) == ""


@pytest.mark.parametrize("checked", ["bücher.example", "xn--bcher-kva.example"])
def test_an_international_domain_is_proved_in_either_spelling(checked):
    assert believed("a@bücher.example", f"{OURS}dmarc=pass header.from={checked}") == "a@xn--bcher-kva.example"


def test_the_setting_decides_on_rules_and_changes_no_score(trained):
    cli("rules", "allow", ANN)
    raw = sent_by(SPAM, MENDED, THEIRS + PASS)
    with Filter(authserv_ids=["MX.example.org"]) as strict:
        before, after = trained.score(raw), strict.score(raw)
        assert (before.rule, after.rule, after.log_odds) == (f"allow {ANN}", "", before.log_odds)
        assert strict.score(sent_by(SPAM, MENDED, OURS + PASS)).verdict == "ham"


def test_a_forged_wrapper_lends_no_favour_to_the_mail_inside(trained):
    """A milter sees mail before its server has added a Received header, so the wrapper looks home-made."""
    cli("rules", "allow", ANN)
    head = b"From: a@shop.example\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nreport\n--b\n"
    wrapper = head + b"Content-Type: message/rfc822; x-spam-type=original\n\n" + sent_by(SPAM, ANN) + b"--b--\n"
    assert trained.score(wrapper).rule == f"allow {ANN}"
    assert trained.score(f"{OURS}{ELSEWHERE}\n".encode() + wrapper).rule == ""


def test_a_rescue_needs_a_credible_sender_at_both_ends(trained):
    def rules_after_rescuing(*headers):
        trained.learn(sent_by(mail("spam", 901), MENDED, *headers), "ham")
        with Filter(cost_ratio=1) as spamfilter:
            rules = [spamfilter.score(sent_by(SPAM, sender)).rule for sender in (ANN, MENDED)]
        trained.undo()
        return rules

    assert rules_after_rescuing() == ["", ""]
    assert rules_after_rescuing(OURS + PASS) == ["rescued", ""]


def test_the_daemons_new_settings_reach_the_history(trained, db):
    shared = Shared(Settings())
    shared.publish(load_settings(authserv_ids="mx.example.org"))
    engine = engine_on(db)
    engine.settings = shared.settings
    judged = [
        scoring.score_delivery(engine, sent_by(SPAM, MENDED, server + PASS), "milter")[1] for server in (OURS, THEIRS)
    ]
    assert [bool(detail.contact) for ((_, detail),) in judged] == [True, False]
