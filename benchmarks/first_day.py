"""How soon `review` finds spam for someone who has saved none.

\b
    python -m benchmarks.first_day corpora

An inbox of up to 1,000 messages, one in twenty of them spam, is learned as ham, as a first `sync` would learn it. Then
`review` asks about it, and the corpus's labels are the answers.
"""

import random
from statistics import mean

import click

from benchmarks.common import Benchmark, grid, heading, table
from benchmarks.corpora import Corpora, Corpus, corpora_argument
from spamfilter.actions.review import Review
from spamfilter.counts import HAM, INFERRED, SPAM
from spamfilter.engine import Engine
from spamfilter.learning.run import Learning
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY

HAM_IN_INBOX, HAM_PER_SPAM, KEYS = 950, 19, 20


def trial(corpus: Corpus, seed: int) -> tuple[int, int, float, float]:
    """Return the keys until the first spam and the spam found in `KEYS`, and what chance would give for each."""
    chance = random.Random(seed)
    ham, spam = ([each.raw for each in corpus.messages if each.is_spam == label] for label in (False, True))
    ham = chance.sample(ham, min(HAM_IN_INBOX, len(ham)))
    spam = chance.sample(spam, len(ham) // HAM_PER_SPAM)
    engine, inbox = Engine(Settings(db=IN_MEMORY)), ham + spam
    with Learning(engine, "sync") as learning:
        for raw in inbox:
            learning.teach(engine.entry(raw, HAM, INFERRED))
    with Learning(engine, "review") as learning:
        review = Review(engine, learning, inbox)
        while len(review.labels) < KEYS or SPAM not in review.labels:
            review.answer(SPAM if review.message in spam else HAM)
    by_chance = (len(inbox) + 1) / (len(spam) + 1), KEYS * len(spam) / len(inbox)
    return review.labels.index(SPAM) + 1, review.labels[:KEYS].count(SPAM), *by_chance


@click.command(cls=Benchmark, help=__doc__)
@corpora_argument
@click.option("--trials", type=click.IntRange(1), default=5, show_default=True)
def main(corpora: Corpora, trials: int) -> None:
    heading("A first day", f"Means of {trials} inboxes of up to 1,000 messages, one in twenty of them spam.")
    rows = []
    for name, results in zip(corpora, grid(trial, corpora.values(), range(trials)), strict=True):
        first, found, first_by_chance, found_by_chance = zip(*results, strict=True)
        figures = mean(first), max(first), mean(first_by_chance), mean(found), mean(found_by_chance)
        rows.append([name, *(f"{figure:.1f}" for figure in figures)])
    table(["Corpus", "Keys to the first spam", "At worst", "At random", f"Spam in {KEYS} keys", "At random"], rows)


if __name__ == "__main__":
    main()
