"""The public corpora, in a folder as `corpora_scripts` writes it. Each is read once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

from spamfilter.evaluation.examples import Example, Reread, prepare
from spamfilter.mail.index import Listed, read_index
from spamfilter.mail.sources import read_single

T = TypeVar("T")

ARRIVAL, SHUFFLED = "spamassassin", "spamassassin shuffled"


class Labelled(NamedTuple):
    is_spam: bool
    raw: bytes
    reread: Reread | None = None


def read_listed(listed: Iterable[Listed]) -> Iterator[Labelled]:
    return (Labelled(is_spam, read_single(path), partial(read_single, path)) for is_spam, path in listed)


class Corpus:
    def __init__(self, index: Path) -> None:
        self.index = index
        self.name = index.parent.name + index.suffix.replace(".", " ")

    @cached_property
    def messages(self) -> list[Labelled]:
        return list(read_listed(read_index(str(self.index))))

    @cached_property
    def examples(self) -> list[Example]:
        return prepare(self.messages)


class Corpora(dict[str, Corpus]):
    """Every FOLDER/*/index*, by name."""

    def __init__(self, folder: Path) -> None:
        super().__init__((corpus.name, corpus) for corpus in map(Corpus, sorted(folder.glob("*/index*"))))
        if not self:
            raise click.UsageError(
                f"no folder in {folder} has an index; docs/reference/corpora.md says how to fetch the corpora"
            )

    def __missing__(self, name: str) -> Corpus:
        raise click.UsageError(f"this needs the corpus {name!r}, and the folder has only {', '.join(self)}")

    def examples(self) -> dict[str, list[Example]]:
        return {name: corpus.examples for name, corpus in self.items()}


corpora_argument = click.argument(
    "corpora",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=lambda _context, _parameter, folder: Corpora(folder),
)


def split(mail: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
    """Deal alternately into a half to learn and a half to score."""
    return mail[::2], mail[1::2]


def write_mbox(path: Path, messages: Sequence[Labelled]) -> Path:
    with path.open("wb") as file:
        for message in messages:
            quoted = (b"\n" + message.raw).replace(b"\nFrom ", b"\n>From ")
            file.write(b"From sender@example.com Thu Jan  1 00:00:00 2004" + quoted.rstrip(b"\n") + b"\n\n")
    return path


def write_classes(stem: Path, messages: Sequence[Labelled]) -> dict[str, Path]:
    """Write STEM.ham and STEM.spam, and return them by label."""
    return {
        label: write_mbox(stem.with_suffix(f".{label}"), [mail for mail in messages if mail.is_spam == is_spam])
        for label, is_spam in (("ham", False), ("spam", True))
    }
