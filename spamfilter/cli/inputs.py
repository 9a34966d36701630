"""The options that say how to read a SOURCE, and reading with them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from spamfilter.cli import common
from spamfilter.display import plural
from spamfilter.errors import SourceError, SpamfilterError
from spamfilter.mail.files import STDIN, describe_source
from spamfilter.mail.sources import Mail, Reader, read_single
from spamfilter.mail.texts import TABLE_KINDS, Texts

if TYPE_CHECKING:
    from spamfilter.mail.index import Listed

_LARGE_BLOCK = 8 << 20


class Inputs(NamedTuple):
    """How a command was told to read its sources."""

    texts: Texts
    login: dict[str, Any]  # for a folder on an IMAP server

    @contextmanager
    def reading(self, sources: Sequence[str], description: str, bar: bool = True, **options: Any) -> Iterator[Reader]:
        """Yield a reader with those options, which warns on stderr and shows its progress."""
        if not sources and (sys.stdin is None or sys.stdin.isatty()):
            raise click.UsageError("name a SOURCE, or pipe mail in")
        # glibc gives large blocks back to the system, and faults them in again for the next message, until it has
        # freed a larger one. This costs nothing, and spares two in three page faults on mail with attachments.
        bytes(_LARGE_BLOCK)
        with common.progress(description, wanted=bar) as advance:
            yield Reader(common.warn, advance, remote=self._read_remote, texts=self.texts, **options)

    def corpus(self, index: str) -> "tuple[list[Listed], Callable[[str], bytes | str]]":
        """Return what an index lists, and the function that reads one of its files."""
        from spamfilter.mail.index import read_index

        self.texts.refuse_unused(index)
        return read_index(index), self.texts.whole if self.texts.text else read_single

    def in_rows(self, sources: Sequence[str], rows: Iterable[int]) -> list[Mail]:
        """Return the messages that `score` numbers so. Raise unless all of them are there."""
        wanted, found, last = set(rows), [], 0
        with self.reading(sources, "reading") as reader:
            for mail in reader.messages(sources):
                found += [mail] * ((last := mail.index) in wanted)
        if last < max(wanted):
            raise SourceError(f"there is no row {max(wanted)}: {_named(sources)} has {plural(last, 'message')}")
        return found

    def one_message(self, sources: Sequence[str]) -> bytes | str:
        with self.reading(sources, "", bar=False) as reader:
            messages = reader.messages(sources)
            if not (first := next(messages, None)):
                raise SpamfilterError(f"no message in {_named(sources)}")
            if next(messages, None):
                common.warn("there is more than one message; this is the first, and --row picks another")
            return first.raw

    def _read_remote(self, url: str) -> Iterator[list[bytes]]:
        from spamfilter.accounts.saved import read_folder

        return read_folder(url, common.warn, **self.login)


def _named(sources: Sequence[str]) -> str:
    return ", ".join(map(describe_source, sources or [STDIN]))


def _as_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options as one argument, `inputs`."""

    @wraps(command)
    def call(**flags: Any) -> None:
        texts = Texts(**{name: flags.pop(name) for name in Texts._fields if name in flags}, warn=common.warn)
        login = {name: flags.pop(name) for name in ("password_command", "oauth2", "ca_file")}
        command(inputs=Inputs(texts, login), **flags)

    return call


def _encoding(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    try:
        b"a".decode(name or "utf-8", "replace")
    except (LookupError, ValueError):
        raise click.BadParameter(f"{name!r} is no encoding; try utf-8, gb18030, windows-1252 or utf-16") from None
    return name


row_option = click.option(
    "--row", "rows", multiple=True, type=click.IntRange(1), metavar="N", help="Only the message that `score` numbers N."
)
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(0, 256),
    default=0,
    callback=lambda _context, _option, jobs: jobs or common.cores(),
    help="Processes for large input.  [default: every core]",
)
source_options = common.together(
    click.option("--text", is_flag=True, help="Read each file as one plain text, not as mail."),
    click.option("--table", type=click.Choice(TABLE_KINDS, False), help="Read it as a table, whatever its name."),
    click.option("--text-column", multiple=True, metavar="NAME", help="Repeat to join several.  [default: text]"),
    click.option("--label-column", metavar="NAME", help="[default: label]"),
    click.option(
        "--encoding", metavar="NAME", callback=_encoding, help="Of a table or a plain text.  [default: utf-8]"
    ),
    common.login_options,
    _as_inputs,
)
sources_argument = common.together(
    click.argument("sources", nargs=-1, type=click.Path(allow_dash=True), metavar="[SOURCE]..."), source_options
)
