"""The peer, taught and asked a whole mailbox at a time."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpora import Labelled, write_classes, write_mbox
from spamfilter.evaluation import bogofilter
from spamfilter.evaluation.replay import Trial
from spamfilter.results import Verdict

_BY_LETTER: dict[bytes, Verdict] = {b"S": "spam", b"H": "ham", b"U": "unsure"}
_REGISTER = {"ham": "-n", "spam": "-s"}


class Bogofilter(bogofilter.Bogofilter):
    def learn_mboxes(self, mboxes: Mapping[str, Path]) -> None:
        for label, mbox in mboxes.items():
            self(_REGISTER[label], "-M", "-I", mbox)

    def verdicts(self, mbox: Path) -> list[Verdict]:
        return [_BY_LETTER[line[:1]] for line in self("-M", "-T", "-I", mbox).stdout.splitlines()]


def held_out(training: Sequence[Labelled], test: Sequence[Labelled]) -> Trial:
    with tempfile.TemporaryDirectory() as folder:
        peer, mbox = Bogofilter(folder), write_mbox(Path(folder, "test"), test)
        peer.learn_mboxes(write_classes(Path(folder, "training"), training))
        # One format has the verdict, the other all the digits.
        log_odds = list(map(bogofilter.log_odds_of, peer("-M", "-TT", "-I", mbox).stdout.splitlines()))
        return Trial(
            bogofilter.NAME, np.array([each.is_spam for each in test]), np.array(log_odds), peer.verdicts(mbox)
        )
