"""What each part of the default model is worth. Parts are taken out from outside: the product has no switches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from statistics import mean
from typing import Any
from unittest.mock import patch

import click
import numpy as np

from benchmarks.common import Benchmark, grid, heading, table
from benchmarks.corpora import SHUFFLED, Corpora, corpora_argument
from benchmarks.trials import error, geometric_mean, ham_lost, loss, ratio, spam_caught, thinly_trained
from spamfilter._primitives.ints import Ints, zeros
from spamfilter.counts import Fit
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.replay import Trial, replay
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.models.evidence import TERMS, Weigher

NOTHING = "nothing"


@contextmanager
def _without_term(term: str) -> Iterator[None]:
    """Make the term 0 in scoring and in fitting, so that the other weights make up for it as they can."""

    class Blinkered:  # the compiled class cannot be extended
        def __init__(self, *args: Any, **options: Any) -> None:
            self._whole = Weigher(*args, **options)

        def evidence(self, ids: Ints, holders: Ints, guesses: Ints) -> list[float]:
            terms = self._whole.evidence(ids, holders, guesses)
            terms[TERMS.index(term)] = 0.0
            return terms

    with patch("spamfilter.models.scorer.Weigher", Blinkered):
        yield


SWITCHES: dict[str, Callable[[], AbstractContextManager[object]]] = {
    NOTHING: nullcontext,
    **{term: partial(_without_term, term) for term in TERMS if term not in FIELD_NAMES},
    "fitted weights": lambda: patch("spamfilter.models.fitting.fit", lambda *_: Fit()),
    "caution": lambda: patch("spamfilter.models.scorer.caution", lambda *_: 0.0),
}
PARTS = (NOTHING, *(name for name in FIELD_NAMES if name != "markup"), *list(SWITCHES)[1:])


def without_field(vector: Vector, field: str) -> Vector:
    ids, kept_ids = np.frombuffer(vector.ids, np.uint64), zeros(0)
    kept = ids & FIELD_MASK != FIELD_NAMES.index(field)
    kept_ids.frombytes(ids[kept].tobytes())
    return Vector(kept_ids, np.frombuffer(vector.repeats, np.uint8)[kept].tobytes())


def replay_without(part: str, examples: list[Example]) -> Trial | None:
    """Return None if the part is a field that no message has."""
    if part in SWITCHES:
        with SWITCHES[part]():
            return replay(examples)
    stripped = [example._replace(vector=without_field(example.vector, part)) for example in examples]
    return None if stripped == examples else replay(stripped)


def _rows(trials: Sequence[Sequence[Trial | None]], measure: Callable[[Trial], float]) -> Iterator[list[str]]:
    for part, row in zip(PARTS, trials, strict=True):
        pairs = zip(row, trials[0], strict=True)
        changes = [ratio(measure(trial), measure(whole)) for trial, whole in pairs if trial and whole]
        figures = [f"{measure(trial):.4f}" if trial else "-" for trial in row]
        yield [part, *figures, f"{geometric_mean(changes):.3f}" if changes else "-"]


def _caution_rows(name: str, examples: list[Example], draws: int) -> Iterator[list[str]]:
    def trial(part: str, seed: int) -> Trial:
        with SWITCHES[part]():
            return thinly_trained(examples, (30, None), seed)

    parts = (NOTHING, "caution")
    for part, trials in zip(parts, grid(trial, parts, range(draws)), strict=True):
        lost = list(map(ham_lost, trials))
        yield [name, part, f"{mean(lost):.2%}", f"{max(lost):.2%}", f"{mean(map(spam_caught, trials)):.1%}"]


@click.command(cls=Benchmark)
@corpora_argument
@click.option("--draws", type=click.IntRange(1), default=10, show_default=True, help="Of 30 ham, for the caution.")
def main(corpora: Corpora, draws: int) -> None:
    """Replay every corpus with each field, each term, the fitted weights and the caution taken out in turn.

    \b
      python -m benchmarks.ablation corpora
    """
    thin = {name: corpora[name].examples for name in (SHUFFLED, "enron1")}
    trials = grid(replay_without, PARTS, corpora.examples().values())
    method = (
        "A dash is a field that the corpus lacks. The last column is the geometric mean, over the other corpora, of "
        "the figure over the whole model's: above 1, the part helps."
    )
    for title, measure in ("Online (1-ROCA)%", error), ("Online log loss", loss):
        heading(title, method)
        table(["Without", *corpora, "Times the whole"], _rows(trials, measure))
    heading("The caution", f"30 ham and all the spam of one half are learned, and the other is scored; {draws} draws.")
    rows = (row for name, examples in thin.items() for row in _caution_rows(name, examples, draws))
    table(["Corpus", "Without", "Ham lost", "In the worst draw", "Spam caught"], rows, labels=2)


if __name__ == "__main__":
    main()
