"""Filler neither crowds out what a reader sees, nor passes for it."""

import pytest

from spamfilter import tokens
from spamfilter.mail.limits import MAX_DEPTH, MAX_TEXT
from tests.helpers.long_mail import words
from tests.helpers.support import mail

HTML = "Content-Type: text/html\n\n"


@pytest.mark.parametrize(
    "padded",
    [
        pytest.param("Subject: a\n\n" + " \n" * MAX_TEXT, id="white space"),
        pytest.param(HTML + "<div>" * 5000, id="nested tags"),
        pytest.param(f"{HTML}<!-- {'x' * 2 * MAX_TEXT} -->", id="a comment"),
        pytest.param(f"{HTML}<p hidden>{words(60_000)}</p>", id="hidden words"),
        pytest.param("".join(f"Received: {words(300, f'r{word}')}\n" for word in words(200).split()) + "\n", id="hops"),
        pytest.param(HTML + "".join(f"<img src=//{word}.example>" for word in words(30_000).split()), id="links"),
    ],
)
def test_the_text_after_padding_is_read(padded):
    found = tokens(f"{padded} cheap pills".encode())
    assert (found["body"], found["pairs"]) == (["cheap", "pills"], ["cheap pills"])


@pytest.mark.parametrize(
    "padding",
    [
        "".join(f"Content-Type: multipart/mixed; boundary=b{n}x\n\n--b{n}x\n" for n in range(MAX_DEPTH + 5)),
        HTML + "<i></i>" * 400_000,
    ],
    ids=["parts", "tags"],
)
def test_mail_that_a_limit_kept_from_being_read_is_never_ham(trained, padding):
    head, _, text = mail("ham", 999).replace(b"Content-Type: text/plain; charset=utf-8\n", b"").partition(b"\n\n")
    start = head + b"\nContent-Type: multipart/mixed; boundary=top\n\n--top\n\n" + text
    assert trained.score(start).verdict == "ham"
    score = trained.score(start + b"--top\n" + padding.encode() + b"\nunread")
    assert (score.verdict, score.truncated) == ("unsure", True)


@pytest.mark.parametrize(("plain", "signs"), [("Cheap pills for sale here", []), (words(30), ["plain-part-differs"])])
def test_a_plain_alternative_is_not_body_text(plain, signs):
    parts = f"--b\n\n{plain}\n--b\n{HTML}Cheap pills for sale here\n--b--"
    found = tokens(f"Content-Type: multipart/alternative; boundary=b\n\n{parts}".encode())
    assert (found["body"], found["signs"]) == ("cheap pills for sale here".split(), signs)
