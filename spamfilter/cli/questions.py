"""How `setup` asks and tells."""

import sys
import textwrap
from typing import Any

import click

from spamfilter.display import printable


class Questions:
    """Asks what no flag has answered. With --yes, each gets its usual answer."""

    def __init__(self, yes: bool) -> None:
        self.is_unattended = yes

    def text(self, question: str, flag: str, default: str | None = None, **options: Any) -> str:
        if self.is_unattended and default is not None:
            return default
        try:
            if not self.is_unattended:
                return str(click.prompt(question, default, **options))
        except click.Abort:
            if sys.stdin.isatty():
                raise
        raise click.UsageError(f"nothing was saved, since there was no answer to {question!r}; give {flag}")

    def confirm(self, question: str, flag: str, given: bool | None = None) -> bool:
        if given is not None:
            return given
        return bool(click.BOOL(self.text(f"{question} [Y/n]", flag, "yes", type=bool, show_default=False)))

    def offer(self, question: str, given: bool | None = None) -> bool:
        """Ask like `confirm`, but take the end of piped answers for no."""
        try:
            return self.confirm(question, "", given)
        except click.UsageError:
            click.echo()
            return False

    def dare(self, question: str) -> bool:
        """Ask a question that only a typed yes, or --yes, answers with yes."""
        try:
            return self.is_unattended or click.confirm(question)
        except click.Abort:
            click.echo()
            return False


def say(*paragraphs: str) -> None:
    """Print paragraphs. An indented one is a command to copy, and stays on one line."""
    for text in map(printable, paragraphs):
        is_command = text.startswith(" ")
        click.echo(text if is_command else textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False))
