"""Options, progress and wording that the commands share."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

from spamfilter.display import printable
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError
from spamfilter.mail.files import STDIN
from spamfilter.mail.sources import Reader, read_single
from spamfilter.mail.texts import TABLE_KINDS, Texts
from spamfilter.models import MODEL_NAMES
from spamfilter.settings import load_settings

if TYPE_CHECKING:
    from spamfilter.mail.index import Listed

Command = TypeVar("Command", bound=Callable[..., Any])

_OF_SOURCES: dict[str, Any] = {}  # the options that say how to read a SOURCE, which another thread may do
_LARGE_BLOCK = 8 << 20
_HOURS = {"h": 1, "": 24, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}
_AGE = r"(\d{1,6}(?:\.\d+)?)\s*(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|m(?:onths?)?|y(?:ears?)?|)"


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def format_option(*formats: str) -> Callable[[Command], Command]:
    """The first is the default."""
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "output_format", type=choice, default=formats[0], show_default=True)


def login_options(**more: Any) -> Callable[[Command], Command]:
    command_help = "Prints the IMAP password.  [default: $SPAMFILTER_IMAP_PASSWORD]"
    certificates = click.Path(exists=True, dir_okay=False)
    return together(
        click.option("--password-command", metavar="COMMAND", help=command_help, **more),
        click.option("--oauth2", is_flag=True, help="The password is an access token, for XOAUTH2.", **more),
        click.option("--ca-file", type=certificates, help="Trust these certificates alone, for IMAP.", **more),
    )


def _keep(_: click.Context, option: click.Parameter, value: object) -> None:
    if option.name == "encoding" and value:
        try:
            b"a".decode(str(value), "replace")
        except (LookupError, ValueError):
            raise click.BadParameter(f"{value!r} is no encoding; try utf-8, gb18030, windows-1252 or utf-16") from None
    _OF_SOURCES[str(option.name)] = value


def _source_option(*names: str, **more: Any) -> Callable[[Command], Command]:
    return click.option(*names, expose_value=False, callback=_keep, **more)


def texts() -> Texts:
    """Return how the command was told to read tables and plain texts."""
    given = click.get_current_context(silent=True)
    own = [option.name for option in given.command.params] if given else _OF_SOURCES
    return Texts(**{name: _OF_SOURCES[name] for name in Texts._fields if name in own and name in _OF_SOURCES})


def _read_remote(url: str) -> Iterator[list[bytes]]:
    from spamfilter.accounts.saved import read_folder

    return read_folder(url, warn, **{name: _OF_SOURCES.get(name) for name in ("password_command", "oauth2", "ca_file")})


model_choice = click.Choice(MODEL_NAMES, case_sensitive=False)
source_options = together(
    _source_option("--text", is_flag=True, help="Read each file as one plain text, not as mail."),
    _source_option("--table", type=click.Choice(TABLE_KINDS, False), help="Read it as a table, whatever its name."),
    _source_option("--text-column", multiple=True, metavar="NAME", help="Repeat to join several.  [default: text]"),
    _source_option("--label-column", metavar="NAME", help="[default: label]"),
    _source_option("--encoding", metavar="NAME", help="Of a table or a plain text.  [default: utf-8]"),
    login_options(expose_value=False, callback=_keep),
)
id_column_option = _source_option("--id-column", metavar="NAME", help="Print this column of a table as `id`.")
sources_argument = together(
    click.argument("sources", nargs=-1, type=click.Path(allow_dash=True), metavar="[SOURCE]..."), source_options
)
db_option = click.option("--db", type=click.Path(), help="The store: a file or a redis:// URL.")
ignored_db_option = click.option("--db", hidden=True)  # a wrapper may pass it to every command
user_option = click.option("--user", default="", help="Use this user's own learning, on top of the site's.")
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
    click.option("--model", type=model_choice, metavar="NAME", help=f"One of: {', '.join(MODEL_NAMES)}."),
    alpha_option,
    cost_options,
    charset_option,
)


def open_engine(user: str | None = None, **flags: Any) -> Engine:
    """Take the values of the options above."""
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
    if lacking := engine.advice():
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


@contextmanager
def reading(sources: Sequence[str], description: str, bar: bool = True, **options: Any) -> Iterator[Reader]:
    """Yield a reader with those options, which warns on stderr and shows its progress."""
    if not sources and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("name a SOURCE, or pipe mail in")
    # glibc gives large blocks back to the system, and faults them in again for the next message, until it has freed
    # a larger one. This costs nothing, and spares two in three page faults on mail with attachments.
    bytes(_LARGE_BLOCK)
    with progress(description, wanted=bar) as advance:
        yield Reader(warn, advance, remote=_read_remote, texts=texts(), **options)


def read_corpus(index: str) -> "tuple[list[Listed], Callable[[str], bytes | str]]":
    """Return what an index lists, and the function that reads one of its files."""
    from spamfilter.mail.index import read_index

    (options := texts()).refuse_unused(index)
    return read_index(index), options.whole if options.text else read_single


def one_message(source: str | None) -> bytes | str:
    sources = [source] if source else []
    with reading(sources, "", bar=False) as reader:
        messages = reader.messages(sources)
        if not (first := next(messages, None)):
            raise SpamfilterError(f"no message in {source if source not in (None, STDIN) else 'standard input'}")
        if next(messages, None):
            warn("there is more than one message; this is the first")
        return first.raw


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
