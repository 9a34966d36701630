import pytest

from spamfilter import tokens


@pytest.mark.parametrize(
    ("text", "words", "sign"),
    [
        ("v\u0435rif\u0443 y\u03bfur", "verify your", "mixed-scripts"),
        ("please \u0441\u043e\u0440\u0443 this", "please copy this", "mixed-scripts"),
        ("большая cкидка", "большая скидка", "mixed-scripts"),  # its c is Latin
        ("ᴜɴʟᴏᴄᴋ ɴᴏᴡ", "unlock now", "styled-letters"),
        ("f\u0336r\u0336e\u0336e\u0336", "free", "combining-marks"),
        ("p i l l s now", "pills now", "spaced-letters"),
        ("c.a.s.h now", "cash now", "spaced-letters"),
    ],
)
def test_a_disguise_gives_the_plain_word_and_a_sign(text, words, sign):
    found = tokens(text)
    assert (found["body"], found["signs"]) == (words.split(), [sign])


@pytest.mark.parametrize(
    "text",
    [
        "ваш адрес и сорок рос",
        "the word адрес is russian",
        "ο λόγος και το νερό",
        "déjà vu în žluté",
        "tiếng việt",
        "a b c",
    ],
)
def test_real_words_stay(text):
    found = tokens(text)
    assert (found["body"], found["signs"]) == (text.split(), [])
