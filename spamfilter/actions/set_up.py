"""Save an account and learn from it, or remove one. The questions are the front end's."""

import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from glob import escape, glob
from typing import TYPE_CHECKING

from spamfilter.accounts import login
from spamfilter.accounts.account import Account
from spamfilter.accounts.job import Job, Report
from spamfilter.accounts.outlook import sign_in_file
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings, saved_accounts, saved_name
from spamfilter.accounts.state import SyncState, load_identities
from spamfilter.accounts.survey import check_folders, check_unsure_name, survey, unknown_names
from spamfilter.accounts.sync import look_at, sync
from spamfilter.accounts.trouble import forget_trouble
from spamfilter.actions import undo
from spamfilter.display import plural
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError, SourceError, SpamfilterError
from spamfilter.settings import config_path, configured_store
from spamfilter.setup.autostart import own_autostart
from spamfilter.setup.config_file import drop_account, save_account
from spamfilter.store import is_url

if TYPE_CHECKING:
    from spamfilter.setup.forecast import Forecast

Warn = Callable[[str], object]


def with_absolute_paths(settings: AccountSettings, warn: Warn) -> AccountSettings:
    """Return settings that hold in any folder, since a service starts in another."""
    if settings.is_dovecot:
        raise SettingsError("Dovecot's mailboxes are set up by `spamfilter setup --server`")
    with closing(settings.open(warn)) as account:
        location = settings.location.strip() if settings.is_imap else account.location
    return settings.updated(location=location, ca_file=settings.ca_file and os.path.abspath(settings.ca_file))


def name_for(settings: AccountSettings, name: str | None) -> str:
    """Return the name to save an account under: the one given, the one it has, or a free one made of its location."""
    saved, known = saved_accounts(), saved_name(settings.location)
    if name and ((name in saved and name != known) or known not in (None, name)):
        raise SettingsError(f"this account is saved as {known}" if known else f"another account is named {name}")
    stem = login.parse_url(settings.location).host if settings.is_imap else os.path.basename(settings.location)
    stem = "notmuch" if settings.is_notmuch else re.sub(r"[^\w.-]+", "-", stem).strip(".-").lower() or "mail"
    free = (each for each in (stem, *(f"{stem}-{n}" for n in range(2, len(saved) + 2))) if each not in saved)
    return name or known or next(free)


def store_to_save(engine: Engine) -> str | None:
    """Return the store, if the config file must name it: a service has no flags, and another environment."""
    db = engine.settings.db if is_url(engine.settings.db) else engine.location
    if db == configured_store():
        return None
    if saved_accounts():
        raise SettingsError(f"the saved accounts use another store; change `db` in {config_path()} to move them all")
    return db


def with_archives_that_exist(
    engine: Engine, settings: AccountSettings, account: Account, typed: Sequence[str]
) -> AccountSettings:
    """Leave out saved archives that have been deleted since. One that has just been typed must be there."""
    found = look_at(engine, account, settings.choices)
    check_folders(found, account.location, {Role.ARCHIVE: typed})
    gone = unknown_names(found, settings.archive, load_identities(engine, account.location).former_names)
    return settings._replace(archive=[name for name in settings.archive if name not in gone])


def own_folders(engine: Engine, settings: AccountSettings, account: Account) -> tuple[dict[str, int], list[str]]:
    """Count the read mail in the user's own folders, and list those that are left out as they may hold spam."""
    from spamfilter.setup.own_folders import own_folders

    return own_folders(account, look_at(engine, account, settings.choices), engine.settings)


def add_account(
    engine: Engine,
    name: str,
    settings: AccountSettings,
    account: Account,
    db: str | None,
    advance: Callable[[int], object],
    jobs: int,
) -> tuple[AccountSettings, Report]:
    """Learn from an account, and save it. `advance` is told how many messages are read."""
    is_new = not settings.setup_run
    job = Job(engine, account, settings.choices, afresh=is_new, advance=advance, arguments=(name,), jobs=jobs)
    report = sync(job, time.time)
    save_account(name, settings := settings.updated(setup_run=is_new and report.run), db)
    forget_trouble(engine.location, account.location)
    return settings, report


