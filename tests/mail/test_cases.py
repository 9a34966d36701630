"""Small model-written mails, each of a kind that broke another reader; cases.json links each report."""

import json
from pathlib import Path

import pytest

from spamfilter import read_mail, tokens
from spamfilter.mail.identity import identity

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads((FOLDER / "cases.json").read_text("utf-8"))


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_the_words_a_reader_sees(case, line_end, tmp_path):
    saved = tmp_path / case["file"]
    saved.write_bytes((FOLDER / case["file"]).read_bytes().replace(b"\r\n", b"\n").replace(b"\n", line_end))
    messages = list(read_mail(saved))
    found = {token for raw in messages for field in ("subject", "body") for token in tokens(raw)[field]}

    assert len(messages) == case["messages"]
    assert set(case["words"]) <= found
    assert not found & set(case.get("absent", []))
    assert list(map(identity, messages)) == list(map(identity, read_mail(FOLDER / case["file"])))
