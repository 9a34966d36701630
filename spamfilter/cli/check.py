from typing import Any

import click

from spamfilter.cli import common
from spamfilter.display import fit, plural, printable
from spamfilter.learning.suspects import suspects
from spamfilter.store.audit import audit
from spamfilter.store.base import DamageError
from spamfilter.store.ledger import Ledger


@click.command()
@click.option("--suspects", "list_suspects", is_flag=True, help="Also list messages that seem to be labelled wrongly.")
@common.store_options
def command(list_suspects: bool, **flags: Any) -> None:
    """Prove the store whole: exit 0 if its counts equal the sum of its ledger.

    \b
      spamfilter check
      spamfilter check --suspects
    """
    store = common.open_engine(**flags).ledger.store
    with store.snapshot() as still:
        ledgers = [Ledger(still.for_user(user)) for user in still.users()]
        for ledger in ledgers:
            if problems := audit(ledger):
                whose = f" (user {ledger.store.user})" if ledger.store.user else ""
                raise DamageError(store.location + whose, "; ".join(problems))
        learned = sum(sum(ledger.state().totals[:3]) for ledger in ledgers)
        if learned:
            click.echo(f"Sound: the counts equal the sum of {plural(learned, 'message')} in the ledger.")
        else:
            click.echo(f"Nothing has been learned in {printable(store.location)}.")
        if list_suspects:
            _list_suspects(Ledger(still))


def _list_suspects(ledger: Ledger) -> None:
    found = suspects(ledger)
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
