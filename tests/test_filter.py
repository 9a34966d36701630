import email.message
import email.policy
import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from pathlib import Path

import numpy as np
import pytest

import spamfilter
from spamfilter import Filter
from tests.helpers.support import ROOT, mail, mails


def test_learning_scoring_and_taking_back(trained):
    before, missed = trained.score(mail("ham", 900)), mail("ham", 900)
    assert (before.verdict, trained.score(mail("spam", 900)).verdict) == ("ham", "spam")

    assert trained.learn([missed, missed], "spam").new == 1
    assert trained.score(missed).log_odds > before.log_odds
    assert trained.learn(missed, "ham").relabelled == 1
    assert trained.forget([missed, mail("ham", 901)]).unknown == 1
    assert trained.score(missed) == before

    trained.undo()
    assert (trained.status().ham, trained.check()) == (201, [])
    trained.redo()
    assert trained.score(missed) == before


def test_a_string_is_text_and_never_mail():
    texts = Filter(":memory:")
    texts.learn(["Subject: lunch at noon", "see you at lunch"], "ham")
    texts.learn(["claim your prize", "a free prize"], "spam")
    assert texts.score("prize").log_odds > texts.score("lunch").log_odds
    assert texts.score("Subject: lunch").subject == ""


def test_shares_add_up_and_clues_carry_counts(trained):
    explanation = trained.explain(mail("spam", 900))
    strongest = explanation.clues[0]
    assert sum(explanation.shares.values()) == pytest.approx(explanation.score.log_odds)
    assert strongest.ham == 0 < strongest.spam
    assert strongest.log_ratio == max(abs(clue.log_ratio) for clue in explanation.clues)


def test_a_matrix_can_reuse_its_columns():
    counts, columns = spamfilter.matrix(["red red", "blue"])
    again, same = spamfilter.matrix(["green red"], columns=columns)
    assert counts.sum(axis=1).tolist() == [3, 1]  # "red" twice, and the pair
    assert (same, again.sum()) == (columns, 1)
    assert counts[0, again.indices[0]] == 2
    assert spamfilter.matrix([])[0].shape == (0, 0)


@pytest.mark.parametrize("policy", [email.policy.compat32, email.policy.default])
def test_a_parsed_message_is_the_mail_that_it_came_from(policy):
    head = f"Subject: =?gb2312?b?t6LGsQ==?= {'long ' * 30}\nContent-Type: multipart/mixed; boundary=b\n\n"
    inner = (
        "Content-Type: multipart/alternative; boundary=c\n\n--c\nContent-Type: text/plain; charset=gbk\n\n优惠\n--c--"
    )
    for text in (f"{head}--b\n{inner}\n--b\nContent-Type: message/rfc822\n\nTo: a\n\nb\n--b--\n", f"{head}优惠"):
        raw = text.encode("gbk" if "gbk" in text else "utf-8")
        messages = [email.message_from_bytes(raw, policy=policy), email.message_from_string(text, policy=policy)]
        with Filter(":memory:") as each:
            each.learn(raw, "ham")
            assert [each.learn(message, "ham").known for message in messages] == [1, 1]
            assert each.score_many(messages) == [each.score(messages[0])] * 2 == [each.score(raw)] * 2


def test_a_composed_message_is_the_mail_that_it_is_sent_as():
    message = email.message.EmailMessage()
    message["Subject"] = "发票" * 40
    message.set_content("See you")
    message.add_alternative("<p>明天见", subtype="html")
    message.add_attachment(b"\0", "application", "octet-stream", filename="a.bin")
    with Filter(":memory:") as each:
        each.learn(message, "ham")
        assert each.forget(bytes(message)).forgotten == 1
    assert spamfilter.SpamClassifier().fit([message, "win"], [0, 1]).predict([message]).tolist() == [0]


@pytest.mark.parametrize("wrong", [{"body": "a"}, [{"body": "a"}], io.BytesIO(b"To: a\n\nb"), np.array([["a"]]), None])
def test_what_is_no_message_is_refused(wrong):
    with Filter(":memory:") as each:
        for call in (lambda it: each.learn(it, "ham"), each.forget, each.score, each.score_many, spamfilter.matrix):
            with pytest.raises(TypeError):
                call(wrong)
        assert each.status().ham == 0


def test_wrong_arguments(db):
    with pytest.raises(ValueError, match="label"):
        Filter().learn(mails("ham", 1), "junk")
    with pytest.raises(TypeError, match="bytes"):
        Filter().learn([Path("a.eml")], "ham")
    with pytest.raises(ValueError, match="cost-ratio"):
        Filter(cost_ratio=0)
    assert not db.exists()


@pytest.mark.parametrize("number", [0, 1], ids=["filter", "classifier"])
def test_the_examples_in_the_manual(monkeypatch, capsys, number):
    monkeypatch.chdir(ROOT)
    manual = Path("docs/reference/library.md").read_text("utf-8")
    code, printed = re.findall(r"```python\n(.*?)```.*?```\n(.*?)```", manual, re.S)[number]
    exec(code, {})
    assert capsys.readouterr().out == printed


def test_subclasses_of_bytes_and_of_labels():
    raw, label = type("Raw", (bytes,), {})(mail("spam", 0)), Enum("Label", {"JUNK": "spam"}, type=str).JUNK
    spam_filter = Filter(":memory:")
    assert spam_filter.learn(raw, label).new == 1
    assert spam_filter.score(raw) == spam_filter.score(mail("spam", 0))
    assert spam_filter.check() == []
    assert spam_filter.forget(raw).forgotten == 1


@pytest.mark.parametrize("in_memory", [False, True])
def test_threads_may_share_a_filter(in_memory):
    shared = Filter(":memory:" if in_memory else None)

    def work(turn):
        for raw in mails(label := ("ham", "spam")[turn % 2], 10, first=10 * turn):
            shared.learn(raw, label)
            for probe in mails("spam", 5):
                shared.score(probe)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    assert (shared.status().ham, shared.status().spam, shared.check()) == (20, 20, [])


def test_mail_being_learned_may_wait_for_another_thread_that_scores(trained):
    with ThreadPoolExecutor(1) as threads:
        caught = (raw for raw in mails("spam", 3, 900) if threads.submit(trained.score, raw).result(30).log_odds > 0)
        assert trained.learn(caught, "spam").new == 3


def test_every_public_name_can_be_imported_and_listed():
    program = "import spamfilter; print(*dir(spamfilter)); from spamfilter import *; Filter, Score, SpamClassifier"
    listed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, text=True).stdout.split()
    assert set(spamfilter.__all__) - set(listed) == {"SpamClassifier"}
