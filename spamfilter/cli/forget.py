from typing import Any

import click

from spamfilter.cli import common
from spamfilter.display import plural


@click.command()
@common.sources_argument
@click.option("--unlabelled", is_flag=True, help="Forget all unlabelled mail instead, and no other.")
@common.store_options
def command(sources: tuple[str, ...], unlabelled: bool, **flags: Any) -> None:
    """Remove messages, as if they had never been learned.

    \b
      spamfilter forget wrong.eml
      spamfilter forget --unlabelled
    """
    if unlabelled and sources:
        raise click.UsageError("--unlabelled takes no SOURCE")
    engine = common.open_engine(**flags)
    with engine.learning(" ".join(["forget", *(["--unlabelled"] if unlabelled else sources)])) as learning:
        if unlabelled:
            for name in engine.upkeep.unlabelled():
                learning.forget(name)
        else:
            with common.reading(sources, "forgetting", with_deleted=True) as reader:
                for mail in reader.messages(sources):
                    learning.forget(engine.digest(mail.raw))
    outcome = learning.outcome
    click.echo(f"Forgot {plural(outcome.forgotten, 'message')}; {outcome.unknown} had not been learned.")