def forecast_for(engine: Engine, account: Account) -> "Forecast":
    from spamfilter.setup.forecast import forecast

    messages = SyncState(engine, account.location).messages
    return forecast(engine, {digest: tracked.arrived for digest, tracked in messages.items()})


def make_unsure_folder(engine: Engine, settings: AccountSettings, account: Account) -> None:
    """Make the folder that the settings name for unsure mail, unless it is there under that or a later name."""
    found = survey(account, settings.choices, load_identities(engine, account.location).inherited)
    check_unsure_name(found, settings.unsure)
    if not found.first(Role.UNSURE):
        account.make_folder(settings.unsure)


def add_unsure_folder(engine: Engine, name: str, settings: AccountSettings, account: Account) -> None:
    make_unsure_folder(engine, settings, account)
    save_account(name, settings, None)


def start_service(warn: Warn) -> Iterator[str]:
    """Install the service, or start it again, and yield sentences about that."""
    service = own_autostart()
    if failure := service.install():
        warn(f"wrote {service.path}, but could not start it ({failure}); run `{service.how_to_start}`")
        return
    yield f"The service is running; `{service.how_to_see_log}` shows its log."
    if sys.platform != "darwin":
        yield "To keep it running while you are logged out, run `loginctl enable-linger`."


def remove_account(engine: Engine, which: str | None, keep_learning: bool, warn: Warn) -> Iterator[str]:
    """Remove an account with its password, what setup learned from it, and with the last one the service.

    Yield a sentence about each step, and then about what stays.
    """
    saved = saved_accounts()
    name = (which if which in saved else saved_name(which)) if which else min(saved) if len(saved) == 1 else None
    if name is None:
        raise SpamfilterError(f"name one of the saved accounts: {', '.join(saved)}" if saved else "no account is saved")
    settings, service = saved[name], own_autostart()
    if settings.is_dovecot:
        raise SpamfilterError("a mail server is taken back by `spamfilter setup --server --undo`")
    drop_account(name)
    forget_trouble(engine.location, settings.place)
    yield f"Removed the account {name}. No mail was moved back."
    if service.path.exists() and len(saved) > 1:
        yield from start_service(warn)  # without this account
    elif service.path.exists():
        service.remove()
        yield f"Removed the {service.kind}."
    if settings.is_imap:
        sign_in_file(login.parse_url(settings.location).user).unlink(missing_ok=True)
    try:
        if settings.keyring:
            login.drop_password(login.parse_url(settings.location).location)
    except SourceError as error:
        warn(str(error))
    runs = [run for run in engine.ledger.runs() if run.id == settings.setup_run and run.undoable and not run.undone]
    if runs and not keep_learning:
        done = undo.reverse(engine, undo.plan(engine, True, settings.setup_run))
        yield f"Took back the {done.counted(done.changes)} that setup had learned; `spamfilter redo` brings them back."
    yield from _what_stays(engine, has_accounts=len(saved) > 1)


def _what_stays(engine: Engine, has_accounts: bool) -> Iterator[str]:
    learned = sum(engine.ledger_of(user).state().totals.messages for user in engine.site.users())
    yield (
        f"What stays in {engine.location}: {plural(learned, 'learned message')}, your rules and correspondents, "
        "the log with the senders and subjects of what was learned, and the history of verdicts."
    )
    if has_accounts:
        yield "The other accounts use all that. `spamfilter history --clear` erases the history."
        return
    if is_url(engine.settings.db):
        yield f"To remove everything, delete the keys `spamfilter:*` on that server, and the file {config_path()}."
        return
    store = os.path.realpath(engine.location)
    files = sorted({store, *glob(f"{escape(store)}.history*"), *glob(f"{escape(store)}.sync-*"), config_path()})
    yield "To remove everything:"
    yield f"  {shlex.join(['rm', *filter(os.path.isfile, files)])}"
