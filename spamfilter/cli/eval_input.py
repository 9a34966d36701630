"""Read the labelled mail that `eval` replays, on every core."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby

from spamfilter._primitives.parallel import ordered_map
from spamfilter.accounts.roles import reader_options
from spamfilter.cli import common
from spamfilter.cli.inputs import Inputs
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.evaluation.examples import Example, Reread, Unread, by_arrival, by_digest, prepare
from spamfilter.mail.stash import Stash
from spamfilter.settings import Settings

_SORTED_RUN = 100  # rows of one label, on average


def load_examples(
    inputs: Inputs,
    index: str | None,
    ham: Sequence[str],
    spam: Sequence[str],
    order: str | None,
    settings: Settings,
    jobs: int,
    rereadable: bool,
) -> list[Example]:
    is_table = bool(index and inputs.texts.table_kind(index))
    stash = Stash() if rereadable else None
    if index:
        mail = _table(inputs, index, stash) if is_table else _listed(inputs, index)
    else:
        mail = chain(_sources(inputs, HAM, ham, stash), _sources(inputs, SPAM, spam, stash))
    examples = _prepared(mail, settings.default_charset, order == "date", jobs)
    if is_table and not order and _is_sorted(examples):
        common.warn("the rows are sorted by their labels, as mail never is, so they are shuffled")
        order = "digest"
    if order != "date":
        return examples if index and not order else by_digest(examples)
    if undated := sum(example.arrival is None for example in examples):
        common.warn(f"no date in {plural(undated, 'message')}; undated mail goes last, in digest order")
    return by_arrival(examples)


def _prepared(mail: Iterable[Unread], charset: str, dated: bool, jobs: int) -> list[Example]:
    rereads = deque[Reread | None]()  # these stay here, since a stash cannot be sent to another process

    def bare() -> Iterator[Unread]:
        for is_spam, raw, reread in mail:
            rereads.append(reread)
            yield is_spam, raw, None

    examples = ordered_map(lambda batch: prepare(batch, charset, dated), bare(), jobs, lambda each: len(each[1]))
    return [example._replace(reread=rereads.popleft()) for example in examples]


def _listed(inputs: Inputs, index: str) -> Iterator[Unread]:
    listed, read = inputs.corpus(index)
    with common.progress("reading", len(listed)) as advance:
        for is_spam, path in listed:
            yield is_spam, read(path), partial(read, path)
            advance(1)


def _table(inputs: Inputs, path: str, stash: Stash | None) -> Iterator[Unread]:
    with common.progress("reading") as advance:
        for row in inputs.texts.rows(path, needs_labels=True):
            yield bool(row.is_spam), row.text, stash.keep(row.text) if stash else None
            advance(1)


def _is_sorted(examples: Sequence[Example]) -> bool:
    return 1 < len(list(groupby(example.is_spam for example in examples))) <= len(examples) // _SORTED_RUN + 2


def _sources(inputs: Inputs, label: Label, sources: Sequence[str], stash: Stash | None) -> Iterator[Unread]:
    with inputs.reading(sources, f"reading {label}", **reader_options(label)) as reader:
        for mail in reader.messages(sources):
            yield label == SPAM, mail.raw, stash.keep(mail.raw) if stash else None
