"""Options, progress and wording that the commands share."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

import click

from spamfilter.actions.status import advice
from spamfilter.display import printable
from spamfilter.engine import Engine
from spamfilter.models import MODEL_NAMES
from spamfilter.settings import load_settings

Command = TypeVar("Command", bound=Callable[..., Any])

_HOURS = {"h": 1, "": 24, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}
_AGE = r"(\d{1,6}(?:\.\d+)?)\s*(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|m(?:onths?)?|y(?:ears?)?|)"


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Join several options into one decorator."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def format_option(*formats: str) -> Callable[[Command], Command]:
    """Return the option --format, with the first of these as its default."""
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "output_format", type=choice, default=formats[0], show_default=True)


model_choice = click.Choice(MODEL_NAMES, case_sensitive=False)
login_options = together(
    click.option(
        "--password-command", metavar="COMMAND", help="Prints the IMAP password.  [default: $SPAMFILTER_IMAP_PASSWORD]"
    ),
    click.option("--oauth2", is_flag=True, help="The password is an access token, for XOAUTH2."),
    click.option(
        "--ca-file", type=click.Path(exists=True, dir_okay=False), help="Trust these certificates alone, for IMAP."
    ),
)
db_option = click.option("--db", type=click.Path(), help="The store: a file or a redis:// URL.")
ignored_db_option = click.option("--db", hidden=True)  # a wrapper may pass it to every command
user_option = click.option("--user", default="", help="Work on this user's own learning, which adds to everyone's.")
charset_option = click.option(
    "--default-charset", metavar="NAME", help="For mail that declares none.  [default: utf-8]"
)
alpha_option = click.option("--alpha", type=float, help="Dirichlet smoothing.  [default: the model's own]")
cost_options = together(
    click.option("--cost-ratio", type=float, help="How many missed spam one lost ham is worth.  [default: 99]"),
    click.option("--unsure-above", type=float, help="Delivered mail is unsure above this probability.  [default: 0.5]"),
)
store_options = together(db_option, user_option)
scoring_options = together(
    click.option(
        "--model", type=model_choice, metavar="NAME", help="Another model, of those that `eval --help` lists."
    ),
    alpha_option,
    cost_options,
    charset_option,
)


def open_engine(user: str | None = None, **flags: Any) -> Engine:
    """Open an engine with the values of the options above."""
    return Engine(load_settings(**flags), user or "")


def time_ago(_context: click.Context, _option: click.Parameter, age: str | None) -> int | None:
    """Turn an option's age or date into a time in microseconds."""
    if age is None:
        return None
    try:
        parts = re.fullmatch(_AGE, age.strip().lower())
        hours = parts and float(parts[1]) * _HOURS[parts[2][:1]]
        seconds = datetime.fromisoformat(age.strip()).timestamp() if hours is None else time.time() - hours * 3600
    except ValueError:
        raise click.BadParameter("give an age such as 12h, 90d, 8w, 6m (months) or 2y, or a date: YYYY-MM-DD") from None
    return max(int(seconds * 1e6), 0)


def warn(text: str) -> None:
    click.echo(f"spamfilter: {printable(text)}", err=True)


def hint(engine: Engine) -> None:
    """Say on stderr what the filter lacks, if anything."""
    if lacking := advice(engine):
        warn(lacking)


@contextmanager
def progress(description: str, total: int | None = None, wanted: bool = True) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts messages on a bar, which shows on a terminal once a second has passed."""
    if not wanted or not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(desc=description, total=total, unit=" messages", delay=1, leave=False) as bar:
        yield bar.update


def clean_up_when_killed() -> None:
    """Have a request to stop unwind the command, as Ctrl-C does, so that its temporary files are removed."""
    import signal

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def local_time(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds // 1_000_000).astimezone()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
