from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.display import fit, plural
from spamfilter.learning.upkeep import Upkeep
from spamfilter.store.records import Run, Step

_WIDTH, _SHORTEST_DESCRIPTION = 79, 20


@click.command()
@click.option("--runs", "-n", type=click.IntRange(1), default=10, show_default=True, help="How many runs to show.")
@click.option("--messages", type=click.IntRange(0), default=3, show_default=True, help="How many messages of each.")
@common.format_option("text", "jsonl")
@common.store_options
def command(runs: int, messages: int, output_format: str, **flags: Any) -> None:
    """Show recent learning and changes of rules, the newest first.

    \b
      spamfilter log
      spamfilter log -n 1 --messages 100
    """
    upkeep = common.open_engine(**flags).upkeep
    recent = upkeep.runs()[:runs]
    if not recent:
        common.warn("nothing has been learned yet")
    for run in recent:
        if output_format == "jsonl":
            row = {**run._asdict(), "time": common.local_time(run.time).isoformat(), "id": run.id}
            click.echo(json_line(row | {"messages": list(map(_change, upkeep.steps(run, messages)))}), nl=False)
        else:
            state = "undone" if run.undone else "redone" if run.unfinished else ""
            click.echo(describe(run, f" ({'partly ' * run.unfinished}{state})" * bool(state), _WIDTH))
            show_steps(upkeep, run, messages)


def describe(run: Run, note: str = "", width: int = 400) -> str:
    """The description is cut to fit the width. If even that is not enough, the counts go on a line of their own."""
    counts = [f"{n} {name}" for name in ("new", "relabelled", "forgotten", "retired") if (n := getattr(run, name))]
    done = ", ".join(counts) or (f"{plural(run.rules, 'rule')} changed" if run.rules else "confirmed labels")
    start, end = f"{common.local_time(run.time):%Y-%m-%d %H:%M}  {run.id}  ", f" {done}{note}"
    if (room := width - len(start) - len(end) - 1) < _SHORTEST_DESCRIPTION:
        room, end = width - len(start) - 1, f"\n   {end}"
    return f"{start}{fit(run.description, room).rstrip()}:{end}"


def show_steps(upkeep: Upkeep, run: Run, most: int) -> None:
    for pattern, before, after in upkeep.rule_steps(run, most):
        actions = f"{before.action if before else 'new'} -> {after.action if after else 'removed'}"
        click.echo(f"    {actions:21} {fit(pattern, 53)}".rstrip())
    for change in map(_change, upkeep.steps(run, most)):
        labels = f"{change['before'] or 'new'} -> {change['after'] or 'removed'}"
        click.echo(f"    {fit(labels, 21)} {fit(change['from'], 22)} {fit(change['subject'], 30)}".rstrip())


def _change(step: Step) -> dict[str, Any]:
    before, after = (entry.label if entry else None for entry in step)
    return {"before": before, "after": after, "from": step.message.sender, "subject": step.message.subject}
