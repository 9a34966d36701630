import signal
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import click

from spamfilter.cli import common
from spamfilter.display import fit, plural, printable
from spamfilter.errors import SourceError

if TYPE_CHECKING:
    from spamfilter.folders.account import Account
    from spamfilter.folders.sync import Event, Job, Report

_NO_JUNK = "found no Junk folder; make one in your mail program, or name it with --junk"
_warn_once = lru_cache(maxsize=1000)(common.warn)  # a watch meets the same bad file on every pass


def _folder_option(name: str, text: str) -> Callable[[common.Command], common.Command]:
    return click.option(name, multiple=True, metavar="FOLDER", help=text)


@click.command()
@click.argument("location", metavar="MAILDIR|imaps://USER@HOST", type=click.Path(readable=False))
@click.option("--move", is_flag=True, help="Also file new spam from the inbox into Junk.")
@click.option("--watch", is_flag=True, help="Keep going until stopped.")
@click.option("--dry-run", "-n", is_flag=True, help="Show what would be done, and change nothing.")
@click.option("--afresh", is_flag=True, help="Learn what is there, as a first run does.")
@click.option("--grace-days", type=float, help="How long read mail must stay before it is ham.  [default: 3]")
@click.option(
    "--interval", type=click.IntRange(1, 86_400), default=60, metavar="SECONDS", help="Between looks, with --watch."
)
@_folder_option("--inbox", "The inbox, in place of the one found.")
@_folder_option("--junk", "The Junk folder, in place of those found.")
@_folder_option("--archive", "A further folder of real mail.")
@_folder_option("--sent", "A further folder of mail that you sent.")
@_folder_option("--ignore", "A folder to leave alone, as Trash is.")
@click.option(
    "--password-command", metavar="COMMAND", help="Prints the password.  [default: $SPAMFILTER_IMAP_PASSWORD]"
)
@click.option("--oauth2", is_flag=True, help="The password is an access token, for XOAUTH2.")
@click.option("--ca-file", type=click.Path(exists=True, dir_okay=False), help="Trust these certificates alone.")
@common.scoring_options
@common.store_options
def command(location: str, move: bool, watch: bool, dry_run: bool, afresh: bool, interval: int, **flags: Any) -> None:
    """Learn from the folders that mail is in: drag it into Junk, or out.

    \b
      spamfilter sync ~/Maildir --dry-run
      spamfilter sync imaps://me@example.org@imap.example.org \\
          --password-command 'pass show mail' --move --watch

    The first run learns read mail in Inbox and Archive as ham, and Junk as spam. Each FOLDER option may be repeated.
    """
    from spamfilter.folders import watch as watching
    from spamfilter.folders.roles import Role
    from spamfilter.folders.sync import Job, sync

    if watch and dry_run:
        raise click.UsageError("--dry-run shows one pass, so it does not go with --watch")
    named = {Role.IGNORED: "ignore", Role.JUNK: "junk", Role.INBOX: "inbox", Role.ARCHIVE: "archive"}
    choices = {role: flags.pop(option) for role, option in named.items()} | {Role.ASIDE: flags.pop("sent")}
    login = {name: flags.pop(name) for name in ("password_command", "oauth2", "ca_file")}
    engine = common.open_engine(**flags)
    with closing(_open_account(location, login)) as account:
        job = Job(engine, account, choices, move, dry_run, afresh, partial(_show, dry_run=dry_run), warn=_warn_once)
        if watch:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            for turn, report in enumerate(watching.watch(job, interval, common.warn)):
                if report.done or not turn:
                    _sum_up(report, job)
                if not report.found.first(Role.JUNK):
                    _warn_once(_NO_JUNK)
        with common.progress("reading") as advance:
            report = sync(job._replace(advance=advance), time.time)
    _sum_up(report, job)
    if not report.found.first(Role.JUNK):
        if move:
            raise SourceError(f"filed nothing: {_NO_JUNK}")
        common.warn(_NO_JUNK)


def _open_account(location: str, login: dict[str, Any]) -> "Account":
    if "://" not in location:
        from spamfilter.folders.maildir import Maildir

        if any(login.values()):
            raise click.UsageError("--password-command, --oauth2 and --ca-file are for an imaps:// account")
        return Maildir(location, _warn_once)
    from spamfilter.folders.login import parse_url

    parsed = parse_url(location)._replace(**login)
    try:
        from spamfilter.folders.imap import Imap
    except ModuleNotFoundError as error:
        raise SourceError("IMAP needs the imap extra: pip install '.[imap]' in the project") from error
    return Imap(parsed, _warn_once)


def _show(event: "Event", dry_run: bool) -> None:
    """List moves, the user's and ours. What folders merely imply is too much to list unless asked."""
    if dry_run or not event.inferred:
        line = f"{event.action:4}  {fit(event.folder, 12)}  {fit(event.sender, 24)}  {fit(event.subject, 34)}"
        click.echo(line.rstrip())


def _sum_up(report: "Report", job: "Job") -> None:
    if report.first or job.dry_run:
        roles = report.found.roles | {listing.folder: "sent" for listing in report.found.sent}
        for role in dict.fromkeys(roles.values()):
            titles = [folder.title for folder, its_role in roles.items() if its_role == role]
            click.echo(printable(f"{role.capitalize()}: {', '.join(titles)}"))
    learned, filed = ("would learn", "would file") if job.dry_run else ("learned", "filed")
    parts = [f"{learned} {report.done['ham']:,} ham and {report.done['spam']:,} spam"]
    parts += [f"{filed} {report.done['file']:,} into Junk"] * job.move
    parts += [f"{report.waiting:,} in the grace period"] * bool(report.waiting)
    click.echo(f"{plural(report.fetched, 'message')} new or moved: {', '.join(parts)}.")
    if report.sent:
        click.echo(f"Noted whom you wrote to in {plural(report.sent, 'sent message')}; their mail is never junked.")
    if not job.dry_run:
        common.hint(job.engine)
