from functools import partial
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError
from spamfilter.settings import Settings, load_settings
from spamfilter.store import IN_MEMORY

_NOT_IN_MEMORY = "the daemon's processes cannot share a store in memory; give a file or a redis:// URL"


@click.command()
@click.option("--spamd", multiple=True, metavar="ADDRESS", help="Answer spamc, Exim and Haraka here.")
@click.option("--milter", multiple=True, metavar="ADDRESS", help="Answer Postfix or Sendmail here.")
@click.option("--metrics", metavar="ADDRESS", help="Give Prometheus its counters here, over HTTP.")
@click.option("--allow-tell", is_flag=True, help="Let spamd clients teach the filter.")
@click.option("--per-user", is_flag=True, help="Keep each user's learning apart, on top of the site's.")
@click.option(
    "--on-failure",
    type=click.Choice(["defer", "pass"], case_sensitive=False),
    help="What becomes of mail while the store is down.  [default: defer]",
)
@click.option("--jobs", "-j", type=click.IntRange(0, 256), default=0, help="Scoring processes.  [default: every core]")
@click.option(
    "--max-connections", type=click.IntRange(1, 100_000), default=1000, show_default=True, help="Refuse any more."
)
@click.option(
    "--idle-timeout",
    type=click.IntRange(1, 86_400),
    metavar="SECONDS",
    help="Hang up on a silent client.  [default: 30 for spamd, 3600 for the milter]",
)
@common.scoring_options
@common.db_option
def command(
    spamd: tuple[str, ...],
    milter: tuple[str, ...],
    metrics: str | None,
    allow_tell: bool,
    per_user: bool,
    jobs: int,
    max_connections: int,
    idle_timeout: int | None,
    **flags: Any,
) -> None:
    """Score mail for a mail server, until SIGTERM. It logs to stderr, and reads its settings again on SIGHUP.

    An ADDRESS is HOST:PORT or the path of a socket; repeat an option for several. Neither protocol has passwords, so
    listen only where clients are trusted.

    \b
      spamfilter serve --spamd 127.0.0.1:783 --allow-tell
      spamfilter serve --milter /run/spamfilter/milter.sock --on-failure pass
    """
    import logging

    from spamfilter.server.milter import MilterSession
    from spamfilter.server.spamd import SpamdSession
    from spamfilter.server.supervisor import Plan, Supervisor
    from spamfilter.server.worker import Limits, Protocol
    from spamfilter.sockets import parse_address

    wanted: list[tuple[Protocol, tuple[str, ...]]] = [(SpamdSession, spamd), (MilterSession, milter)]
    addresses = [(protocol, parse_address(text)) for protocol, texts in wanted for text in texts]
    if not addresses:
        raise click.UsageError("say where to listen, with --spamd ADDRESS or --milter ADDRESS")
    logging.basicConfig(format="spamfilter: %(message)s", level=logging.INFO)
    plan = Plan(addresses, jobs or common.cores(), Limits(max_connections, idle_timeout), per_user, allow_tell)
    plan = plan._replace(metrics=parse_address(metrics) if metrics else None)
    if load_settings(**flags).db == IN_MEMORY:
        raise click.UsageError(_NOT_IN_MEMORY)
    Supervisor(partial(_workable_settings, flags, per_user), plan).run()


def _workable_settings(flags: dict[str, Any], per_user: bool) -> Settings:
    settings = load_settings(**flags)
    if settings.db == IN_MEMORY:
        raise SettingsError(_NOT_IN_MEMORY)
    Engine(settings, "anyone" if per_user else "").close()  # it raises for settings that can never work
    return settings
