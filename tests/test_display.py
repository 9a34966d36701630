import pytest

from spamfilter.display import fit


@pytest.mark.parametrize(
    ("text", "fitted"),
    [
        ("ab", "ab   "),
        ("abcde", "abcde"),
        ("abcdef", "abcd…"),
        ("发票", "发票 "),
        ("发票优惠", "发票…"),
        ("a发票优", "a发… "),
        ("e\u0301e\u0301", "e\u0301e\u0301   "),
        ("❤\ufe0f", "❤\ufe0f   "),
        ("a\x1bb", "a b  "),
    ],
)
def test_text_takes_exactly_its_columns(text, fitted):
    assert fit(text, 5) == fitted
