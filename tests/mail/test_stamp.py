import math
import re
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.mail import stamp
from spamfilter.mail.identity import identity
from spamfilter.mail.stamp import replace_headers, stamp_for
from spamfilter.results import decide, probability
from tests.helpers.support import mail

OURS = [("X-Spam-Ours", "1")]
PIECES = [b"\n", b"\r\n", b"\r", b" ", b"\0", b"To: a", b"From a", b"X-Spam-Flag: NO", b"text", b"\xef\xbb\xbf"]
messages = st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"", b"@\n"),
        (b"To: a\n b\n\nc", b"To: a\n b\n@\n\nc"),
        (b"To: a\r\n\r\nc", b"To: a\r\n@\r\n\r\nc"),
        (b"To: a\rX-Spam-A: b\r\rc", b"To: a\r@\r\rc"),
        (b"From a\nTo: a\r\n\r\n", b"From a\nTo: a\r\n@\r\n\r\n"),
        (b"\xef\xbb\xbfX-Spam-A: b\nTo: a\n", b"\xef\xbb\xbfTo: a\n@\n"),
        (b"To: a\n no end", b"@\nTo: a\n no end"),
        (b" stray\nTo: a\n\n", b" stray\nTo: a\n@\n\n"),
        (b"To: a\nbroken\nX-Spam-A: b\nCc: c\n\n", b"To: a\n@\nbroken\nCc: c\n\n"),
        (b"To: a\nCc: \0\n\n", b"To: a\n@\nCc: \0\n\n"),
        (b"x-SPAM-flag \t: NO\n\tfolded\nTo: a\nX-Spam-B: last", b"To: a\n@\n"),
        (b"X-Spamd: a\nTo: X-Spam-A: b\n\nX-Spam-A: c\n", b"X-Spamd: a\nTo: X-Spam-A: b\n@\n\nX-Spam-A: c\n"),
        (b"To: a\n\r\nX-Spam-A: b\nCc: c\n\n", b"To: a\n@\n\r\nCc: c\n\n"),
        (b"To: a\nX-Spam-A\r: b\nX-Spam-A\0x: b\n\rX-Spam-A: b\n\n", b"To: a\n@\n\n"),
        (b"\nX-Spam-A: body\n", b"@\n\nX-Spam-A: body\n"),
    ],
)
def test_where_headers_go_and_which_are_removed(raw, expected):
    assert replace_headers(raw, OURS) == expected.replace(b"@", b"X-Spam-Ours: 1")


@given(messages.filter(lambda raw: b"X-Spam" not in raw))
def test_every_other_byte_is_kept(raw):
    before, _, after = replace_headers(raw, OURS).partition(b"X-Spam-Ours: 1")
    assert raw in [before + after.removeprefix(line_end) for line_end in (b"\n", b"\r\n", b"\r")]


@given(messages)
def test_only_our_header_is_left_in_the_head(raw):
    head = re.split(rb"\n\n", replace_headers(b"To: a\n" + raw, OURS))[0]
    assert re.findall(rb"(?m)^X-Spam-\w+", head) == [b"X-Spam-Ours"]


@given(messages, st.integers(1, 9), st.sampled_from([b"\n", b"\r\n"]))
@settings(max_examples=1500)
def test_a_long_head_comes_out_the_same_in_pieces(rest, size, line_end):
    raw = (b"To: a" + line_end) * 3 + b"broken line that is longer than what is held" + line_end + rest
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stamp, "HELD_BYTES", 50)
        patch.setattr(stamp, "LONGEST_NAME", 25)
        pieces = list(stamp.stamped((raw[at : at + size] for at in range(0, len(raw), size)), OURS))
    ours = b"X-Spam-Ours: 1" + line_end
    assert b"".join(pieces).replace(ours, b"", 1) == replace_headers(raw, OURS).replace(ours, b"", 1)


def test_a_stamped_message_is_the_same_message():
    assert identity(replace_headers(mail("ham", 1), OURS)) == identity(mail("ham", 1))


@given(st.floats(-0.2, 0.2) | st.floats(-1e6, 1e6), st.sampled_from([0.01, 1, 99]))
def test_only_spam_reaches_the_required_points(margin, cost_ratio):
    log_odds = math.log(cost_ratio) + margin
    verdict = decide(log_odds, cost_ratio, 0.5)
    chance = probability(log_odds)
    score = SimpleNamespace(verdict=verdict, probability=chance, log_odds=log_odds, truncated=False, rule="")
    headers = dict(stamp_for(score, cost_ratio).headers())
    answer, shown = re.match(r"(Yes|No), score=(-?\d+\.\d) required=5.0 ", headers["X-Spam-Status"]).groups()
    assert (verdict == "spam") == (float(shown) >= 5) == (answer == "Yes") == ("X-Spam-Flag" in headers)
    assert float(shown) == pytest.approx(margin + 5, abs=0.101)
    assert len(headers["X-Spam-Level"]) <= 50
