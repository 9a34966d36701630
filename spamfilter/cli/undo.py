import signal
import sys
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.log import describe, show_steps
from spamfilter.counts import FEW
from spamfilter.display import plural
from spamfilter.store.records import Run

run_argument = click.argument("run_id", required=False, metavar="[RUN]")
dry_run_option = click.option("--dry-run", is_flag=True, help="Only say which run it would be.")
_SHOWN = 10  # messages, in a dry run


@click.command()
@run_argument
@dry_run_option
@click.option("--yes", "-y", is_flag=True, help=f"On a terminal, do not ask before a run of over {FEW} messages.")
@common.store_options
def command(run_id: str | None, dry_run: bool, yes: bool, **flags: Any) -> None:
    """Take back the last lesson or change of rules, or the RUN whose id `log` shows. Repeat it to go further.

    \b
      spamfilter learn --spam ~/Maildir     # the wrong flag
      spamfilter undo
      spamfilter undo 5f3a09c2 --dry-run
    """
    upkeep = common.open_engine(**flags).upkeep
    run = upkeep.to_undo(run_id)
    if dry_run:
        click.echo(f"Would undo {describe(run)}")
        show_steps(upkeep, run, _SHOWN)
        return
    if run.size > FEW and not yes and not run.unfinished and sys.stdin is not None and sys.stdin.isatty():
        click.echo(describe(run), err=True)
        click.confirm(f"Undo these changes to {plural(run.size, 'message')}?", abort=True, err=True)
    spared = upkeep.undo(run, finishing=ignore_ctrl_c)
    click.echo(f"Undid {describe(run)}")
    add_notes("undo", run, interrupted=run.unfinished and run.undone, spared=spared)
    if spared < max(run.size + run.rules, 1):
        common.warn("`spamfilter redo` brings it back")


def add_notes(verb: str, run: Run, interrupted: bool, spared: int) -> None:
    if interrupted:
        common.warn(f"that only finished an earlier `{verb}`, which had been interrupted")
    if spared:
        left = f"left {plural(spared, 'rule' if run.rules else 'message')} alone because of other runs"
        common.warn(f"{left}; once those are reversed, `spamfilter {verb} {run.id}` does the rest")


def ignore_ctrl_c() -> None:
    """From the last commit on, the command must report success: whoever repeated it would reverse a second run."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
