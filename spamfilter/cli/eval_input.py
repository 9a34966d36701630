"""Read the labelled mail that `eval` replays, on every core."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice
from typing import TypeVar

from spamfilter.accounts.roles import reader_options
from spamfilter.cli import common
from spamfilter.cli.inputs import Inputs
from spamfilter.cli.parallel import ordered_map
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.evaluation.examples import Example, Unread, by_arrival, by_digest, prepare
from spamfilter.mail.stash import Stash
from spamfilter.settings import Settings

T = TypeVar("T")
_BATCH = 100  # messages
_MOST_JOBS = 4  # for reading; the replay itself cannot be shared out
Prepare = Callable[[Iterable[Unread]], list[Example]]


def load_examples(
    inputs: Inputs,
    index: str | None,
    ham: Sequence[str],
    spam: Sequence[str],
    order: str | None,
    settings: Settings,
    rereadable: bool,
) -> list[Example]:
    work = partial(prepare, default_charset=settings.default_charset, dated=order == "date")
    is_table = bool(index and inputs.texts.table_kind(index))
    stash = Stash() if rereadable else None
    if index and not is_table:
        examples = list(_listed(inputs, index, work))
    else:
        batches = (
            _table(inputs, index, stash)
            if index
            else chain(_batches(inputs, HAM, ham, stash), _batches(inputs, SPAM, spam, stash))
        )
        # A stash cannot be sent to another process.
        examples = list(chain.from_iterable(map(work, batches) if stash else _on_every_core(work, batches)))
    if is_table and not order and _is_sorted(examples):
        common.warn("the rows are sorted by their labels, as mail never is, so they are shuffled")
        order = "digest"
    if order != "date":
        return examples if index and not order else by_digest(examples)
    if undated := sum(example.arrival is None for example in examples):
        common.warn(f"no date in {plural(undated, 'message')}; undated mail goes last, in digest order")
    return by_arrival(examples)


def _listed(inputs: Inputs, index: str, prepare: Prepare) -> Iterator[Example]:
    listed, read = inputs.corpus(index)
    batches = (listed[first : first + _BATCH] for first in range(0, len(listed), _BATCH))
    with common.progress("reading", len(listed)) as advance:
        for examples in _on_every_core(
            lambda batch: prepare((is_spam, read(path), partial(read, path)) for is_spam, path in batch), batches
        ):
            yield from examples
            advance(len(examples))


def _table(inputs: Inputs, path: str, stash: Stash | None) -> Iterator[list[Unread]]:
    rows = inputs.texts.rows(path, needs_labels=True)
    with common.progress("reading") as advance:
        while batch := list(islice(rows, _BATCH)):
            yield [(bool(row.is_spam), row.text, stash.keep(row.text) if stash else None) for row in batch]
            advance(len(batch))


def _is_sorted(examples: Sequence[Example]) -> bool:
    return 1 < len(list(groupby(example.is_spam for example in examples))) <= len(examples) // _BATCH + 2


def _batches(inputs: Inputs, label: Label, sources: Sequence[str], stash: Stash | None) -> Iterator[list[Unread]]:
    with inputs.reading(sources, f"reading {label}", **reader_options(label)) as reader:
        for batch in reader.batches(sources):
            yield [(label == SPAM, mail.raw, stash.keep(mail.raw) if stash else None) for mail in batch]


def _on_every_core(work: Callable[[T], list[Example]], batches: Iterator[T]) -> Iterator[list[Example]]:
    jobs = min(common.cores(), _MOST_JOBS)
    return ordered_map(work, batches, jobs) if jobs > 1 and hasattr(os, "fork") else map(work, batches)
