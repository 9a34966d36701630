from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.backup import describe
from spamfilter.display import printable


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("--force", is_flag=True, help="Replace a store that is not empty, with all its users.")
@common.db_option
def command(file: str, force: bool, **flags: Any) -> None:
    """Put a backup into the store, all or nothing. This also moves a model between a file and Redis.

    \b
      spamfilter restore ~/spamfilter.backup --force
      spamfilter restore ~/spamfilter.backup --db redis://localhost
    """
    common.clean_up_when_killed()
    engine = common.open_engine(**flags)
    click.echo(f"Restored {describe(engine.upkeep.restore(file, force))} to {printable(engine.location)}.")
