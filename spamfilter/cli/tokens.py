import sys
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.display import printable
from spamfilter.features.extract import extract
from spamfilter.settings import load_settings


@click.command()
@common.sources_argument
@common.format_option("text", "jsonl")
@common.charset_option
@common.ignored_db_option
def command(sources: tuple[str, ...], output_format: str, **flags: Any) -> None:
    """Print each message's tokens by field, each as often as it is counted. Needs no store.

    \b
      spamfilter tokens message.eml
      spamfilter tokens inbox.mbox --format jsonl
    """
    charset = load_settings(**flags).default_charset
    with common.reading(sources, "reading", bar=not sys.stdout.isatty()) as reader:
        for mail in reader.messages(sources):
            features = extract(mail.raw, charset, spelled=True)
            fields = features.tokens()
            if output_format == "jsonl":
                row = {"source": mail.source, "index": mail.index, "truncated": features.truncated, "tokens": fields}
                click.echo(json_line(row), nl=False)
                continue
            click.echo(printable(f"# {mail.index} in {mail.source}{' (truncated)' * features.truncated}"))
            for field, tokens in fields.items():
                if tokens:
                    click.echo(printable(f"{field}: {' | '.join(tokens)}"))
