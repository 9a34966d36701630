"""Reasons that a person can read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter import Filter
from spamfilter.display import in_own_script
from spamfilter.history import rows
from spamfilter.reasons import Reasons, breakdown, explanation
from spamfilter.store.records import NO_VECTOR
from tests.helpers.support import mail, run

TEXT = "ＷＩＮ a JACKPOT!!! 请立即点击http://go.prizes.example/claim/now.html今天"
SPAM = f"From: Prize <win@prizes.example>\nSubject: LuckY day\n\n{TEXT}\n".encode()


def test_words_stand_as_they_did_in_the_mail():
    with Filter() as spamfilter:
        spamfilter.learn(mail("ham", 0), "ham")
        spamfilter.learn([SPAM, "Subject: x\n\n立即，点击".encode()], "spam")  # so that 即点 comes last, between two
    told = json.loads(run("explain", "--top", 30, "--format", "json", stdin=SPAM).stdout)
    assert {(word["field"], word["token"]) for word in told["words"]} == {
        *(("subject", word) for word in ("LuckY", "day")),
        *(("body", word) for word in ("win", "JACKPOT", "请立即点击", "今天")),
        *(("sender", word) for word in ("win@prizes.example", "prizes.example")),
        ("url", "go.prizes.example"),
    }
    assert "!!!" in [clue["token"] for clue in told["clues"]]
    text = run("explain", stdin=SPAM).stdout.decode()
    assert "JACKPOT" in text and "!!!" not in text and " ham" not in text


@given(
    st.dictionaries(st.sampled_from("subject body pairs style url overall prior new".split()), st.floats(-50, 50)),
    st.floats(-20, 0),
)
def test_the_parts_add_up_to_the_score(shares, caution):
    parts, total, _ = breakdown(shares | {"caution": caution})
    assert total == pytest.approx(sum(shares.values()) + caution, abs=0.051)
    assert sum(share for _, share in parts) == pytest.approx(total)


def test_caution_is_a_sentence_and_no_part():
    parts, total, sentence = breakdown({"body": 4, "pairs": 2, "url": 2, "caution": -4})
    assert (parts, total, "came to +8.0" in sentence) == ([("Words in the text", 3), ("Its links", 1)], 4, True)
    assert not breakdown({"body": 4, "caution": 0}).caution


def test_the_sentence_names_the_largest_parts(trained):
    shares = {"style": 2, "shape": 3, "subject": 3, "body": -1, "header": 0.5}
    summary = explanation(trained.score(mail("spam", 900)), Reasons(shares, [], (0, 0)), 0).summary
    assert [part for part, _ in breakdown(shares).parts[:2]] == [
        "Punctuation, layout and attachments",
        "Words in the subject",
    ]
    assert summary == "Spam, mostly for its layout and subject; nothing known of the sender's address."


def test_the_history_keeps_words_in_the_form_that_older_releases_read():
    reasons = Reasons({"body": 1}, [["style", "!", 0, 9, 3.0]], [0, 0], [("body", "FREE", 0, 5, 2.0)])
    stored = rows.dump_detail(rows.Detail(reasons, [], "", 2, NO_VECTOR))
    assert rows.load_detail(stored).reasons == reasons
    (_, clues, _), *rest = json.loads(stored)
    assert ([len(clue) for clue in clues], len(rest)) == ([5, 5], 3)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("block @xn--fsqu00a.xn--fiqs8s", "block @例子.中国"),
        ("xn--a@xn--bcher-kva.example", "xn--a@bücher.example"),
        ("a@xn--80a1acny.xn--p1ai", "a@почта.рф"),
        *((same, same) for same in ("a@xn--80ak6aa92e.com", "a@xn--bank-.example", "a@xn--99999999.example")),
    ],
)
def test_a_domain_is_spelled_out_unless_it_could_pass_for_another(stored, shown):
    assert in_own_script(stored) == shown
