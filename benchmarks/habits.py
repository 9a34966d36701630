"""Months of use by people of several habits, with spamfilter and with bogofilter. The figure is what they see."""

import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple, Protocol

import click

from benchmarks.bogofilter import Bogofilter
from benchmarks.common import Benchmark, grid, heading, table
from benchmarks.corpora import ARRIVAL, Corpora, Corpus, Labelled, corpora_argument, write_classes, write_mbox
from spamfilter import scoring
from spamfilter.counts import BULK, SPAM, Basis, Label
from spamfilter.engine import Engine
from spamfilter.evaluation.habits import LEFT_IN_INBOX, Habit
from spamfilter.learning.run import Learning
from spamfilter.results import Verdict
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY

SAVED_SPAM = 50  # what a Junk folder still holds on the first day
DAYS = 20
Taught = tuple[bytes, Label, Basis]
Seen = Counter[tuple[bool, Verdict]]  # by whether it is spam, and its verdict


class Life(NamedTuple):
    habit: Habit
    one_ham_in: int = 1  # the rest of the ham is left out


LIVES = {
    "Folders": Life(Habit("folders", wrong=LEFT_IN_INBOX)),
    "Folders, mostly spam": Life(Habit("folders", wrong=LEFT_IN_INBOX), one_ham_in=5),
    "Corrections only": Life(Habit("mistakes")),
    "Every label": Life(Habit()),
    "Every label, 1% wrong": Life(Habit(wrong=0.01)),
    "Every label, 3% wrong": Life(Habit(wrong=0.03)),
}


class Student(Protocol):
    def __init__(self, folder: Path) -> None: ...

    def learn(self, lessons: Sequence[Taught]) -> None: ...

    def judge(self, messages: Sequence[Labelled]) -> list[Verdict]: ...


class Ours:
    def __init__(self, folder: Path) -> None:
        self._engine = Engine(Settings(db=IN_MEMORY))

    def learn(self, lessons: Sequence[Taught]) -> None:
        with Learning(self._engine, "a day") as learning:
            for lesson in lessons:
                learning.teach(self._engine.entry(*lesson))

    def judge(self, messages: Sequence[Labelled]) -> list[Verdict]:
        return [score.verdict for score in scoring.score_batch(self._engine, [message.raw for message in messages])]


class Theirs:
    def __init__(self, folder: Path) -> None:
        self._folder, self._bogofilter = folder, Bogofilter(folder)

    def learn(self, lessons: Sequence[Taught]) -> None:
        messages = [Labelled(label == SPAM, raw) for raw, label, _ in lessons]
        mboxes = write_classes(self._folder / "lessons", messages)
        self._bogofilter.learn_mboxes({label: mbox for label, mbox in mboxes.items() if mbox.stat().st_size})

    def judge(self, messages: Sequence[Labelled]) -> list[Verdict]:
        return self._bogofilter.verdicts(write_mbox(self._folder / "day", messages))


