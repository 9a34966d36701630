import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import lru_cache, partial
from typing import Any, Literal

import click

from spamfilter.accounts.job import Job
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings, saved_accounts, saved_name, settings_for
from spamfilter.accounts.survey import NO_JUNK
from spamfilter.accounts.sync import sync
from spamfilter.accounts.trouble import Alarm
from spamfilter.accounts.watch import watch, watch_all
from spamfilter.actions.sweep import give_up_root, sweep
from spamfilter.cli import common
from spamfilter.cli.inputs import jobs_option
from spamfilter.cli.sync_report import counted, show_event, sum_up
from spamfilter.display import plural, printable
from spamfilter.errors import SourceError, SpamfilterError, describe
from spamfilter.store import is_url

_warn_once = lru_cache(maxsize=1000)(common.warn)  # a watch meets the same bad file on every pass

Jobs = Callable[[AccountSettings, str], AbstractContextManager[tuple[Job, Alarm]]]


def _folder_option(name: str, text: str) -> Callable[[common.Command], common.Command]:
    return click.option(name, multiple=True, metavar="FOLDER", help=text)


account_options = common.together(
    _folder_option("--inbox", "The inbox, in place of the one found."),
    _folder_option("--junk", "The Junk folder, in place of those found."),
    _folder_option("--archive", "A further folder of real mail."),
    _folder_option("--sent", "A further folder of mail that you sent."),
    _folder_option("--ignore", "A folder to leave alone, as Trash is."),
    click.option("--unsure", metavar="FOLDER", help="File unsure mail there too. For notmuch it is a tag."),
    common.login_options,
)


@click.command()
@click.argument("location", required=False, metavar="[ACCOUNT]", type=click.Path(readable=False))
@click.option("--move/--no-move", default=None, help="Also file new spam from the inbox into Junk.")
@click.option("--watch", "watching", is_flag=True, help="Keep going until stopped.")
@click.option("--dry-run", "-n", is_flag=True, help="Show what would be done, and change nothing.")
@click.option("--afresh", is_flag=True, help="Learn what is there, as a first run does.")
@click.option(
    "--held", type=click.Choice(["accept", "drop"]), help="Learn a large move that looked accidental, or not."
)
@click.option("--grace-days", type=float, help="How long read mail must stay before it is ham.  [default: 3]")
@click.option(
    "--interval", type=click.IntRange(1, 86_400), default=60, metavar="SECONDS", help="Between looks, with --watch."
)
@jobs_option
@account_options
@common.scoring_options
@common.store_options
def command(
    location: str | None,
    move: bool | None,
    watching: bool,
    dry_run: bool,
    afresh: bool,
    held: Literal["accept", "drop"] | None,
    interval: int,
    jobs: int,
    **flags: Any,
) -> None:
    """Learn from the folders that mail is in: drag it into Junk, or out.

    An ACCOUNT is a Maildir, imaps://USER@HOST, notmuch:, dovecot: (all users of this server), dovecot:USER, or the
    name of one that `setup` saved. With none, it does every saved account.

    \b
      spamfilter sync
      spamfilter sync ~/Maildir --dry-run
      spamfilter sync imaps://me@example.org@imap.example.org \\
          --password-command 'pass show mail' --move --watch

    The first run learns read mail in Inbox and Archive as ham, and Junk as spam.
    Each FOLDER option but --unsure may be repeated.
    """
    if watching and dry_run:
        raise click.UsageError("--dry-run shows one pass, so it does not go with --watch")
    if watching and held:
        raise click.UsageError("--held answers once, so it does not go with --watch")
    given = {name: flags.pop(name) for name in AccountSettings._fields if name in flags}
    if watching and not location:  # each account gets a thread, and a fork beside threads is unsafe
        jobs = 1

    @contextmanager
    def job_for(settings: AccountSettings, name: str) -> Iterator[tuple[Job, Alarm]]:
        # A saved account's alarm is for its own choices, and not for others that are tried at the keyboard.
        saved = saved_accounts().get(saved_name(settings.location) or "")
        files = settings.move if move is None else move
        is_usual = not saved or (not any(given.values()) and files >= saved.move)
        with (
            closing(common.open_engine(settings.user, **flags)) as engine,
            Alarm(engine.location, settings, name, is_on=is_usual and not dry_run) as alarm,
            closing(settings.open(_warn_once)) as account,
        ):
            if settings.is_dovecot:
                give_up_root(engine)
            tell = partial(show_event, dry_run=dry_run)
            job = Job(engine, account, settings.choices, files, dry_run, afresh, tell, warn=_warn_once, answer=held)
            store = [f"--db={engine.location}"] if flags["db"] and not is_url(flags["db"]) else []
            yield job._replace(arguments=(*([name] if name else settings.arguments), *store), jobs=jobs), alarm

    def once(settings: AccountSettings, name: str, heading: str = "") -> None:
        if not settings.is_dovecot:
            with job_for(settings, name) as (job, alarm):
                _once(job, alarm, heading)
            return
        engine = common.open_engine(**flags)
        if not sweep(engine, settings, partial(_one_mailbox, job_for), common.warn, is_real=not dry_run):
            raise SourceError("not every mailbox was synced")

    if watching:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    saved = saved_accounts()
    if not location and not saved:
        raise click.UsageError("name an ACCOUNT, or save one with `spamfilter setup`")
    if not location and any(given.values()):
        raise click.UsageError("options for folders, logins and --user need an ACCOUNT")
    accounts = [settings_for(location).updated(**given)] if location else list(saved.values())
    if watching and any(each.is_dovecot for each in accounts):
        raise click.UsageError("Dovecot's mailboxes are synced by a timer, and not by --watch")
    if not location:
        _watch_all(saved, job_for, interval) if watching else _all_once(saved, once)
        return
    name = location if accounts[0] == saved.get(location) else ""
    if watching:
        with job_for(accounts[0], name) as (job, alarm):
            _watch(job, alarm, interval)
    else:
        once(accounts[0], name)


