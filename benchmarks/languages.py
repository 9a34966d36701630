"""Months of use in two languages, where the second is rare in real mail and common in spam."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Sequence

import click

from benchmarks.common import Benchmark, grid, heading, table
from benchmarks.corpora import Corpora, Labelled, corpora_argument
from benchmarks.habits import DAYS, LIVES, SAVED_SPAM, Ours, Seen, Student, Theirs, live, share

HABITS = ("Folders", "Corrections only")
HAM_SHARE, SPAM_SHARE = 0.05, 0.7  # of the second language, for each ham and each spam of the first


def respelled(messages: Sequence[Labelled]) -> list[Labelled]:
    """Make another language in the same script, by replacing each letter. The mail is only a subject and a body."""

    def respell(raw: bytes) -> bytes:
        return re.sub(
            rb"(?!\ASubject:)\b[A-Za-z]+", lambda word: codecs.encode(word[0].decode(), "rot13").encode(), raw
        )

    return [Labelled(message.is_spam, respell(message.raw)) for message in messages]


def mixed(first: Sequence[Labelled], second: Sequence[Labelled], turn: int) -> tuple[list[Labelled], set[int]]:
    """Spread some of the second's mail evenly among the first's, other mail at each turn. Also return its places."""
    timed = [(at / len(first), False, message) for at, message in enumerate(first)]
    for is_spam, its_share in ((False, HAM_SHARE), (True, SPAM_SHARE)):
        wanted = round(its_share * sum(message.is_spam == is_spam for message in first))
        pool = [message for message in second if message.is_spam == is_spam]
        start = turn * wanted % len(pool)
        chosen = (pool[start:] + pool[:start])[:wanted]
        timed += [(at / len(chosen), True, message) for at, message in enumerate(chosen)]
    timed.sort(key=lambda each: each[:2])
    return [message for *_, message in timed], {at for at, (_, is_second, _) in enumerate(timed) if is_second}


def _cells(student: type[Student], lives: Sequence[tuple[Seen, Seen]]) -> list[str]:
    both = [sum(seen, Seen()) for seen in zip(*lives, strict=True)]
    figures = (cell for seen in both for cell in (f"{share(seen, True):.1%}", f"{share(seen, False):.2%}"))
    return ["spamfilter" if student is Ours else "bogofilter", *figures]


@click.command(cls=Benchmark)
@corpora_argument
def main(corpora: Corpora) -> None:
    """Measure the spam caught and the ham lost in each of two languages, beside bogofilter.

    \b
      python -m benchmarks.languages corpora
    """
    english = [corpora[name].messages for name in corpora if name.startswith("enron")] or [corpora["enron1"].messages]
    chinese = corpora["chinese"].messages
    seconds: dict[str, Callable[[int], Sequence[Labelled]]] = {
        "Chinese": lambda _: chinese,
        "Respelled": lambda turn: respelled(english[turn - 1]),
    }
    heading(
        "Two languages",
        f"Each Enron corpus gets {HAM_SHARE:.0%} more ham and {SPAM_SHARE:.0%} more spam in a second language: "
        "Chinese, or another Enron corpus with its letters replaced. The ham of the first fifth and "
        f"{SAVED_SPAM} spam are learned, and the rest arrives over {DAYS} days. "
        "The figures are of all the mailboxes together.",
    )
    students: list[type[Student]] = [Ours, Theirs]

    def rows(language: str, habit: str) -> list[list[str]]:
        def one(student: type[Student], turn: int) -> tuple[Seen, Seen]:
            mail, places = mixed(english[turn], seconds[language](turn), turn)
            seen: tuple[Seen, Seen] = Counter(), Counter()
            for place, verdict in live(student, LIVES[habit], mail, seed=turn).items():
                seen[place in places][mail[place].is_spam, verdict] += 1
            return seen

        lives = grid(one, students, range(len(english)))
        return [[language, habit, *_cells(*each)] for each in zip(students, lives, strict=True)]

    columns = ["Second language", "Habit", "Filter", "English: caught", "Lost", "Second: caught", "Lost"]
    table(columns, (row for language in seconds for habit in HABITS for row in rows(language, habit)), labels=3)


if __name__ == "__main__":
    main()
