import getpass
import shutil
import sys
from itertools import islice
from typing import Any

import click

from spamfilter.actions.identify import history_of, rows_named, with_lessons
from spamfilter.cli import common
from spamfilter.cli.rows import json_line
from spamfilter.display import fit, printable
from spamfilter.engine import Engine
from spamfilter.errors import SourceError
from spamfilter.history.history import Query
from spamfilter.history.rows import MICROS_PER_DAY, Row, now
from spamfilter.history.stats import Labelled
from spamfilter.store.records import Entry

_SHOWN = 50
_PIPE_WIDTH = 160
_verdict_choice = click.Choice(["ham", "unsure", "spam"], case_sensitive=False)
id_option = click.option("--id", "ids", multiple=True, help="A message in `history`, by its id or its Message-ID.")


@click.command()
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--verdict", "verdicts", multiple=True, type=_verdict_choice, help="Only these. It may be repeated.")
@click.option("--since", callback=common.time_ago, metavar="AGE", help="Only so far back: 12h, 7d, 2w, or a date.")
@click.option("--from", "sender", default="", metavar="TEXT", help="Only senders whose name or address holds this.")
@click.option("--user", help="Only this user's mail.")
@click.option("--limit", "-n", type=click.IntRange(1, 10**9), help=f"The most rows.  [default: {_SHOWN} in a table]")
@click.option("--digest", is_flag=True, help="Write the last day's held and unsure mail as a message.")
@click.option("--to", metavar="ADDRESS", help="Whom the digest is for.  [default: you]")
@click.option("--clear", is_flag=True, help="Erase the whole history. What was learned stays.")
@common.format_option("table", "jsonl")
@common.db_option
def command(limit: int | None, digest: bool, to: str | None, clear: bool, output_format: str, **flags: Any) -> None:
    """List the verdicts on delivered mail, the newest first. Each WORD must be in the sender, subject or Message-ID.

    \b
      spamfilter history --verdict spam --since 1d
      spamfilter history invoice --from example.org
      spamfilter history --digest --to me@example.org | sendmail -t
    """
    engine = common.open_engine(db=flags.pop("db"))
    click.get_current_context().call_on_close(engine.close)
    query = Query(**flags)._replace(since=flags["since"] or 0)
    if clear:
        if digest or flags["since"] is not None or flags["user"] is not None or any(flags.values()):
            raise click.UsageError("--clear erases the whole history, so it takes no other option")
        engine.history.clear()
        click.echo("Erased the history.")
        return
    history = history_of(engine)
    if digest:
        from spamfilter.accounts.trouble import troubles_of
        from spamfilter.history.digest import digest as write_digest

        rows = history.search(query._replace(since=query.since or now() - MICROS_PER_DAY))
        untaught = [row for row, lesson in with_lessons(engine, rows) if not lesson]
        to, troubles = printable(to or query.user or getpass.getuser()), list(map(str, troubles_of(engine, query.user)))
        sys.stdout.buffer.write(write_digest(untaught, to, query.user, troubles))
    elif output_format == "jsonl":
        for row, lesson in with_lessons(engine, islice(history.search(query), limit)):
            sys.stdout.write(json_line(_fields(row, lesson)))
    else:
        rows = history.search(query)
        _print_table(list(with_lessons(engine, islice(rows, limit or _SHOWN))), any(flags.values()))
        if not limit and next(rows, None):
            common.warn(f"these are the newest {_SHOWN}; --limit shows more")


def find(engine: Engine, name: str) -> Row:
    """Return the one row that an `--id` means. If there are several, list them."""
    rows = rows_named(engine, name)
    if not rows:
        raise SourceError(f"no message in the history has the id {name[:100]!r}; `spamfilter history` lists them")
    if len(rows) > 1:
        _print_table(list(with_lessons(engine, rows[:_SHOWN])), err=True)
        raise SourceError(f"{len(rows):,} messages have that Message-ID; give one of the ids above")
    return rows[0]


def _fields(row: Row, lesson: Entry | None) -> dict[str, object]:
    return {
        "time": common.local_time(row.time).isoformat(),
        "user": row.user,
        "from": row.sender,
        **{name: getattr(row, name) for name in ("subject", "message_id", "verdict", "log_odds", "rule")},
        "label": _label(lesson),
        **{name: getattr(row, name) for name in ("id", "route", "truncated")},
    }


def _label(lesson: Entry | None) -> str | None:
    return lesson.label if lesson and lesson.label != "unlabelled" else None


def _print_table(listed: list[Labelled], is_search: bool = False, err: bool = False) -> None:
    if not listed:
        empty = "the history is empty; `filter`, `serve` and `sync --move` record their verdicts in it"
        common.warn("nothing in the history fits" if is_search else empty)
        return
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    has_users = any(row.user for row, _ in listed)

    def line(when: str, name: str, verdict: str, user: str, sender: str, subject: str) -> None:
        users = f"{fit(user, width // 8)} " if has_users else ""
        start = f"{when:11} {name:11} {verdict:11} {users}"
        left = max(width - 37 - (width // 8 + 1) * has_users, 24)
        click.echo(f"{start}{fit(sender, left * 2 // 5)} {fit(subject, left - left * 2 // 5 - 1)}".rstrip(), err=err)

    line("time", "id", "verdict", "user", "from", "subject")
    for row, lesson in listed:
        label = _label(lesson)
        verdict = row.verdict + "*" * bool(row.rule) + (f">{label}" if label not in (None, row.verdict) else "")
        when = f"{common.local_time(row.time):%m-%d %H:%M}"
        line(when, row.id, verdict, row.user, row.address or row.sender, row.subject)
    if any(row.rule for row, _ in listed):
        click.echo("* A rule or a correspondent decided it; `spamfilter explain --id ID` says which.", err=True)
