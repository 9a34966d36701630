"""Score labelled mail with the product's own code, on a fresh store in memory. No message sees its own label."""

import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter import scoring
from spamfilter.counts import SPAM, Basis, Label, Totals
from spamfilter.engine import Engine
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.habits import Habit
from spamfilter.learning.lessons import apply_lessons
from spamfilter.learning.refit import refit
from spamfilter.models import DEFAULT_MODEL
from spamfilter.models.base import Assessment
from spamfilter.models.refitted import GROWTH, outgrown
from spamfilter.results import Verdict
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY
from spamfilter.store.records import Entry
from spamfilter.store.transaction import transact

# Called as each message is scored, with its place and the engine as it then stands.
Watcher = Callable[[int, Assessment, Engine], object]
Scored = tuple[float, Verdict]  # with the log-odds first

_DEFAULTS, _DILIGENT = Settings(), Habit()
_MOST_GROWTH = 0.5


class Trial(NamedTuple):
    """What one filter said about each message, in order."""

    name: str
    is_spam: NDArray[np.bool_]
    log_odds: NDArray[np.float64]
    verdicts: list[Verdict]
    learned: int | None = None  # messages in the store at the end of a replay
    is_ours: bool = False  # then the name is that of the model

    @property
    def title(self) -> str:
        if not self.is_ours:
            return self.name
        return "spamfilter" if self.name == DEFAULT_MODEL else f"spamfilter ({self.name})"


class ReplayFilter:
    """A filter that starts out knowing nothing, and keeps no history."""

    def __init__(self, settings: Settings) -> None:
        self.engine = Engine(settings._replace(db=IN_MEMORY))
        self._fitted = Totals()

    @property
    def learned(self) -> int:
        totals = self.engine.known()
        return totals.ham + totals.spam

    def learn(self, entry: Entry) -> None:
        """Learn one message of a stream. Weights are refitted as the store grows, not after every message."""
        if self.learn_all([entry]):
            self.engine.model.observe(entry.vector, entry.label == SPAM)

    def learn_all(self, entries: Iterable[Entry]) -> int:
        """Learn messages in one batch, as `spamfilter learn` does. Return how many changed the counts."""
        lessons = [(entry.digest, entry) for entry in entries]
        counts = transact(self.engine.ledger, lambda transaction: apply_lessons(transaction, lessons))
        totals = self.engine.known()
        # The weights settle as the store grows, while each fit gets dearer.
        growth = min(GROWTH + self.learned / 2000, _MOST_GROWTH)
        if self.engine.settings.model == DEFAULT_MODEL and totals.ready and outgrown(self._fitted, totals, growth):
            refit(self.engine.ledger)
            self._fitted = totals
        return counts["new"] + counts["relabelled"]


def replay(
    examples: Sequence[Example],
    settings: Settings = _DEFAULTS,
    habit: Habit = _DILIGENT,
    watch: Watcher = lambda *_: None,
) -> Trial:
    """Score each message, then teach what a user of that habit would."""
    replayed = ReplayFilter(settings)

    def learn(example: Example, label: Label, basis: Basis) -> None:
        replayed.learn(Entry(example.digest, label, basis, vector=example.vector))

    scored = live(examples, habit, lambda place, example: _score(replayed.engine, place, example, watch), learn)
    return trial_of(settings.model, examples, scored)._replace(learned=replayed.learned, is_ours=True)


def live(
    examples: Sequence[Example],
    habit: Habit,
    score: Callable[[int, Example], Scored],
    learn: Callable[[Example, Label, Basis], object],
) -> list[Scored]:
    """Replay mail through any filter's `score` and `learn`. The same messages get wrong labels on every run."""
    scored, chance = [], random.Random(0)
    waiting: deque[tuple[Example, Label, Basis]] = deque()
    for place, example in enumerate(examples):
        scored.append(score(place, example))
        if lesson := habit.lesson(example.is_spam, scored[-1][1], chance.random()):
            waiting.append((example, *lesson))
        if len(waiting) > habit.delay:
            learn(*waiting.popleft())
    return scored


def cross_validate(
    examples: Sequence[Example], settings: Settings = _DEFAULTS, folds: int = 10, watch: Watcher = lambda *_: None
) -> Trial:
    """Score each fold after learning the others."""
    scored: dict[int, Scored] = {}
    for training, places in deal(examples, folds):
        replayed = ReplayFilter(settings)
        replayed.learn_all(example.entry for example in training)
        scored |= {place: _score(replayed.engine, place, examples[place], watch) for place in places}
    return trial_of(settings.model, examples, [scored[place] for place in range(len(examples))])._replace(is_ours=True)


def in_turns(parts: Sequence[Sequence[Example]], settings: Settings = _DEFAULTS) -> Trial:
    """Score each part but the first, after learning those before it."""
    replayed, scored = ReplayFilter(settings), []
    for known, new in pairwise(parts):
        replayed.learn_all(example.entry for example in known)
        scored += [_score(replayed.engine, 0, example, lambda *_: None) for example in new]
    return trial_of(settings.model, [example for part in parts[1:] for example in part], scored)


def deal(examples: Sequence[Example], folds: int) -> Iterator[tuple[list[Example], list[int]]]:
    """Yield what to learn and the places to score. Folds share each class evenly, and copies of a message share one."""
    dealt = sorted({example.digest: (example.is_spam, example.digest) for example in examples}.values())
    fold_of = {digest: turn % folds for turn, (_, digest) in enumerate(dealt)}
    for fold in range(min(folds, len(dealt))):
        places = [place for place, example in enumerate(examples) if fold_of[example.digest] == fold]
        yield [example for example in examples if fold_of[example.digest] != fold], places


def _score(engine: Engine, place: int, example: Example, watch: Watcher) -> Scored:
    assessment = engine.model.assess(example.vector)
    watch(place, assessment, engine)
    return assessment.log_odds, scoring.verdict(engine, assessment)


def trial_of(name: str, examples: Sequence[Example], scored: list[Scored]) -> Trial:
    is_spam = np.array([example.is_spam for example in examples], bool)
    return Trial(name, is_spam, np.array([log_odds for log_odds, _ in scored]), [verdict for _, verdict in scored])
