"""Ways to train the default model that `spamfilter eval` does not offer, and figures from their trials."""

import random
from collections import deque
from collections.abc import Sequence

import numpy as np

from benchmarks.corpora import split
from spamfilter import scoring
from spamfilter.counts import HAM, SPAM, UNLABELLED
from spamfilter.engine import Engine
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.metrics import log_loss, roc_error
from spamfilter.evaluation.replay import ReplayFilter, Trial
from spamfilter.learning.lessons import apply_lessons
from spamfilter.learning.refit import refit
from spamfilter.learning.run import Learning
from spamfilter.models.base import Assessment
from spamfilter.results import Verdict
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY
from spamfilter.store.records import Entry
from spamfilter.store.transaction import transact

Sizes = tuple[int | None, int | None]  # of ham and of spam; None for all


def held_out(training: Sequence[Example], test: Sequence[Example], unlabelled: Sequence[Example] = ()) -> Trial:
    """Learn in one run, as `spamfilter learn` does, then score."""
    engine = Engine(Settings(db=IN_MEMORY))
    with Learning(engine, "benchmark") as learning:
        for example in training:
            learning.teach(example.entry)
        for example in unlabelled:
            learning.teach(Entry(example.digest, UNLABELLED, vector=example.vector))
    return _trial(engine, test, engine.model.assess_all([example.vector for example in test]))


def thinly_trained(examples: Sequence[Example], sizes: Sizes, seed: int, with_unlabelled: bool = False) -> Trial:
    """Learn a draw from one half, and perhaps the rest of that half without its labels. Score the other half."""
    pool, test = split(examples)
    shuffled = random.Random(seed).sample(pool, len(pool))
    ham, spam = ([example for example in shuffled if example.label == label] for label in (HAM, SPAM))
    return held_out(ham[: sizes[0]] + spam[: sizes[1]], test, pool if with_unlabelled else ())


def bounded(examples: Sequence[Example], keep: int) -> Trial:
    """Replay online, retiring the oldest of a class beyond `keep`.

    A full store stops growing, and growth is what makes a replayed refit. So refit after every `keep` retired, too.
    """
    replayed, assessments, retired = ReplayFilter(Settings()), [], 0
    kept: dict[str, deque[str]] = {HAM: deque(), SPAM: deque()}
    for example in examples:
        assessments.append(replayed.engine.model.assess(example.vector))
        if old := replayed.engine.ledger.labels([example.digest]).get(example.digest):
            if old.label == example.label:
                continue
            kept[old.label].remove(example.digest)
        replayed.learn(example.entry)
        kept[example.label].append(example.digest)
        if len(kept[example.label]) > keep:
            _retire(replayed, kept[example.label].popleft())
            retired += 1
            if retired % keep == 0:
                refit(replayed.engine.ledger)
    return _trial(replayed.engine, examples, assessments)._replace(learned=replayed.learned)


def _retire(replayed: ReplayFilter, digest: str) -> None:
    transact(replayed.engine.ledger, lambda transaction: apply_lessons(transaction, [(digest, None)]))


def _trial(engine: Engine, examples: Sequence[Example], assessments: Sequence[Assessment]) -> Trial:
    is_spam = np.array([example.is_spam for example in examples])
    log_odds = np.array([assessment.log_odds for assessment in assessments])
    return Trial("spamfilter", is_spam, log_odds, [scoring.verdict(engine, each) for each in assessments])


def error(trial: Trial) -> float:
    return roc_error(trial.is_spam, trial.log_odds)


def loss(trial: Trial) -> float:
    return log_loss(trial.is_spam, trial.log_odds)


def called(trial: Trial, is_spam: bool, verdict: Verdict) -> int:
    return int(np.sum((trial.is_spam == is_spam) & (np.array(trial.verdicts) == verdict)))


def ham_lost(trial: Trial) -> float:
    return called(trial, False, "spam") / int(np.sum(~trial.is_spam))


def spam_caught(trial: Trial) -> float:
    return called(trial, True, "spam") / int(np.sum(trial.is_spam))


def ratio(over: float, under: float) -> float:
    """A small corpus may leave no error to divide by."""
    return over / under if under else np.inf if over else 1.0


def geometric_mean(values: Sequence[float]) -> float:
    """Unlike the standard library's, it takes a 0."""
    return float(np.prod(values) ** (1 / len(values)))
