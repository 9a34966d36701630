from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.display import fit
from spamfilter.results import Explanation


@click.command()
@click.argument("source", required=False, type=click.Path(allow_dash=True))
@click.option("--top", type=click.IntRange(0), default=15, show_default=True, help="How many tokens to show.")
@common.format_option("text", "json")
@common.scoring_options
@common.store_options
def command(source: str | None, top: int, output_format: str, **flags: Any) -> None:
    """Show why a message gets its verdict.

    \b
      spamfilter explain message.eml
    """
    engine = common.open_engine(**flags)
    explanation = engine.explain(common.one_message(source), top)
    common.hint(engine)
    if output_format == "json":
        click.echo(json_line(explanation), nl=False)
    else:
        click.echo("\n".join(line.rstrip() for line in _lines(explanation)))


def _lines(explanation: Explanation) -> Iterator[str]:
    """Put the fields beside the tokens, so that both fit one screen."""
    score = explanation.score
    yield f"From:     {fit(score.sender, 70)}"
    yield f"Subject:  {fit(score.subject, 70)}"
    note = "; truncated at a limit" if score.truncated else ""
    yield f"Verdict:  {score.verdict} (probability {score.probability:.4f}{note})"
    yield ""
    shares = sorted(explanation.shares.items(), key=lambda share: -abs(share[1]))
    left = [
        f"{name:10}{share:+9.2f}"
        for name, share in [*shares, ("log-odds", score.log_odds)]
        if share or name == "log-odds"
    ]
    right = [
        f"{clue.field:8}{fit(clue.token, 27)}{clue.ham:7}{clue.spam:7}{clue.log_ratio:+7.1f}"
        for clue in explanation.clues
    ]
    yield f"{'field':10}{'share':>9}    {'field':8}{'token':27}{'ham':>7}{'spam':>7}{'ratio':>7}"
    for share, clue in zip_longest(left, right, fillvalue=""):
        yield f"{share:23}{clue}"
