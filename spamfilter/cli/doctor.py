import sys
from contextlib import closing
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.display import printable
from spamfilter.errors import SpamfilterError
from spamfilter.setup.doctor import LEVELS, Finding, examine


@click.command()
@click.option(
    "--quiet-days",
    type=click.FloatRange(0, 10_000),
    default=3,
    show_default=True,
    help="Warn if no mail has been filtered for so long.",
)
@common.format_option("text", "jsonl")
@common.db_option
def command(quiet_days: float, output_format: str, **flags: Any) -> None:
    """Check that mail is being filtered and that lessons arrive, and say what to do if not.

    It exits with 0 if all is well, 1 after a warning and 2 after a problem, as monitors expect.

    \b
      spamfilter doctor
    """
    try:
        with closing(common.open_engine(**flags)) as engine:
            findings = list(examine(engine, quiet_days))
    except SpamfilterError as error:
        findings = [Finding("settings", "problem", str(error), "no command works until that is mended")]
    worst = max(LEVELS.index(finding.level) for finding in findings)
    if output_format == "jsonl":
        click.echo("".join(json_line(finding._asdict()) for finding in findings), nl=False)
        sys.exit(worst)
    troubled = dict.fromkeys(finding.topic for finding in findings if finding.level != "ok")
    click.echo(printable(f"Needs attention: {', '.join(troubled)}." if worst else "All is well."))
    for topic, level, text, remedy in findings:
        click.echo(printable(f"{level:8} {topic}: {text}."))
        if remedy:
            click.echo(printable(f"{'':8} {remedy[0].upper()}{remedy[1:]}."))
    sys.exit(worst)
