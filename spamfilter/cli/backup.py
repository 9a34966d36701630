from typing import TYPE_CHECKING, Any

import click

from spamfilter.cli import common
from spamfilter.display import plural, printable

if TYPE_CHECKING:
    from spamfilter.store.backup import Contents


@click.command()
@click.argument("file", type=click.Path(readable=False))
@common.db_option
def command(file: str, **flags: Any) -> None:
    """Save everything learned, for all users, in one portable file. The filter may keep running.

    \b
      spamfilter backup ~/spamfilter.backup
    """
    if file == "-":
        raise click.UsageError("a backup goes to a file, not to standard output")
    common.clean_up_when_killed()
    click.echo(f"Saved {describe(common.open_engine(**flags).upkeep.backup(file))} in {printable(file)}.")


def describe(contents: "Contents") -> str:
    whose = f" of the site and {plural(contents.users, 'user')}" if contents.users else ""
    return plural(contents.messages, "learned message") + whose