def _one_mailbox(job_for: Jobs, settings: AccountSettings) -> None:
    """Sync one of Dovecot's users. A timer does so every few minutes, so it speaks only of what it has done."""
    with job_for(settings, "") as (job, alarm):
        report = sync(job._replace(refits=bool(settings.user)), time.time)
        if report.done or report.renamed or job.dry_run or job.answer:
            click.echo(printable(f"{settings.login}: {counted(report, job)}"))
        alarm.note_held(report.held, job.account)
        if problem := report.problem:
            raise SourceError(f"{settings.location}: {problem}")
        alarm.clear()


def _once(job: Job, alarm: Alarm, heading: str = "") -> None:
    with common.progress("reading") as advance:
        report = sync(job._replace(advance=advance), time.time)
    sum_up(report, job, heading)
    alarm.note_held(report.held, job.account)
    if problem := report.problem:
        raise SourceError(problem)
    alarm.clear()
    if not report.found.first(Role.JUNK):
        common.warn(NO_JUNK)


def _watch(job: Job, alarm: Alarm, interval: int, heading: str = "") -> None:
    held = None
    for turn, report in enumerate(watch(job, interval, common.warn, alarm.failed)):
        if report.done or report.renamed or report.held != held or not turn:
            sum_up(report, job, heading)
        alarm.note_held(held := report.held, job.account)
        if problem := report.problem:
            alarm.failed(SourceError(problem))
        else:
            alarm.clear()
        if warning := problem or NO_JUNK * (not report.found.first(Role.JUNK)):
            _warn_once(heading + warning)


def _all_once(accounts: dict[str, AccountSettings], once: Callable[[AccountSettings, str, str], None]) -> None:
    failed = []
    for name, settings in accounts.items():
        try:
            once(settings, name, f"{name}: ")
        except (SpamfilterError, OSError) as error:
            common.warn(f"{name}: {describe(error)}")
            failed.append(name)
    if failed:
        raise SpamfilterError(f"{len(failed)} of {plural(len(accounts), 'account')} failed: {', '.join(failed)}")


def _watch_all(accounts: dict[str, AccountSettings], job_for: Jobs, interval: int) -> None:
    def watch_one(name: str) -> None:
        with job_for(accounts[name], name) as (job, alarm):
            _watch(job, alarm, interval, f"{name}: ")

    for number, code in ((signal.SIGTERM, 0), (signal.SIGINT, 130)):
        # An orderly exit could crash under a thread that is inside numpy.
        signal.signal(number, lambda *_, code=code: os._exit(code))
    watch_all(accounts, watch_one, common.warn)
