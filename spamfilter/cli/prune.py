from typing import Any

import click

from spamfilter.cli import common
from spamfilter.counts import HAM, LABELS, SPAM
from spamfilter.errors import SpamfilterError


@click.command()
@click.option("--keep", "most", type=click.IntRange(1), metavar="N", help="Keep N of each class.")
@click.option("--older-than", callback=common.time_ago, metavar="AGE", help="Learned longer ago than 90d, 6m or 2y.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@click.option("--force", is_flag=True, help="Go on even if no ham or no spam would be left.")
@common.store_options
def command(most: int | None, older_than: int | None, dry_run: bool, force: bool, **flags: Any) -> None:
    """Retire old messages and shrink the store. This cannot be undone.

    \b
      spamfilter prune --keep 5000
      spamfilter prune --older-than 2y
    """
    if most is None and older_than is None:
        raise click.UsageError("give --keep or --older-than")
    engine = common.open_engine(**flags)
    status, upkeep = engine.status(), engine.upkeep
    size, going = upkeep.size(), upkeep.surplus(most, older_than)
    counts = ", ".join(f"{len(going[label]):,} {label}" for label in LABELS if going[label]) or "nothing"
    if dry_run:
        click.echo(f"Would retire {counts}.")
        return
    for label in (HAM, SPAM):
        if not force and 0 < getattr(status, label) <= len(going[label]):
            raise SpamfilterError(f"that would leave no {label}, and every verdict unsure; add --force to do it anyway")
    upkeep.prune([digest for digests in going.values() for digest in digests])
    shrunk = f" The store went from {size / 1e6:.1f} to {(upkeep.size() or 0) / 1e6:.1f} MB." if size else ""
    click.echo(f"Retired {counts}.{shrunk}")
