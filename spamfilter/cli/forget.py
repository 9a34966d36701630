from typing import Any

import click

from spamfilter.cli import common
from spamfilter.cli.history import find, id_option
from spamfilter.display import plural


@click.command()
@common.sources_argument
@click.option("--unlabelled", is_flag=True, help="Forget all unlabelled mail instead, and no other.")
@id_option
@common.store_options
def command(sources: tuple[str, ...], unlabelled: bool, ids: tuple[str, ...], **flags: Any) -> None:
    """Remove messages, as if they had never been learned.

    \b
      spamfilter forget wrong.eml
      spamfilter forget --unlabelled
    """
    if unlabelled + bool(sources) + bool(ids) > 1:
        raise click.UsageError("--unlabelled takes no SOURCE, and --id takes neither")
    engine = common.open_engine(**flags)
    with engine.learning(" ".join(["forget", *(["--unlabelled"] if unlabelled else sources or ids)])) as learning:
        if unlabelled:
            for name in engine.upkeep.unlabelled():
                learning.forget(name)
        elif ids:
            for row in [find(engine, name) for name in ids]:
                learning.forget(engine.history.digest(row, engine.ledger))
        else:
            with common.reading(sources, "forgetting", with_deleted=True) as reader:
                for mail in reader.messages(sources):
                    learning.forget(engine.learned_as(mail.raw))
    outcome = learning.outcome
    click.echo(f"Forgot {plural(outcome.forgotten, 'message')}; {outcome.unknown} had not been learned.")
