from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.history import open_history
from spamfilter.cli.rows import json_line
from spamfilter.display import printable
from spamfilter.history.history import Query
from spamfilter.history.stats import Week, count_weeks, in_words, trend

_BAR = 30  # columns


@click.command()
@click.option("--weeks", "most", type=click.IntRange(1, 520), default=12, show_default=True, help="How far back.")
@click.option("--user", help="Only this user's mail.")
@common.format_option("text", "json")
@common.db_option
def command(most: int, user: str | None, output_format: str, **flags: Any) -> None:
    """Say how much spam was caught and missed, and how much real mail was rescued, week by week.

    \b
      spamfilter stats
      spamfilter stats --user ann --format json

    It counts the verdicts in `history`. A mistake counts once it has been corrected.
    """
    history = open_history(common.open_engine(**flags))
    site, users = count_weeks(history.with_lessons(history.search(Query(user=user))), most)
    if output_format == "json":
        click.echo(json_line(_facts(site) | {"users": {name: _facts(w) for name, w in users.items()}}), nl=False)
        return
    click.echo("\n".join(_lines(site)))
    for name, weeks in users.items() if user is None else ():
        click.echo("\n".join(["", f"For {printable(name)}:", *_lines(weeks)]))


def _facts(weeks: Sequence[Week]) -> dict[str, Any]:
    each = [
        asdict(week) | {"start": common.local_time(week.start).isoformat(), "caught": week.caught} for week in weeks
    ]
    return each[0] | {"trend": trend(weeks), "weeks": each}


def _lines(weeks: Sequence[Week]) -> Iterator[str]:
    yield from in_words(weeks)
    if not any(week.messages for week in weeks):
        return
    yield ""
    yield f"{'7 days from':11}{'mail':>8}{'caught':>8}{'missed':>8}{'rescued':>9}  # caught  o missed  ! rescued"
    longest = max(_BAR, *(week.mistaken_or_caught for week in weeks))
    for week in weeks:
        parts = ("#", week.caught), ("o", week.missed), ("!", week.rescued)
        bar = "".join(sign * max(round(count * _BAR / longest), count > 0) for sign, count in parts)
        numbers = f"{week.messages:8,}{week.caught:8,}{week.missed:8,}{week.rescued:9,}"
        yield f"{common.local_time(week.start):%Y-%m-%d} {numbers}  {bar}".rstrip()
