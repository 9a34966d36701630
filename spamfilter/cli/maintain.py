"""`check`, `prune`, `backup` and `restore`."""

from typing import Any

import click

from spamfilter.actions import maintain
from spamfilter.cli import common
from spamfilter.display import fit, plural, printable
from spamfilter.store import backup as backups
from spamfilter.store.base import REPAIR, DamageError


@click.command()
@click.option("--suspects", "list_suspects", is_flag=True, help="Also list messages that seem to be labelled wrongly.")
@click.option("--repair", is_flag=True, help="If the ledger is intact, mend the rest by summing it again.")
@common.store_options
def check(list_suspects: bool, repair: bool, **flags: Any) -> None:
    """Look for damage in the store, and exit with 0 if there is none.

    \b
      spamfilter check
      spamfilter check --suspects
      spamfilter check --repair
    """
    common.clean_up_when_killed()
    engine = common.open_engine(**flags)
    checked = maintain.check(engine, with_suspects=list_suspects)
    if repair and checked.problems and checked.repairable:
        for user, problems in checked.problems.items():
            maintain.repair(engine, user)
            click.echo(printable(f"Repaired{_whose(user)}: {'; '.join(problems)}."))
        checked = maintain.check(engine, with_suspects=list_suspects)
    for user, problems in checked.problems.items():
        remedy = [REPAIR] if checked.repairable else []
        raise DamageError(engine.location + _whose(user), "; ".join(problems), *remedy)
    if checked.messages:
        click.echo(f"Sound: the counts equal the sum of {plural(checked.messages, 'message')} in the ledger.")
    else:
        click.echo(f"Nothing has been learned in {printable(engine.location)}.")
    if list_suspects:
        _list_suspects(checked.suspects)


@click.command()
@click.option("--keep", "most", type=click.IntRange(1), metavar="N", help="Keep N of each class.")
@click.option("--older-than", callback=common.time_ago, metavar="AGE", help="Learned longer ago than 90d, 6m or 2y.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@click.option("--force", is_flag=True, help="Go on even if no ham or no spam would be left.")
@common.store_options
def prune(most: int | None, older_than: int | None, dry_run: bool, force: bool, **flags: Any) -> None:
    """Retire old messages and shrink the store. This cannot be undone.

    \b
      spamfilter prune --keep 5000
      spamfilter prune --older-than 2y
    """
    if most is None and older_than is None:
        raise click.UsageError("give --keep or --older-than")
    engine = common.open_engine(**flags)
    size, going = engine.site.size(), maintain.prune(engine, most, older_than, dry_run, force)
    counts = ", ".join(f"{number:,} {label}" for label, number in going.items() if number) or "nothing"
    shrunk = f" The store went from {size / 1e6:.1f} to {(engine.site.size() or 0) / 1e6:.1f} MB." if size else ""
    click.echo(f"Would retire {counts}." if dry_run else f"Retired {counts}.{shrunk}")


@click.command()
@click.argument("file", type=click.Path(readable=False))
@common.db_option
def backup(file: str, **flags: Any) -> None:
    """Save everything learned, for all users, in one portable file. The filter may keep running.

    \b
      spamfilter backup ~/spamfilter.backup
    """
    if file == "-":
        raise click.UsageError("a backup goes to a file, not to standard output")
    common.clean_up_when_killed()
    click.echo(f"Saved {_contents(backups.backup(common.open_engine(**flags).site, file))} in {printable(file)}.")


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("--force", is_flag=True, help="Replace a store that is not empty, with all its users.")
@common.db_option
def restore(file: str, force: bool, **flags: Any) -> None:
    """Put a backup into the store, all or nothing. This also moves a model between a file and Redis.

    \b
      spamfilter restore ~/spamfilter.backup --force
      spamfilter restore ~/spamfilter.backup --db redis://localhost
    """
    common.clean_up_when_killed()
    engine = common.open_engine(**flags)
    click.echo(f"Restored {_contents(backups.restore(engine.site, file, force))} to {printable(engine.location)}.")


def _contents(contents: backups.Contents) -> str:
    whose = f" of the site and {plural(contents.users, 'user')}" if contents.users else ""
    return plural(contents.messages, "learned message") + whose


def _whose(user: str) -> str:
    return f" (user {user})" if user else ""


def _list_suspects(found: list[maintain.Suspect]) -> None:
    doubted = sum(suspect.doubted for suspect in found)
    click.echo(f"The rest of the model contradicts the label of {plural(len(found), 'message')}.")
    if not found:
        return
    click.echo(f"It doubts {doubted:,} of them. To settle one, teach it by itself, with whichever label is right.")
    click.echo(f"label  log-odds  {'learned':10}  {'basis':10}  doubted  {'from':26}  subject")
    for entry, log_odds, is_doubted in found:
        facts = f"{common.local_time(entry.time).date()}  {entry.basis:10}  {'yes' if is_doubted else 'no':7}"
        line = f"{entry.label:5}  {log_odds:+8.2f}  {facts}  {fit(entry.sender, 26)}  {fit(entry.subject, 60)}"
        click.echo(line.rstrip())