def live(student: type[Student], life: Life, messages: Sequence[Labelled], seed: int) -> dict[int, Verdict]:
    """The first fifth of the mail is what the user has saved. The rest comes day by day.

    Return the verdict on each of the rest, by its place among the messages.
    """
    places = [place for place, message in enumerate(messages) if message.is_spam or place % life.one_ham_in == 0]
    mail, chance = [_delivered(messages[place], place) for place in places], random.Random(seed)
    start = len(mail) // 5
    day = -(-(len(mail) - start) // DAYS)
    ham, spam = ([message for message in mail[:start] if message.is_spam == label] for label in (False, True))
    first = Habit(wrong=life.habit.wrong if life.habit.feedback == "immediate" else 0)
    given: list[Verdict] = []
    with tempfile.TemporaryDirectory() as folder:
        spamfilter = student(Path(folder))
        saved = ham + spam[-SAVED_SPAM:]
        spamfilter.learn([(raw, label, BULK) for raw, label, _ in _lessons(first, saved, ["ham"] * len(saved), chance)])
        for today in (mail[at : at + day] for at in range(start, len(mail), day)):
            verdicts = spamfilter.judge(today)
            given += verdicts
            spamfilter.learn(list(_lessons(life.habit, today, verdicts, chance)))
    return dict(zip(places[start:], given, strict=True))


def share(seen: Seen, is_spam: bool, verdict: Verdict = "spam") -> float:
    """Return how much of a class got a verdict."""
    return seen[is_spam, verdict] / max(sum(count for (label, _), count in seen.items() if label == is_spam), 1)


def _seen(student: type[Student], life: Life, corpus: Corpus, seed: int) -> Seen:
    verdicts = live(student, life, corpus.messages, seed)
    return Counter((corpus.messages[place].is_spam, verdict) for place, verdict in verdicts.items())


def _delivered(message: Labelled, number: int) -> Labelled:
    """Stamp a message, since no two deliveries have the same bytes, even of one spam."""
    return Labelled(message.is_spam, b"Received: by mx.example.org id %d\n" % number + message.raw)


def _lessons(
    habit: Habit, messages: Sequence[Labelled], verdicts: Sequence[Verdict], chance: random.Random
) -> Iterator[Taught]:
    for message, verdict in zip(messages, verdicts, strict=True):
        if lesson := habit.lesson(message.is_spam, verdict, chance.random()):
            yield message.raw, *lesson


def _cells(lives: Sequence[Seen]) -> list[str]:
    caught, lost = [share(seen, True) for seen in lives], share(sum(lives, Counter()), False)
    return [f"{mean(caught):.1%}", f"{min(caught):.1%}", f"{lost:.2%}"]


def _unsure_cells(lives: Sequence[Seen]) -> list[str]:
    left, moved = [share(seen, True, "ham") for seen in lives], share(sum(lives, Counter()), False, "unsure")
    return [f"{mean(left):.1%}", f"{max(left):.1%}", f"{moved:.1%}"]


@click.command(cls=Benchmark)
@corpora_argument
@click.option("--draws", type=click.IntRange(1), default=3, show_default=True, help="Of which labels are wrong.")
def main(corpora: Corpora, draws: int) -> None:
    """Measure the spam caught and the ham lost under each habit, beside bogofilter.

    \b
      python -m benchmarks.habits corpora
    """
    names = [name for name in corpora if name not in (ARRIVAL, "sms")]
    heading(
        "Habits",
        f"{', '.join(names)}. Of the first fifth of each, the ham and the last {SAVED_SPAM} spam are learned. The rest "
        f"arrives over {DAYS} days: each day's mail is scored, and then taught as the habit has it. Spam caught is "
        f"the mean of the corpora and {draws} draws, and ham lost is of all their ham.",
    )
    for name in names:
        _ = corpora[name].messages  # read before the work is shared out

    def measure(life: Life) -> list[list[Seen]]:
        runs = [(corpora[name], seed) for name in names for seed in range(draws if life.habit.wrong else 1)]
        students: list[type[Student]] = [Ours, Theirs]
        return list(map(list, grid(lambda student, run: _seen(student, life, *run), students, runs)))

    results = {title: measure(life) for title, life in LIVES.items()}
    table(
        ["Habit", "Spam caught", "At worst", "Ham lost", "bogofilter: caught", "At worst", "Ham lost"],
        ([title, *_cells(ours), *_cells(theirs)] for title, (ours, theirs) in results.items()),
    )
    heading("With unsure mail filed", "The same runs. Ham moved is what went to the folder for unsure mail.")
    table(
        ["Habit", "Spam left in the inbox", "At worst", "Ham moved", "bogofilter: left", "At worst", "Ham moved"],
        ([title, *_unsure_cells(ours), *_unsure_cells(theirs)] for title, (ours, theirs) in results.items()),
    )


if __name__ == "__main__":
    main()
