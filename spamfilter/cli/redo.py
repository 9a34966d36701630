from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.log import describe
from spamfilter.cli.undo import add_notes, dry_run_option, ignore_ctrl_c, run_argument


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
    if dry_run:
        click.echo(f"Would redo {describe(run)}")
        return
    spared = upkeep.redo(run, finishing=ignore_ctrl_c)
    click.echo(f"Redid {describe(run)}")
    add_notes("redo", run, interrupted=run.unfinished and not run.undone, spared=spared)
