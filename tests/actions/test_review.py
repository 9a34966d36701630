import fcntl
import os
import pty
import select
import subprocess
import termios
import time

import pytest

from spamfilter import scoring
from spamfilter.actions import review as review_module
from spamfilter.actions.review import Review
from spamfilter.engine import Engine, digest
from spamfilter.learning.run import Learning
from spamfilter.settings import load_settings
from tests.helpers.support import command, mail, mails, run, write_mbox

STRANGE = "From: a@else.example\nSubject: odd \x1b[31mone\n\n中文 zebra \x1b]0;title\x07 quartz\n".encode()
MESSAGES = [mail("ham", 1000), STRANGE, mail("spam", 1000)]


class Terminal:
    """`review` with a terminal of its own."""

    def __init__(self, *arguments, stdin=None):
        self._master, slave = pty.openpty()
        self.process = subprocess.Popen(
            command("review", *arguments),
            stdin=stdin or slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        self._slave = slave  # held open, so that the last output can be read after the exit

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    def read(self, until=" left) "):
        screen = b""
        while until.encode() not in screen:
            assert select.select([self._master], [], [], 60)[0], screen
            screen += os.read(self._master, 65536)
        return screen.decode()

    def press(self, key, until=" left) "):
        while self.process.poll() is None and termios.tcgetattr(self._master)[3] & termios.ICANON:
            time.sleep(0.01)
        os.write(self._master, key.encode())
        return self.read(until)


@pytest.fixture
def engine(trained):
    return Engine(load_settings())


def labels(engine):
    entries = engine.ledger.labels([digest(raw) for raw in MESSAGES])
    return [entries[digest(raw)].label if digest(raw) in entries else None for raw in MESSAGES]


@pytest.mark.parametrize("piped", [False, True])
def test_a_session_with_every_key(engine, tmp_path, piped):
    box = write_mbox(tmp_path / "box", MESSAGES)
    with open(box, "rb") as file, Terminal(stdin=file) if piped else Terminal(box) as terminal:
        screen = terminal.read()
        assert "odd  [31mone" in screen and "中文 zebra" in screen and "\x07" not in screen
        assert "For spam:" in screen and "3 left" in screen
        terminal.press("s")
        assert labels(engine) == [None, "spam", None]
        assert "zebra" in terminal.press("u")
        assert labels(engine) == [None, None, None]
        terminal.press("H")
        terminal.press(" ")
        assert "the last one" in terminal.press(" ")
        assert "Learned 1 ham and 0 spam; skipped 2" in terminal.press("q", until="skipped 2.")
        assert terminal.process.wait(60) == 0
    assert labels(engine) == [None, "ham", None]
    run("undo")
    assert labels(engine) == [None, None, None]


def test_an_interrupt_keeps_the_answers(engine, tmp_path):
    with Terminal(write_mbox(tmp_path / "box", MESSAGES)) as terminal:
        terminal.read()
        terminal.press("s")
        terminal.press("\x03", until="Learned 0 ham and 1 spam")
    assert labels(engine) == [None, "spam", None]


def test_without_a_terminal_it_says_so():
    assert b"needs a terminal" in run("review", stdin=STRANGE, code=1, start_new_session=True).stderr


def test_the_least_certain_come_first_and_labelled_ones_never(engine, monkeypatch):
    monkeypatch.setattr(review_module, "POOL", 5)
    unlabelled = [*mails("ham", 10, 1000), *mails("spam", 10, 1000), STRANGE]
    with Learning(engine, "review") as learning:
        review, asked = Review(engine, learning, [mail("ham", 0), *unlabelled, STRANGE]), []
        while review:
            asked.append(review.message)
            review.answer(None)
    assert asked == sorted(unlabelled, key=lambda raw: abs(scoring.score(engine, raw).log_odds))[:5]


def test_an_answer_settles_messages_like_it(engine):
    def campaign(word, number):
        words = " ".join(word + letter for letter in "abcdefghijklmnopqrstuvwxyz")
        return f"From: {word}@{word}.example\nSubject: {word}\n\n{words} {number}\n".encode()

    messages = [campaign(word, number) for word in ("zorb", "quux") for number in range(4)]
    with Learning(engine, "review") as learning:
        review = Review(engine, learning, messages)
        first = review.message
        review.answer("spam")
        assert review.message[:10] != first[:10]


def test_undo_gives_an_unlabelled_message_back(engine, trained):
    trained.learn(STRANGE, "unlabelled")
    with Learning(engine, "review") as learning:
        review = Review(engine, learning, [STRANGE])
        review.answer("spam")
        assert review.undo() and not review.undo()
    assert (labels(engine)[1], trained.check()) == ("unlabelled", [])


def test_the_whole_message_can_be_viewed(engine, tmp_path):
    long = STRANGE.replace(b"Subject:", b"X-Odd: one\nSubject:") + b"line\n" * 25 + b"the very end\n"
    with Terminal(write_mbox(tmp_path / "box", [long])) as terminal:
        terminal.read()
        first, last = terminal.press("v", " lines) "), terminal.press(" ", " lines) ")
        assert ("X-Odd: one" in first, "the very end" in last, "\x07" in first) == (True, True, False)
        assert "[h] ham" in terminal.press("q")


def test_with_no_spam_known_it_offers_what_is_least_like_the_ham(db):
    engine, inbox = Engine(load_settings()), [*mails("ham", 100), mail("spam", 0)]
    with Learning(engine, "review") as learning:
        for raw in inbox:
            learning.teach(engine.entry(raw, "ham", "inferred"))
        learning.flush()
        review = Review(engine, learning, inbox)
        assert review.message == inbox[-1]
        review.answer("spam")
        assert engine.known()[:2] == (100, 1)
        review.undo()
    assert engine.ledger.labels([digest(inbox[-1])])[digest(inbox[-1])][1:3] == ("ham", "inferred")
