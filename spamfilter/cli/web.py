from contextlib import ExitStack, closing
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.errors import SpamfilterError
from spamfilter.settings import load_settings


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="On 127.0.0.1.  [default: 7832, or else any that is free]")
@click.option("--demo", "is_demo", is_flag=True, help="Show the sample mail, in a store that is thrown away.")
@common.db_option
def command(port: int | None, is_demo: bool, **flags: Any) -> None:
    """Show held mail, the reasons, the rules and the lessons in a browser, and put mistakes right there.

    It prints a link that holds a secret. Whoever has it can read the history and change the store.

    \b
      spamfilter web
      spamfilter web --demo
      ssh -L 7832:127.0.0.1:7832 -t mail.example.org spamfilter web --port 7832
    """
    try:
        from spamfilter.web.app import serve
    except ModuleNotFoundError as error:
        raise SpamfilterError("the page needs the web extra: pip install '.[web]' in the project") from error
    from spamfilter.actions.report import users
    from spamfilter.sockets import listening
    from spamfilter.web.context import Site
    from spamfilter.web.demo import demo

    if is_demo and flags["db"]:
        raise click.UsageError("--demo has a store of its own, so it takes no --db")
    common.clean_up_when_killed()
    with ExitStack() as stack:
        if not is_demo:
            with closing(common.open_engine(**flags)) as engine:
                if not users(engine):  # the advice is about what everyone shares
                    common.hint(engine)
        site = Site(stack.enter_context(demo()) if is_demo else load_settings(**flags), is_demo)
        try:
            (listener,) = stack.enter_context(listening(("127.0.0.1", 7832 if port is None else port)))
        except SpamfilterError:
            if port is not None:
                raise
            (listener,) = stack.enter_context(listening(("127.0.0.1", 0)))
        serve(
            site,
            listener,
            lambda link: click.echo(f"Open this link; Ctrl-C stops the page.\n\n  {link}\n"),
            common.warn,
        )
