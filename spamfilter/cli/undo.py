from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.log import describe
from spamfilter.learning.history import undo


@click.command()
@common.store_options
def command(**flags: Any) -> None:
    """Take back the last run of learning. Repeat it to go further back.

    \b
      spamfilter learn --spam ~/Maildir     # the wrong flag
      spamfilter undo
    """
    click.echo(f"Undid {describe(undo(common.open_engine(**flags).ledger))}")
