"""`log`, `undo` and `redo`."""

import signal
import sys
from typing import Any

import click

from spamfilter.actions import report
from spamfilter.actions import undo as undoing
from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.counts import FEW
from spamfilter.display import fit, plural, printable
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError
from spamfilter.store.records import Step

_WIDTH, _SHORTEST_DESCRIPTION = 79, 20
_SHOWN = 10  # messages, in a dry run
run_argument = click.argument("run_id", required=False, metavar="[RUN]")
dry_run_option = click.option("--dry-run", is_flag=True, help="Only say which run it would be.")


@click.command()
@click.option("--runs", "-n", type=click.IntRange(1), default=10, show_default=True, help="How many runs to show.")
@click.option("--messages", type=click.IntRange(0), default=3, show_default=True, help="How many messages of each.")
@common.format_option("text", "jsonl")
@common.store_options
def log(runs: int, messages: int, output_format: str, **flags: Any) -> None:
    """Show recent learning and changes of rules, the newest first.

    \b
      spamfilter log
      spamfilter log -n 1 --messages 100
    """
    if not (recent := report.log(common.open_engine(**flags), 0, runs, messages)):
        common.warn("nothing has been learned yet")
    for logged in recent:
        if output_format == "jsonl":
            run = logged.run
            row = {**run._asdict(), "time": common.local_time(run.time).isoformat(), "id": run.id}
            row |= {"messages": list(map(_change, logged.steps)), "state": logged.state, "moved": logged.moved}
            click.echo(json_line(row), nl=False)
        else:
            click.echo(_describe(logged, f" ({logged.state})" * bool(logged.state), _WIDTH))
            _show_steps(logged)


@click.command()
@run_argument
@dry_run_option
@click.option("--yes", "-y", is_flag=True, help=f"On a terminal, do not ask before a run of over {FEW} messages.")
@common.store_options
def undo(run_id: str | None, dry_run: bool, yes: bool, **flags: Any) -> None:
    """Take back the last lesson or change of rules, or the RUN whose id `log` shows. Repeat it to go further.

    Mail that the lesson moved is moved back.

    \b
      spamfilter learn --spam ~/Maildir     # the wrong flag
      spamfilter undo
      spamfilter undo 5f3a09c2 --dry-run
    """
    may_ask = not yes and sys.stdin is not None and sys.stdin.isatty()
    _reverse(common.open_engine(**flags), "undo", run_id, dry_run, may_ask)


@click.command()
@run_argument
@dry_run_option
@common.store_options
def redo(run_id: str | None, dry_run: bool, **flags: Any) -> None:
    """Bring back the run that was undone last, or the RUN whose id `log` shows.

    \b
      spamfilter undo
      spamfilter redo
    """
    _reverse(common.open_engine(**flags), "redo", run_id, dry_run, may_ask=False)


def _reverse(engine: Engine, verb: str, run_id: str | None, dry_run: bool, may_ask: bool) -> None:
    plan = undoing.plan(engine, verb == "undo", run_id)
    logged = report.logged(engine, plan.run, _SHOWN * plan.is_undo)
    if dry_run:
        click.echo(f"Would {verb} {_describe(logged)}")
        _show_steps(logged)
        return
    if may_ask and plan.is_large:
        click.echo(_describe(logged), err=True)
        click.confirm(f"Undo these changes to {plan.counted(plan.changes)}?", abort=True, err=True)
    # From the last commit on, the command must report success: whoever repeated it would reverse a second run.
    done = undoing.reverse(engine, plan, finishing=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    part = f"the changes to {done.counted(done.changes)} in " if done.changes else "nothing of "
    click.echo(f"{'Undid' if done.is_undo else 'Redid'} {part * bool(done.spared)}{_describe(logged)}")
    if said := str(done.moved):
        click.echo(printable(said))
    if done.is_resumed:
        common.warn(f"that only finished an earlier `{verb}`, which had been interrupted")
    if done.spared:
        left = f"left {done.counted(done.spared)} alone because of other runs"
        common.warn(f"{left}; once those are reversed, `spamfilter {verb} {done.run.id}` does the rest")
    if done.moved.failures:
        raise SpamfilterError(f"once that is mended, `spamfilter {verb} {done.run.id}` moves the mail")
    if done.is_undo and (done.changes or not done.spared):
        common.warn("`spamfilter redo` brings it back")


def _describe(logged: report.Logged, note: str = "", width: int = 400) -> str:
    """Describe a run in a line, cut to fit the width. If that is not enough, the counts go on a line of their own."""
    run = logged.run
    counts = [f"{n} {name}" for name in ("new", "relabelled", "forgotten", "retired") if (n := getattr(run, name))]
    counts += [f"{logged.moved} moved"] * bool(logged.moved)
    done = ", ".join(counts) or (f"{plural(run.rules, 'rule')} changed" if run.rules else "confirmed labels")
    start, end = f"{common.local_time(run.time):%Y-%m-%d %H:%M}  {run.id}  ", f" {done}{note}"
    if (room := width - len(start) - len(end) - 1) < _SHORTEST_DESCRIPTION:
        room, end = width - len(start) - 1, f"\n   {end}"
    return f"{start}{fit(run.description, room).rstrip()}:{end}"


def _show_steps(logged: report.Logged) -> None:
    for pattern, before, after in logged.rule_steps:
        actions = f"{before.action if before else 'new'} -> {after.action if after else 'removed'}"
        click.echo(f"    {actions:21} {fit(pattern, 53)}".rstrip())
    for change in map(_change, logged.steps):
        labels = f"{change['before'] or 'new'} -> {change['after'] or 'removed'}"
        click.echo(f"    {fit(labels, 21)} {fit(change['from'], 22)} {fit(change['subject'], 30)}".rstrip())


def _change(step: Step) -> dict[str, Any]:
    before, after = (entry.label if entry else None for entry in step)
    return {"before": before, "after": after, "from": step.message.sender, "subject": step.message.subject}
