import os
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import click

from spamfilter import scoring
from spamfilter.cli import common, rows
from spamfilter.cli.inputs import Inputs, sources_argument
from spamfilter.mail.sources import Mail

_LARGE_INPUT = 2 << 20  # bytes; below this, workers cost more to start than they save
_PIPE_WIDTH = 160


@click.command()
@sources_argument
@click.option("--id-column", metavar="NAME", help="Print this column of a table as `id`.")
@common.format_option("table", "tsv", "jsonl")
@click.option(
    "--jobs", "-j", type=click.IntRange(0, 256), default=0, help="Processes for large input.  [default: every core]"
)
@common.scoring_options
@common.store_options
def command(inputs: Inputs, sources: tuple[str, ...], output_format: str, jobs: int, **flags: Any) -> None:
    """Print a verdict for each message.

    \b
      cat inbox.mbox | spamfilter score
      spamfilter score ~/Maildir --format jsonl --cost-ratio 999
      spamfilter score comments.csv --text-column body --id-column id --format tsv
    """
    engine = common.open_engine(**flags)
    common.hint(engine)
    on_terminal = sys.stdout.isatty()
    width = (os.get_terminal_size().columns or 80) if on_terminal else _PIPE_WIDTH

    def lines(batch: list[Mail]) -> str:
        scores = scoring.score_batch(engine, [mail.raw for mail in batch])
        return "".join([rows.row(mail, score, output_format, width) for mail, score in zip(batch, scores, strict=True)])

    heading = rows.heading(output_format, width, with_id=bool(inputs.texts.id_column))
    with inputs.reading(sources, "scoring", bar=not on_terminal) as reader:
        for text in chain(_spread(lines, reader.batches(sources), jobs or common.cores()), [""]):
            sys.stdout.write(heading + text)
            sys.stdout.flush()
            heading = ""


def _spread(lines: Callable[[list[Mail]], str], batches: Iterator[list[Mail]], jobs: int) -> Iterator[str]:
    """Score the batches in this process until the input proves large, and then in several."""
    size = 0
    for batch in batches:
        yield lines(batch)
        size += sum(len(mail.raw) for mail in batch)
        if jobs > 1 and size > _LARGE_INPUT and hasattr(os, "fork"):
            from spamfilter.cli.parallel import ordered_map

            yield from ordered_map(lines, batches, jobs)
