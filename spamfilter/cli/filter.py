import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import click

from spamfilter import scoring
from spamfilter.cli import common
from spamfilter.errors import SourceError, describe
from spamfilter.mail.headers import Header
from spamfilter.mail.passthrough import Passthrough
from spamfilter.mail.stamp import is_empty, stamp_for


class _KeepsMail(click.Command):
    """A command that passes the message on when a flag is mistyped."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if ctx.resilient_parsing:
                raise
            with suppress(OSError):
                Passthrough().copy()
            _defer(error.format_message())


@click.command(cls=_KeepsMail)
@common.scoring_options
@common.store_options
def command(**flags: Any) -> None:
    """Copy one message from stdin to stdout, with X-Spam-* verdict headers in place of any that it came with.

    On any failure the message comes out unchanged and the exit code is 75, which means "try again later".

    \b
      spamfilter filter < message.eml
    \b
    In ~/.procmailrc:
      :0fw
      | spamfilter filter
    """

    afterwards: list[Callable[[], None]] = []

    def judge(raw: bytes) -> list[Header]:
        if is_empty(raw):
            raise SourceError("no message in standard input")
        engine = common.open_engine(**flags)
        score, records = scoring.score_delivery(engine, raw, "filter")
        afterwards.append(partial(scoring.record, engine, records, common.warn))
        if score.verdict == "unsure" and not engine.known().ready:  # most often, the wrong store
            with suppress(OSError):
                common.hint(engine)
        return stamp_for(score, engine.settings.cost_ratio).headers()

    if os.isatty(0):
        _defer("pipe a message in, as in `spamfilter filter < message.eml`")
    try:
        Passthrough().message(judge)
    except BaseException as error:
        _defer(describe(error))
    for task in afterwards:
        with suppress(OSError):
            task()


def _defer(reason: str) -> NoReturn:
    with suppress(OSError):
        common.warn(reason)
    sys.exit(os.EX_TEMPFAIL)
