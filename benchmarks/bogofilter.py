"""The peer: bogofilter at its defaults, on a word list of its own."""

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.special import logit

from benchmarks.corpora import write_classes, write_mbox
from benchmarks.programs import installed, run
from spamfilter.evaluation.examples import Labelled
from spamfilter.evaluation.replay import Trial
from spamfilter.models.decision import Verdict

_BY_EXIT_CODE: dict[int, Verdict] = {0: "spam", 1: "ham", 2: "unsure"}
_BY_LETTER: dict[bytes, Verdict] = {b"S": "spam", b"H": "ham", b"U": "unsure"}
_REGISTER = {"ham": "-n", "spam": "-s"}
_CERTAIN = 40  # log-odds for 0 and 1, beyond any that 16 decimals can spell


class Bogofilter:
    def __init__(self, folder: Path) -> None:
        self._command = (installed("bogofilter"), "--no-config-file", "-d", folder)

    def __call__(self, *options: object, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return run([*self._command, *options], stdin, _BY_EXIT_CODE)

    def learn(self, mboxes: Mapping[str, Path]) -> None:
        for label, mbox in mboxes.items():
            self(_REGISTER[label], "-M", "-I", mbox)

    def verdicts(self, mbox: Path) -> list[Verdict]:
        return [_BY_LETTER[line[:1]] for line in self("-M", "-T", "-I", mbox).stdout.splitlines()]


def online(messages: Sequence[Labelled]) -> Trial:
    """Score each message, then learn it."""
    with tempfile.TemporaryDirectory() as folder:
        bogofilter = Bogofilter(Path(folder))
        bogofilter("-n")  # it cannot score until a word list exists
        answers = []
        for message in messages:
            answers.append(bogofilter("-TT", stdin=message.raw))
            bogofilter(_REGISTER["spam" if message.is_spam else "ham"], stdin=message.raw)
    return _trial(messages, [done.stdout for done in answers], [_BY_EXIT_CODE[done.returncode] for done in answers])


def held_out(training: Sequence[Labelled], test: Sequence[Labelled]) -> Trial:
    with tempfile.TemporaryDirectory() as folder:
        bogofilter, mbox = Bogofilter(Path(folder)), write_mbox(Path(folder, "test"), test)
        bogofilter.learn(write_classes(Path(folder, "training"), training))
        # One format has the verdict, the other all the digits.
        return _trial(test, bogofilter("-M", "-TT", "-I", mbox).stdout.splitlines(), bogofilter.verdicts(mbox))


def _trial(messages: Sequence[Labelled], spamicities: Sequence[bytes], verdicts: list[Verdict]) -> Trial:
    is_spam, chances = zip(*((m.is_spam, float(s)) for m, s in zip(messages, spamicities, strict=True)), strict=True)
    return Trial("bogofilter", np.array(is_spam), np.clip(logit(chances), -_CERTAIN, _CERTAIN), verdicts)
