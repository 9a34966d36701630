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
from spamfilter.display import fit, in_own_script, printable
from spamfilter.features.extract import extract
from spamfilter.reasons import KINDS, PLACES, breakdown
from spamfilter.results import Explanation
from spamfilter.settings import load_settings

_WIDTH = 79


@click.command()
@sources_argument
@row_option
@click.option("--id", "name", help="A message in `history`, by its id or its Message-ID.")
@click.option("--top", type=click.IntRange(0), default=15, show_default=True, help="How many words to show.")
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
        if lesson:
            taught = KINDS.get(lesson.label, lesson.label)
            notes.append(f"Taught:   as {taught}, {common.local_time(lesson.time):%Y-%m-%d %H:%M}")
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
    yield f"Verdict:  {KINDS[score.verdict]} (probability of spam {score.probability:.4f}{note})"
    yield from [f"Rule:     {in_own_script(score.rule)}"] if score.rule else []
    yield from notes
    if explanation.words:
        yield ""
        yield "Its strongest words, with how many of the learned messages had each."
        yield f"  {'word':38}{'found in':10}{'points to':10}{'spam':>8}{'real mail':>11}"
    for word in explanation.words:
        found = f"{PLACES[word.field]:10}{KINDS['spam' if word.log_ratio > 0 else 'ham']:10}"
        yield f"  {fit(in_own_script(word.token), 37)} {found}{word.spam:8}{word.ham:11}"
    parts, total, caution = breakdown(explanation.shares)
    yield ""
    yield "How the score adds up. Above zero points to spam, and below to real mail."
    yield from (f"  {share:+7.1f}  {part}" for part, share in parts)
    yield f"  {total:+7.1f}  The score: 0 is an even chance, and +4.6 is 99 to 1"
    yield from textwrap.wrap(caution, _WIDTH)
