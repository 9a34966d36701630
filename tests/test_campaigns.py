import json
import random
import string

import pytest
from wcwidth import wcswidth

from spamfilter import campaigns, read_mail
from spamfilter.features.extract import extract
from tests.helpers.support import ROOT, mail, run, write_mbox

PITCHES = {
    "Cheap watches": "Swiss replica watches at a tenth of the price, with free shipping and a leather box. Order yours "
    "before the sale ends on Friday and get a second strap as a gift from our workshop.",
    "Your inheritance": "I am a barrister acting for a late client who left nine million dollars with no heir. Send "
    "your bank details so that we may share the estate between us in strict confidence.",
    "代开发票": "本公司长期代开各类增值税发票，点数优惠，验证后付款。 "
    "如有需要请联系王经理， 欢迎来电咨询洽谈， 如有打扰敬请原谅。",
}
LETTER = (
    b"From: Mum <mum@example.org>\nSubject: Sunday \x1b[2J\n\nThe plums are ripe. Come and pick some after lunch?\n"
)


def version(subject, number):
    """Drop a word in ten and add random ones, as senders do to defeat checksums."""
    chance = random.Random(number)
    words = [word for word in PITCHES[subject].split() if not word.isascii() or chance.random() > 0.1]
    words += ["".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(3)]
    return f"From: s{number}@example.net\nSubject: {subject}\n\n{' '.join(words)}\n".encode()


def junk(*sizes):
    return [
        version(subject, 1000 * size + n) for subject, size in zip(PITCHES, sizes, strict=True) for n in range(size)
    ]


def group(messages):
    return campaigns.group([campaigns.content(extract(raw).vector) for raw in messages])


def test_campaigns_are_found_and_the_letter_fits_none(tmp_path, db):
    box = write_mbox(tmp_path / "junk", [LETTER, *junk(30, 12, 5)])
    found = json.loads(run("campaigns", box, "--format", "json").stdout)
    assert [(each["subject"], each["size"]) for each in found["campaigns"]] == list(
        zip(PITCHES, (30, 12, 5), strict=True)
    )
    for each in found["campaigns"]:
        assert {row["subject"] for row in each["messages"]} == {each["subject"]}
        assert len(each["tokens"]) == 6
        assert all(token in f"{each['subject']} {PITCHES[each['subject']]}".lower() for token in each["tokens"])
    assert [(row["index"], row["from"]) for row in found["misfits"]] == [(1, "Mum <mum@example.org>")]
    assert not db.exists()

    text = run("campaigns", stdin=box.read_bytes()).stdout.decode()
    assert [line.split()[0] for line in text.splitlines()[:4]] == ["size", "30", "12", "5"]
    assert "48 messages: 47 in 3 campaigns, 1 in none." in text
    assert max(map(wcswidth, text.splitlines())) < 80
    assert "代开发票" in text
    assert "Sunday" in text.splitlines()[-1]
    assert "\x1b" not in text


def test_junk_that_only_shares_topics_is_no_campaign():
    lines = run("campaigns", ROOT / "examples/spam.mbox").stdout.decode().splitlines()
    assert lines[0] == "30 messages and no campaign: none is a near copy of another."
    assert [int(line.split()[0]) for line in lines[4:]] == list(range(1, 31))


def test_a_folder_larger_than_the_sample(monkeypatch):
    monkeypatch.setattr(campaigns, "SAMPLE", 60)
    monkeypatch.setattr(campaigns, "ANCHORS", 25)
    grouping = group([*junk(100, 70, 40), LETTER])
    assert [len(campaign.members) for campaign in grouping.campaigns] == [100, 70, 40]
    assert grouping.misfits == [210]


@pytest.mark.parametrize(
    ("messages", "sizes", "misfits"),
    [([LETTER], [], 1), ([b"", b""], [], 2), ([LETTER] * 9, [9], 0), ([LETTER, LETTER, b"", mail("spam", 0)], [2], 2)],
)
def test_tiny_and_degenerate_folders(messages, sizes, misfits):
    grouping = group(messages)
    assert ([len(campaign.members) for campaign in grouping.campaigns], len(grouping.misfits)) == (sizes, misfits)


def test_no_mail_is_an_error():
    assert b"no mail in standard input" in run("campaigns", code=1).stderr


def test_real_ham_among_real_spam_is_set_apart(corpus):
    data = corpus("spamassassin") / "data"
    spam, ham = list(read_mail(data / "spam-1")), list(read_mail(data / "easy-ham-2"))[::140]
    misfits = group(ham + spam).misfits
    assert sum(place < len(ham) for place in misfits) >= 0.8 * len(ham)
    assert len(misfits) < 0.6 * len(spam)
