"""`explain` and `tokens`: what the filter makes of a message."""

import sys
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from spamfilter import scoring
from spamfilter.cli import common
from spamfilter.cli.inputs import Inputs, row_option, sources_argument
from spamfilter.cli.rows import json_line
from spamfilter.display import fit, printable
from spamfilter.features.extract import extract
from spamfilter.reasons import MEANINGS
from spamfilter.results import Explanation
from spamfilter.settings import load_settings

_WIDTH = 79


@click.command()
@sources_argument
@row_option
@click.option("--id", "name", help="A message in `history`, by its id or its Message-ID.")
@click.option("--top", type=click.IntRange(0), default=15, show_default=True, help="How many tokens to show.")
@common.format_option("text", "json")
@common.scoring_options
@common.store_options
def explain(
    inputs: Inputs,
    sources: tuple[str, ...],
    rows: tuple[int, ...],
    name: str | None,
    top: int,
    output_format: str,
    **flags: Any,
) -> None:
    """Show why a message gets its verdict, or with --id why it got it when it was delivered.

    \b
      spamfilter explain message.eml
      spamfilter explain inbox.mbox --row 6
      spamfilter explain --id '<a1@example.org>'
    """
    engine, notes = common.open_engine(**flags), []
    if name is None:
        messages = [mail.raw for mail in inputs.in_rows(sources, rows)] if rows else [inputs.one_message(sources)]
        explanations = [scoring.explain(engine, raw, top) for raw in messages]
        common.hint(engine)
    elif sources or rows:
        raise click.UsageError("give a SOURCE or --id, not both")
    else:
        from spamfilter.actions.identify import with_lessons
        from spamfilter.cli.history import find

        ((row, lesson),) = with_lessons(engine, [find(engine, name)])
        explanations = [scoring.explain_row(engine, row, top)]
        notes = [f"Judged:   {common.local_time(row.time):%Y-%m-%d %H:%M}" + f", for {row.user}" * bool(row.user)]
        notes += [f"Taught:   as {lesson.label}, {common.local_time(lesson.time):%Y-%m-%d %H:%M}"] if lesson else []
    if output_format == "json":
        click.echo("".join(map(json_line, explanations)), nl=False)
    else:
        click.echo("\n\n".join("\n".join(printable(line).rstrip() for line in _lines(e, notes)) for e in explanations))


@click.command()
@sources_argument
@common.format_option("text", "jsonl")
@common.charset_option
@common.ignored_db_option
def tokens(inputs: Inputs, sources: tuple[str, ...], output_format: str, **flags: Any) -> None:
    """Print each message's tokens by field, each as often as it is counted. Needs no store.

    \b
      spamfilter tokens message.eml
      spamfilter tokens inbox.mbox --format jsonl
    """
    charset = load_settings(**flags).default_charset
    with inputs.reading(sources, "reading", bar=not sys.stdout.isatty()) as reader:
        for mail in reader.messages(sources):
            features = extract(mail.raw, charset, spelled=True)
            fields = features.tokens()
            if output_format == "jsonl":
                row = {"source": mail.source, "index": mail.index, "truncated": features.truncated, "tokens": fields}
                click.echo(json_line(row), nl=False)
                continue
            click.echo(printable(f"# {mail.index} in {mail.source}{' (truncated)' * features.truncated}"))
            for field, words in fields.items():
                if words:
                    click.echo(printable(f"{field}: {' | '.join(words)}"))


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
