from typing import Any

import click

from spamfilter.cli import common
from spamfilter.display import fit, plural, printable
from spamfilter.learning.suspects import Suspect
from spamfilter.store.base import REPAIR, DamageError


@click.command()
@click.option("--suspects", "list_suspects", is_flag=True, help="Also list messages that seem to be labelled wrongly.")
@click.option("--repair", is_flag=True, help="If the ledger is intact, mend the rest by summing it again.")
@common.store_options
def command(list_suspects: bool, repair: bool, **flags: Any) -> None:
    """Prove the store whole: exit 0 if its counts equal the sum of its ledger.

    \b
      spamfilter check
      spamfilter check --suspects
      spamfilter check --repair
    """
    common.clean_up_when_killed()
    engine = common.open_engine(**flags)
    checked = engine.upkeep.check(with_suspects=list_suspects)
    if repair and checked.problems and checked.repairable:
        for user, problems in checked.problems.items():
            engine.upkeep.repair(user)
            click.echo(printable(f"Repaired{_whose(user)}: {'; '.join(problems)}."))
        checked = engine.upkeep.check(with_suspects=list_suspects)
    for user, problems in checked.problems.items():
        remedy = [REPAIR] if checked.repairable else []
        raise DamageError(engine.location + _whose(user), "; ".join(problems), *remedy)
    if checked.messages:
        click.echo(f"Sound: the counts equal the sum of {plural(checked.messages, 'message')} in the ledger.")
    else:
        click.echo(f"Nothing has been learned in {printable(engine.location)}.")
    if list_suspects:
        _list_suspects(checked.suspects)


def _whose(user: str) -> str:
    return f" (user {user})" if user else ""


def _list_suspects(found: list[Suspect]) -> None:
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
