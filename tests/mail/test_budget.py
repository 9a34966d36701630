"""What a message may cost. Times are for benchmarks/costly.py: here the clock is out of the way, and steps decide."""

import tracemalloc

import pytest

from benchmarks.costly import PATTERNS, encoded, grown
from spamfilter.features.extract import Features
from spamfilter.mail.budget import Budget
from spamfilter.mail.limits import MAX_STEPS
from spamfilter.mail.message import Message

HTML = "Content-Type: text/html; charset=utf-8\n\n"
pytestmark = pytest.mark.with_faults  # the large file is no sound PDF


def read(raw, steps=MAX_STEPS):
    budget = Budget(seconds=1e6)
    budget.spend(MAX_STEPS - steps)
    return Features(Message(raw, budget=budget), spelled=True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", PATTERNS)
def test_no_kind_of_mail_holds_more_memory_than_it_has_paid_for(kind):
    """The budget is cut to a quarter, so that a small mail can use it up."""
    read(grown(encoded(PATTERNS[kind]), 1000))
    raw = grown(encoded(PATTERNS[kind]), 400_000)
    tracemalloc.start()
    try:
        read(raw, MAX_STEPS // 4)
        assert tracemalloc.get_traced_memory()[1] < MAX_STEPS // 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["a long class, reopened", "a long style, reopened", "a long link colour"])
def test_a_long_tag_is_paid_for_once_however_often_it_is_used(kind):
    assert not read(grown(encoded(PATTERNS[kind]), 300_000)).truncated


@pytest.mark.parametrize("kind", ["long values", "attribute selectors", "media queries", "tests of a long value"])
def test_styles_are_paid_for_by_their_length_and_leave_enough_for_the_words(kind):
    features = read(grown(encoded(PATTERNS[kind]), 1_000_000) + b"<p>closing words", MAX_STEPS // 4)
    assert features.truncated
    assert features.tokens()["body"][-2:] == ["closing", "words"]


def test_the_same_mail_is_cut_at_the_same_place():
    raw = (HTML + "".join(f'<p style="top:{number}px;display:none">w{number}' for number in range(20_000))).encode()
    first, second = read(raw, MAX_STEPS // 3), read(raw, MAX_STEPS // 3)
    assert 0 < len(first.tokens()["body"]) < 20_000
    assert first.vector == second.vector


def test_the_clock_ends_what_the_steps_would_allow():
    raw = (HTML + "<p>word" * 20_000).encode()
    assert not read(raw).truncated
    assert Message(raw, budget=Budget(seconds=1e-6)).budget.is_truncated()


@pytest.mark.parametrize(
    "page",
    [
        pytest.param('<tr><td class="a b" style="color:#333;padding:2px">cell</td></tr>' * 50_000, id="a long table"),
        pytest.param(f'\U0001f600<img src="data:image/png;base64,{"A" * 12_000_000}">', id="an inline photo"),
        pytest.param("<p>" + "季度预算已批准，" * 200_000, id="a book in Chinese"),
    ],
)
def test_large_real_mail_is_read_whole(page):
    features = read(f"{HTML}<style>.a{{margin:0}}</style><table>{page}<p>closing".encode())
    assert not features.truncated
    assert "closing" in features.tokens()["body"]
