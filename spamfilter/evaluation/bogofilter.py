"""Run the installed bogofilter, at its defaults and in a folder of its own, on the same mail and the same feedback."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from scipy.special import logit

from spamfilter.counts import SPAM, Label
from spamfilter.errors import SpamfilterError
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.habits import Habit
from spamfilter.evaluation.replay import Scored, Trial, deal, live, trial_of
from spamfilter.results import Verdict

NAME = "bogofilter"
_BY_EXIT_CODE: dict[int, Verdict] = {0: "spam", 1: "ham", 2: "unsure"}
_CERTAIN = 40  # log-odds for 0 and 1, beyond any that 16 decimals can spell
_SEPARATOR = b"From bogofilter Thu Jan  1 00:00:00 1970\n"


@cache
def program() -> str:
    """Find the real bogofilter on the PATH, skipping our stand-in if it is linked under that name."""
    for path in filter(None, (shutil.which(NAME, path=folder) for folder in os.get_exec_path())):
        if subprocess.run([path, "-V"], capture_output=True, stdin=subprocess.DEVNULL).stdout.startswith(b"bogofilter"):
            return path
    raise SpamfilterError("bogofilter is not on the PATH; install it, or give --against a file of scores")


class Bogofilter:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._command = program(), "--no-config-file", "-d", os.fspath(folder)
        self("-n")  # it cannot score until a word list exists

    def __call__(self, *options: object, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        done = subprocess.run([*self._command, *map(str, options)], input=stdin, capture_output=True)
        if done.returncode not in _BY_EXIT_CODE:
            raise SpamfilterError(f"bogofilter failed: {done.stderr.decode(errors='replace').strip()[:300]}")
        return done

    def score(self, raw: bytes) -> Scored:
        done = self("-TT", stdin=raw)
        return log_odds_of(done.stdout or b"0.5"), _BY_EXIT_CODE[done.returncode]

    def learn(self, messages: Iterable[bytes], label: Label) -> None:
        bodies = (re.sub(rb"\nFrom ", b"\n>From ", re.sub(rb"\AFrom .*\n", b"", raw)) for raw in messages)
        self("-s" if label == SPAM else "-n", stdin=b"".join(_SEPARATOR + body + b"\n\n" for body in bodies))


def log_odds_of(spamicity: bytes) -> float:
    return max(-_CERTAIN, min(float(logit(float(spamicity))), _CERTAIN))


def replay(examples: Sequence[Example], habit: Habit, advance: Callable[[int], object] = lambda _: None) -> Trial:
    with tempfile.TemporaryDirectory(prefix="spamfilter-") as folder:
        bogofilter = Bogofilter(folder)

        def score(_: int, example: Example) -> Scored:
            advance(1)
            return bogofilter.score(_as_mail(example))

        scored = live(examples, habit, score, lambda example, label, _: bogofilter.learn([_as_mail(example)], label))
    return trial_of(NAME, examples, scored)


def cross_validate(examples: Sequence[Example], folds: int, advance: Callable[[int], object] = lambda _: None) -> Trial:
    scored = {}
    for training, places in deal(examples, folds):
        with tempfile.TemporaryDirectory(prefix="spamfilter-") as folder:
            bogofilter = Bogofilter(folder)
            for label in {example.label for example in training}:
                bogofilter.learn((_as_mail(example) for example in training if example.label == label), label)
            for place in places:
                scored[place] = bogofilter.score(_as_mail(examples[place]))
                advance(1)
    return trial_of(NAME, examples, [scored[place] for place in range(len(examples))])


def _as_mail(example: Example) -> bytes:
    assert example.reread
    if isinstance(content := example.reread(), str):
        return b"Content-Type: text/plain; charset=utf-8\n\n" + content.encode(errors="replace") + b"\n"
    return content
