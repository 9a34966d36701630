import os
import sys
from contextlib import closing
from itertools import chain
from typing import Any

import click

from spamfilter import scoring
from spamfilter._primitives.parallel import streaming_map
from spamfilter.cli import common, rows
from spamfilter.cli.inputs import Inputs, jobs_option, sources_argument
from spamfilter.mail.sources import Mail

_PIPE_WIDTH = 160


@click.command()
@sources_argument
@click.option("--id-column", metavar="NAME", help="Print this column of a table as `id`.")
@common.format_option("table", "tsv", "jsonl")
@jobs_option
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
    with (
        inputs.reading(sources, "scoring", bar=not on_terminal) as reader,
        closing(streaming_map(lines, reader.batches(sources), jobs, _size)) as texts,
    ):
        for text in chain(texts, [""]):
            sys.stdout.write(heading + text)
            sys.stdout.flush()
            heading = ""


def _size(batch: list[Mail]) -> int:
    return sum(len(mail.raw) for mail in batch)
