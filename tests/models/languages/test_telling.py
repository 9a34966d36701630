"""Finding languages, and telling which one a message is in."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamfilter.features.extract import extract
from spamfilter.models.languages.discovery import discover
from spamfilter.models.languages.teller import UNCLEAR, Teller, script_of, words_of
from tests.helpers.bilingual import text


def ids(words):
    return extract(words).vector.ids


def texts(language, count, label="ham"):
    return [text(language, label, number) for number in range(count)]


def found_in(some):
    return discover(extract(each).vector for each in some)


def names(some):
    return sorted(language.name for language in found_in(some))


@pytest.mark.parametrize(
    ("words", "script"),
    [
        ("您的验证码是 482913，五分钟内有效", "Chinese"),
        ("會議改到下週三，請準時出席", "Chinese"),
        ("会議は来週の水曜日に変更になりました", "Japanese"),
        ("회의는 다음 주 수요일로 변경되었습니다", "Korean"),
        ("การประชุมเลื่อนไปวันพุธหน้า", "Thai"),
        ("It is on at 10 or so, in my new car", ""),
        ("Он не за то, но мы не из них", ""),
        ("", ""),
    ],
)
def test_a_script_without_spaces_is_read_from_the_ids(words, script):
    assert script_of(words_of(ids(words))) == script


@given(st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FFF), min_size=2, max_size=2))
def test_any_two_chinese_characters_are_recognised(pair):
    assert script_of(words_of(ids(pair))) == "Chinese"


@pytest.mark.parametrize("language", ["German", "Turkish", "Russian", "Chinese"])
@pytest.mark.parametrize("sizes", [(200, 10), (100, 100), (10, 200)])
def test_a_second_language_is_found_however_rare(language, sizes):
    assert names(texts("English", sizes[0]) + texts(language, sizes[1])) == sorted(["English", language])


def test_a_language_needs_no_name():
    assert names(texts("English", 100) + texts("Nameless", 20) + texts("Russian", 20)) == ["", "English", "Russian"]


@pytest.mark.parametrize("language", ["English", "Nameless", "Chinese"])
def test_neither_a_class_nor_a_campaign_is_a_language(language):
    campaign = [f"{text(language, 'spam', 0)} {number}" for number in range(80)]
    assert len(found_in(texts(language, 60) + texts(language, 60, "spam") + campaign)) == 1


def test_mail_in_both_languages_does_not_join_them():
    both = [f"{text('German', 'ham', number, 30)} {text('English', 'ham', number, 30)}" for number in range(15)]
    assert names(both + texts("English", 100) + texts("German", 100)) == ["English", "German"]


def test_a_footer_is_no_language():
    footer = " ".join(f"footer{letter}" for letter in "abcdefghijklmnopqrst")
    listed = [f"{text('English', 'ham', number, 25)} {footer}" for number in range(30)]
    assert names(texts("English", 100) + listed + [f"{footer} {number}" for number in range(12)]) == ["English"]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([("English", 60)], (1, 1)),
        ([("English", 60), ("Russian", 3)], (1, 1)),
        ([("English", 60), ("Russian", 30)], (1, 0)),
        ([("English", 20), ("Russian", 60)], (0, 0)),
        ([("Russian", 12), ("English", 200)], (0, 0)),
        ([("Turkish", 5)], (UNCLEAR, UNCLEAR)),
    ],
)
def test_a_mixed_message_is_told_by_its_opening_and_by_its_shares(parts, expected):
    russian, english = found_in(texts("English", 100) + texts("Russian", 20))
    mixed = " ".join(text(language, "ham", 999, length) for language, length in parts)
    assert Teller([russian, english]).tell(ids(mixed)) == expected
