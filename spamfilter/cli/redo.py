from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.log import describe
from spamfilter.cli.undo import dry_run_option, ignore_ctrl_c, run_argument


@click.command()
@run_argument
@dry_run_option
@common.store_options
def command(run_id: str | None, dry_run: bool, **flags: Any) -> None:
    """Bring back the run that was undone last, or the RUN whose id `log` shows.

    \b
      spamfilter undo
      spamfilter redo
    """
    upkeep = common.open_engine(**flags).upkeep
    run = upkeep.to_redo(run_id)
    if not dry_run:
        upkeep.redo(run, finishing=ignore_ctrl_c)
    click.echo(f"{'Would redo' if dry_run else 'Redid'} {describe(run)}")
