"""What the benchmarks share: the command line, Markdown, and work on every core."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, TypeVar

import click

from spamfilter._primitives.parallel import LARGE_INPUT, ordered_map
from spamfilter.cli.common import cores
from spamfilter.errors import SpamfilterError

A = TypeVar("A")
B = TypeVar("B")
R = TypeVar("R")


class Benchmark(click.Command):
    """Shows the product's errors without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SpamfilterError as error:
            raise click.ClickException(str(error)) from error


def sections_argument(sections: Mapping[str, object]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Take any number of the sections' names; none means all."""
    return click.argument(
        "sections",
        nargs=-1,
        type=click.Choice(list(sections), case_sensitive=False),
        callback=lambda _context, _parameter, chosen: chosen or tuple(sections),
    )


def heading(title: str, method: str) -> None:
    click.echo(f"## {title}\n\n{method}\n")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """Print each row as it comes. Columns after the first `labels` hold figures."""
    _row(columns)
    _row(["---"] * labels + ["---:"] * (len(columns) - labels))
    for cells in rows:
        _row(cells)
    click.echo()


def _row(cells: Sequence[object]) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


def on_every_core(work: Callable[[A], R], items: Iterable[A]) -> list[R]:
    """Workers are forked, so they inherit the items and whatever has been read: only results are pickled."""
    listed = list(items)
    places = range(len(listed))
    return list(ordered_map(lambda batch: [work(listed[at]) for at in batch], places, cores(), lambda _: LARGE_INPUT))


def grid(work: Callable[[A, B], R], rows: Iterable[A], columns: Iterable[B]) -> list[list[R]]:
    """Work out every cell of a table, on every core."""
    across = list(columns)
    cells = on_every_core(lambda cell: work(*cell), product(rows, across))
    return [cells[first : first + len(across)] for first in range(0, len(cells), len(across))]
