"""Read the labelled mail that `eval` replays, on every core."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar

from spamfilter.cli import common
from spamfilter.cli.parallel import ordered_map
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.evaluation.examples import Example, Labelled, by_arrival, by_digest, prepare, read_listed
from spamfilter.folders.roles import reader_options
from spamfilter.mail.index import read_index
from spamfilter.mail.stash import Stash
from spamfilter.settings import Settings

T = TypeVar("T")
_BATCH = 100  # messages
_MOST_JOBS = 4  # for reading; the replay itself cannot be shared out
Prepare = Callable[[Iterable[Labelled]], list[Example]]


def load_examples(
    index: str | None, ham: Sequence[str], spam: Sequence[str], order: str | None, settings: Settings, rereadable: bool
) -> list[Example]:
    work = partial(prepare, default_charset=settings.default_charset, dated=order == "date")
    examples = list(_listed(index, work) if index else _sorted(ham, spam, work, rereadable))
    if order != "date":
        return examples if index and not order else by_digest(examples)
    if undated := sum(example.arrival is None for example in examples):
        common.warn(f"no date in {plural(undated, 'message')}; undated mail goes last, in digest order")
    return by_arrival(examples)


def _listed(index: str, prepare: Prepare) -> Iterator[Example]:
    listed = read_index(index)
    batches = (listed[first : first + _BATCH] for first in range(0, len(listed), _BATCH))
    with common.progress("reading", len(listed)) as advance:
        for examples in _on_every_core(lambda batch: prepare(read_listed(batch)), batches):
            yield from examples
            advance(len(examples))


def _sorted(ham: Sequence[str], spam: Sequence[str], prepare: Prepare, rereadable: bool) -> Iterator[Example]:
    stash = Stash() if rereadable else None
    batches = chain(_batches(HAM, ham, stash), _batches(SPAM, spam, stash))
    # A stash cannot be sent to another process.
    return chain.from_iterable(map(prepare, batches) if stash else _on_every_core(prepare, batches))


def _batches(label: Label, sources: Sequence[str], stash: Stash | None) -> Iterator[list[Labelled]]:
    with common.reading(sources, f"reading {label}", **reader_options(label)) as reader:
        for batch in reader.batches(sources):
            yield [Labelled(label == SPAM, mail.raw, stash.keep(mail.raw) if stash else None) for mail in batch]


def _on_every_core(work: Callable[[T], list[Example]], batches: Iterator[T]) -> Iterator[list[Example]]:
    jobs = min(common.cores(), _MOST_JOBS)
    return ordered_map(work, batches, jobs) if jobs > 1 and hasattr(os, "fork") else map(work, batches)
