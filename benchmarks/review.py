"""How many labels `review` saves against labelling at random.

\b
    python -m benchmarks.review corpora
    python -m benchmarks.review corpora --corpus enron1

Each trial shuffles the corpus, holds a third out, and labels the rest from an empty store, once in review's order and
once as shuffled. The corpus's labels are the answers. The error is the mean (1-ROCA)% on the held-out third.
"""

import random
from collections.abc import Iterator, Sequence

import click
import numpy as np

from benchmarks.common import Benchmark, heading, on_every_core, table
from benchmarks.corpora import SHUFFLED, Corpora, corpora_argument
from spamfilter.actions.review import Review
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.engine import Engine, digest
from spamfilter.evaluation.metrics import roc_error
from spamfilter.learning.refit import refit
from spamfilter.learning.run import Learning
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY

Labelled = dict[bytes | str, Label]
STEPS = (10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 400, 600, 800, 1200, 1600, 2400, 3200, 4800, 6400)


def by_review(engine: Engine, pool: Labelled, steps: Sequence[int]) -> Iterator[None]:
    """Label, and pause after each number of labels."""
    with Learning(engine, "review") as learning:
        review = Review(engine, learning, pool)
        for step in steps:
            while len(review.labels) < step:
                review.answer(pool[review.message])
            refit(engine.ledger)  # as leaving `review` does
            yield


def at_random(engine: Engine, pool: Labelled, steps: Sequence[int]) -> Iterator[None]:
    for start, stop in zip([0, *steps], steps, strict=False):
        with Learning(engine, "learn") as learning:
            for raw in list(pool)[start:stop]:
                learning.teach(engine.entry(raw, pool[raw]))
        yield


def trial(corpus: Labelled, seed: int, steps: Sequence[int], most: int) -> list[list[float]]:
    """Return the error at each step, for review and for chance."""
    shuffled = random.Random(seed).sample(list(corpus), len(corpus))
    held_out, pool = shuffled[: len(corpus) // 3], {raw: corpus[raw] for raw in shuffled[len(corpus) // 3 :]}
    is_spam = np.array([corpus[raw] == SPAM for raw in held_out])
    curves = []
    for label, its_steps in ((by_review, [step for step in steps if step <= most]), (at_random, steps)):
        engine = Engine(Settings(db=IN_MEMORY))
        vectors = [engine.read(raw).features.vector for raw in held_out]
        scores = ([engine.model.assess(vector).log_odds for vector in vectors] for _ in label(engine, pool, its_steps))
        curves.append([roc_error(is_spam, np.array(at_step)) for at_step in scores])
    return curves


@click.command(cls=Benchmark, help=__doc__)
@corpora_argument
@click.option("--corpus", "name", default=SHUFFLED, show_default=True)
@click.option("--trials", type=click.IntRange(1), default=5, show_default=True)
@click.option("--labels", type=click.IntRange(10, 2000), default=200, show_default=True, help="The most to review.")
def main(corpora: Corpora, name: str, trials: int, labels: int) -> None:
    distinct = {digest(message.raw): message for message in corpora[name].messages}
    corpus: Labelled = {message.raw: SPAM if message.is_spam else HAM for message in distinct.values()}
    size = len(corpus) - len(corpus) // 3
    steps = [step for step in STEPS if step < size] + [size]
    curves = on_every_core(lambda seed: trial(corpus, seed, steps, labels), range(trials))
    reviewed, drawn = (np.mean(side, axis=0) for side in zip(*curves, strict=True))
    heading("Review", f"{name}: {size:,} messages to label, {len(corpus) // 3:,} held out, {trials} trials.")
    rows = []
    for step, chosen, chance in zip(steps, reviewed, drawn, strict=False):
        # The last step at which chance is still behind: a lower bound on what it needs.
        behind = max((n for n, other in zip(steps, drawn, strict=True) if other > chosen), default=0)
        saved = f"over {1 - step / behind:.0%}" if behind > step else "none shown"
        rows.append([f"{step:,}", f"{chosen:.3f}", f"{chance:.3f}", f"over {behind:,}", saved])
    rows.append([f"{size:,}", "", f"{drawn[-1]:.3f}", "", ""])
    table(["Labels", "Review", "Random", "Random labels to match", "Saved"], rows, labels=0)


if __name__ == "__main__":
    main()
