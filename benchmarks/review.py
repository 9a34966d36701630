"""How many labels `review` saves against labelling at random.

    python -m benchmarks.review INDEX

Each trial shuffles the corpus, holds a third out, and labels the rest from an empty store, once in review's order and
once as shuffled. The corpus's labels are the answers. The error is the mean (1-ROCA)% on the held-out third.
"""

import io
import random
from collections.abc import Iterator, Sequence

import click
import numpy as np

from spamfilter.counts import HAM, SPAM, Label
from spamfilter.engine import Engine, digest
from spamfilter.errors import SourceError
from spamfilter.evaluation.metrics import roc_error
from spamfilter.learning.refit import refit
from spamfilter.mail.index import read_index
from spamfilter.mail.sources import read_single
from spamfilter.review import Review
from spamfilter.settings import Settings
from spamfilter.store import IN_MEMORY

Labelled = dict[bytes, Label]
STEPS = (10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 400, 600, 800, 1200, 1600, 2400, 3200, 4800, 6400)


def by_review(engine: Engine, pool: Labelled, steps: Sequence[int]) -> Iterator[None]:
    """Label, and pause after each number of labels."""
    with engine.learning("review") as learning:
        review = Review(engine, learning, pool, io.BytesIO())
        for step in steps:
            while len(review.labels) < step:
                review.answer(pool[review.message])
            refit(engine.ledger)  # as leaving `review` does
            yield


def at_random(engine: Engine, pool: Labelled, steps: Sequence[int]) -> Iterator[None]:
    for start, stop in zip([0, *steps], steps, strict=False):
        with engine.learning("learn") as learning:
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
        vectors = [engine.features(raw).vector for raw in held_out]
        scores = ([engine.model.assess(vector).log_odds for vector in vectors] for _ in label(engine, pool, its_steps))
        curves.append([roc_error(is_spam, np.array(at_step)) for at_step in scores])
    return curves


@click.command(help=__doc__)
@click.argument("index")
@click.option("--trials", type=click.IntRange(1), default=5, show_default=True)
@click.option("--labels", type=click.IntRange(10, 2000), default=200, show_default=True, help="The most to review.")
def main(index: str, trials: int, labels: int) -> None:
    try:
        messages = [(read_single(path), is_spam) for is_spam, path in read_index(index)]
    except SourceError as error:
        raise click.ClickException(str(error)) from error
    corpus: Labelled = {raw: SPAM if spam else HAM for raw, spam in {digest(m[0]): m for m in messages}.values()}
    size = len(corpus) - len(corpus) // 3
    steps = [step for step in STEPS if step < size] + [size]
    curves = [trial(corpus, seed, steps, labels) for seed in range(trials)]
    reviewed, drawn = (np.mean(side, axis=0) for side in zip(*curves, strict=True))
    print(f"{size:,} messages to label, {len(corpus) // 3:,} held out, {trials} trials")
    print("labels   review   random   random labels to match   saved")
    for step, chosen, chance in zip(steps, reviewed, drawn, strict=False):
        # The last step at which chance is still behind: a lower bound on what it needs.
        behind = max((n for n, other in zip(steps, drawn, strict=True) if other > chosen), default=0)
        saved = f"over {1 - step / behind:.0%}" if behind > step else "none shown"
        print(f"{step:6} {chosen:8.3f} {chance:8.3f}   {f'over {behind:,}':>22}   {saved}")
    print(f"{size:6} {'':8} {drawn[-1]:8.3f}")


if __name__ == "__main__":
    main()
