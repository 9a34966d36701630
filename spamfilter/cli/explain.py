import textwrap
from collections.abc import Iterator
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.display import fit, printable
from spamfilter.reasons import MEANINGS
from spamfilter.results import Explanation

_WIDTH = 79


@click.command()
@click.argument("source", required=False, type=click.Path(allow_dash=True))
@common.source_options
@click.option("--id", "name", help="A message in `history`, by its id or its Message-ID.")
@click.option("--top", type=click.IntRange(0), default=15, show_default=True, help="How many tokens to show.")
@common.format_option("text", "json")
@common.scoring_options
@common.store_options
def command(source: str | None, name: str | None, top: int, output_format: str, **flags: Any) -> None:
    """Show why a message gets its verdict, or with --id why it got it when it was delivered.

    \b
      spamfilter explain message.eml
      spamfilter explain --id '<a1@example.org>'
    """
    engine, notes = common.open_engine(**flags), []
    if name is None:
        explanation = engine.explain(common.one_message(source), top)
        common.hint(engine)
    elif source:
        raise click.UsageError("give a SOURCE or --id, not both")
    else:
        from spamfilter.cli.history import find

        row = find(engine, name)
        explanation, (lesson,) = engine.explain_row(row, top), engine.history.lessons([row])
        notes = [f"Judged:   {common.local_time(row.time):%Y-%m-%d %H:%M}" + f", for {row.user}" * bool(row.user)]
        notes += [f"Taught:   as {lesson.label}, {common.local_time(lesson.time):%Y-%m-%d %H:%M}"] if lesson else []
    if output_format == "json":
        click.echo(json_line(explanation), nl=False)
    else:
        click.echo("\n".join(printable(line).rstrip() for line in _lines(explanation, notes)))


def _lines(explanation: Explanation, notes: list[str]) -> Iterator[str]:
    score = explanation.score
    yield from textwrap.wrap(explanation.summary, _WIDTH, break_on_hyphens=False)
    yield ""
    yield f"From:     {fit(score.sender, 69)}"
    yield f"Subject:  {fit(score.subject, 69)}"
    note = "; truncated" if score.truncated else ""
    yield f"Verdict:  {score.verdict} (probability of spam {score.probability:.4f}{note})"
    yield from [f"Rule:     {score.rule}"] if score.rule else []
    yield from notes
    yield ""
    yield "What each part adds to the score. Above zero points to spam, and below to ham."
    for name, share in sorted(explanation.shares.items(), key=lambda share: -abs(share[1])):
        if abs(share) >= 0.005:
            yield f"  {name:10}{share:+9.2f}  {MEANINGS.get(name, '')}"
    yield f"  {'log-odds':10}{score.log_odds:+9.2f}  the sum: 0 is an even chance, and +4.6 is 99 to 1"
    if explanation.clues:
        yield ""
        yield "The strongest tokens: how many learned ham and spam have each, and its weight."
        yield f"  {'part':9}{'token':44}{'ham':>8}{'spam':>8}{'weight':>8}"
    for clue in explanation.clues:
        yield f"  {clue.field:9}{fit(clue.token, 44)}{clue.ham:8}{clue.spam:8}{clue.log_ratio:+8.1f}"
