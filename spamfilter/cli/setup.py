import os
import re
import sys
import textwrap
import time
from contextlib import closing
from typing import Any

import click

from spamfilter.accounts import login
from spamfilter.accounts.account import Account
from spamfilter.accounts.job import Job, Report
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings, saved_accounts, saved_name, settings_for
from spamfilter.accounts.state import load_identities
from spamfilter.accounts.survey import check_folders, survey
from spamfilter.accounts.sync import sync
from spamfilter.cli import common
from spamfilter.cli.sync import account_options, show_roles
from spamfilter.display import plural, printable
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError, SourceError, SpamfilterError
from spamfilter.samples import warn_of_samples
from spamfilter.settings import config_path, configured_store
from spamfilter.setup.autostart import own_autostart
from spamfilter.store import IN_MEMORY, is_url

_KINDS = "Your mail may be on an IMAP server (give your address), in a Maildir (give its path), or in notmuch."


class _Questions:
    """Asks what no flag has answered. With --yes, each gets its usual answer."""

    def __init__(self, yes: bool) -> None:
        self._yes = yes

    def text(self, question: str, flag: str, default: str | None = None, **options: Any) -> str:
        if self._yes and default is not None:
            return default
        try:
            if not self._yes:
                return str(click.prompt(question, default, **options))
        except click.Abort:
            if sys.stdin.isatty():
                raise
        raise click.UsageError(f"nothing was saved, since there was no answer to {question!r}; give {flag}")

    def confirm(self, question: str, flag: str, given: bool | None = None) -> bool:
        if given is not None:
            return given
        answer = self.text(f"{question} [Y/n]", flag, "yes", type=bool, show_default=False)
        return answer != "False"


@click.command()
@click.argument("location", required=False, metavar="[ACCOUNT]")
@click.option("--name", help="What to call it.  [default: its host, or its folder's name]")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input, for the keyring.")
@account_options
@click.option("--make-junk/--no-make-junk", default=None, help="Make a Junk folder if there is none.")
@click.option("--move/--no-move", default=None, help="File new spam into Junk.")
@click.option("--service/--no-service", default=None, help="Keep it running, by systemd or launchd.")
@click.option("--yes", "-y", is_flag=True, help="Answer yes to what no flag answers.")
@click.option("--undo", is_flag=True, help="Remove the account, its password, what setup learned, and the service.")
@click.option("--keep-learning", is_flag=True, help="With --undo, keep what was learned.")
@common.db_option
def command(location: str | None, name: str | None, yes: bool, undo: bool, db: str | None, **flags: Any) -> None:
    """Learn from an account, save it, and keep its spam filed from now on. It asks for what the flags leave open.

    An ACCOUNT is imaps://USER@HOST, a Maildir, notmuch:, or the name of one that is saved.

    \b
      spamfilter setup
      spamfilter setup imaps://me@example.org@imap.example.org --password-command 'pass show mail' --yes
      spamfilter setup --undo
    """
    if os.environ.get("SPAMFILTER_CONFIG") and not undo:  # other commands take a missing one for a mistake
        os.makedirs(os.path.dirname(os.path.abspath(config_path())), exist_ok=True)
        open(config_path(), "ab").close()
    with closing(common.open_engine(db=db)) as engine:
        if undo:
            _undo(engine, location or name, flags["keep_learning"])
        elif engine.location == IN_MEMORY:
            raise click.UsageError("a store in memory would not last; give a file or a redis:// URL")
        else:
            _set_up(engine, location, name, _Questions(yes), flags)


def _set_up(engine: Engine, location: str | None, name: str | None, ask: _Questions, flags: dict[str, Any]) -> None:
    from spamfilter.setup.config_file import save_account
    from spamfilter.setup.forecast import forecast

    given = {key: flags[key] for key in AccountSettings._fields if key in flags}
    settings = _absolute(settings_for(location or _ask_for_account(ask)).updated(**given))
    name, db = _name_for(settings, name), _store_to_save(engine)
    settings, password = _with_password(settings, ask, flags["password_stdin"])
    with closing(settings.open(common.warn, password)) as account:
        settings = _with_folders(engine, settings, account, ask, flags["make_junk"])
        settings = settings._replace(move=ask.confirm("File new spam into Junk?", "--move or --no-move", flags["move"]))
        question = f"Install a {own_autostart().kind}, so that it keeps running?"
        wants_service = ask.confirm(question, "--service or --no-service", flags["service"])
        if password:
            login.keep_password(account.location, password)
        report = None if settings.setup_run else _learn(engine, account, settings)
        settings = settings.updated(setup_run=report and report.run)
    save_account(name, settings, db)
    _say(forecast(engine))
    warn_of_samples(engine, common.warn, is_for_real_mail=True)
    _say(f"Saved as {name} in {config_path()}. `spamfilter setup --undo {name}` takes all this back.")
    if wants_service:
        _install()
    else:
        _say("Run `spamfilter sync` now and then, or `spamfilter sync --watch`.")
    _say("To correct it, drag mail into Junk or out. `spamfilter doctor` checks that all is working.")
    if report and report.refused:
        raise SourceError(f"{report.refused}; each `spamfilter sync` tries the rest again")


def _ask_for_account(ask: _Questions) -> str:
    _say(_KINDS)
    answer = ask.text("Address, path, or notmuch", "an ACCOUNT").strip()
    if answer.lower() == "notmuch":
        return "notmuch:"
    if "://" in answer or "@" not in answer or os.path.isdir(os.path.expanduser(answer)):
        return os.path.expanduser(answer)
    host = ask.text("IMAP server", "an ACCOUNT", f"imap.{answer.rpartition('@')[2]}")
    return f"imaps://{ask.text('User name', 'an ACCOUNT', answer).strip()}@{host.strip()}"


def _absolute(settings: AccountSettings) -> AccountSettings:
    """A service starts in another folder."""
    with closing(settings.open(common.warn)) as account:
        location = settings.location.strip() if settings.is_imap else account.location
    return settings.updated(location=location, ca_file=settings.ca_file and os.path.abspath(settings.ca_file))


def _name_for(settings: AccountSettings, name: str | None) -> str:
    saved, known = saved_accounts(), saved_name(settings.location)
    if name and ((name in saved and name != known) or known not in (None, name)):
        raise SettingsError(f"this account is saved as {known}" if known else f"another account is named {name}")
    stem = login.parse_url(settings.location).host if settings.is_imap else os.path.basename(settings.location)
    stem = "notmuch" if settings.is_notmuch else re.sub(r"[^\w.-]+", "-", stem).strip(".-").lower() or "mail"
    free = (each for each in (stem, *(f"{stem}-{n}" for n in range(2, len(saved) + 2))) if each not in saved)
    return name or known or next(free)


def _store_to_save(engine: Engine) -> str | None:
    """A service has neither this command's flags nor its environment."""
    db = engine.settings.db if is_url(engine.settings.db) else engine.location
    if db == configured_store():
        return None
    if saved_accounts():
        raise SettingsError(f"the saved accounts use another store; change `db` in {config_path()} to move them all")
    return db


def _with_password(settings: AccountSettings, ask: _Questions, from_stdin: bool) -> tuple[AccountSettings, str]:
    """Return the password too, if it is to go into the keyring."""
    if not settings.is_imap or (settings.password_command and not from_stdin):
        return settings._replace(keyring=False), ""
    password = sys.stdin.readline().strip("\r\n") if from_stdin else os.environ.get(login.PASSWORD, "")
    if from_stdin and not password:
        raise click.UsageError("there is no password on standard input")
    if settings.keyring and not password:
        return settings, ""
    if not password and (settings.oauth2 or not login.has_keyring()):
        _say("It needs a command that prints the password, such as `pass show mail`: no keyring can hold it here.")
        return settings._replace(password_command=ask.text("Command", "--password-command")), ""
    flags = "--password-stdin or --password-command"
    password = password or ask.text("Password, to keep in the system's keyring", flags, hide_input=True)
    return settings._replace(keyring=True, password_command=""), password


def _with_folders(
    engine: Engine, settings: AccountSettings, account: Account, ask: _Questions, make: bool | None
) -> AccountSettings:
    identities = load_identities(engine.ledger, account.location)
    while True:
        found = survey(account, settings.choices, identities.inherited)
        check_folders(found, account.location, settings.choices, identities.former_names)
        click.echo("\nIt learns read mail in Inbox and Archive as real mail, and all of Junk as spam.")
        show_roles(found)
        click.echo()
        if not found.first(Role.JUNK):
            if ask.confirm("There is no Junk folder. Make one?", "--make-junk or --junk", make):
                account.make_junk()
                if not survey(account, settings.choices).first(Role.JUNK):
                    raise SourceError("the new folder does not show as Junk; name it with --junk")
            else:
                settings = settings._replace(junk=[ask.text("The folder for spam", "--junk")])
        elif ask.confirm("Are these right?", "--yes"):
            return settings
        else:
            for role in ("inbox", "junk", "archive", "sent", "ignore"):
                listed = ask.text(f"Folders for {role}, with commas between (none to leave as found)", "--yes", "")
                settings = settings.updated(**{role: [name.strip() for name in listed.split(",") if name.strip()]})


def _learn(engine: Engine, account: Account, settings: AccountSettings) -> Report:
    with common.progress("reading") as advance:
        report = sync(
            Job(engine, account, settings.choices, afresh=True, advance=advance, arguments=settings.arguments),
            time.time,
        )
    _say(f"Learned {plural(report.done['ham'], 'real mail')} and {report.done['spam']:,} spam.")
    return report


def _install() -> None:
    service = own_autostart()
    if failure := service.install():
        common.warn(f"wrote {service.path}, but could not start it ({failure}); run `{service.how_to_start}`")
        return
    _say(f"The service is running; `{service.how_to_see_log}` shows its log.")
    if sys.platform != "darwin":
        _say("To keep it running while you are logged out, run `loginctl enable-linger`.")


def _undo(engine: Engine, which: str | None, keep_learning: bool) -> None:
    from spamfilter.setup.config_file import drop_account

    saved = saved_accounts()
    name = (which if which in saved else saved_name(which)) if which else min(saved) if len(saved) == 1 else None
    if name is None:
        raise SpamfilterError(f"name one of the saved accounts: {', '.join(saved)}" if saved else "no account is saved")
    settings, service = saved[name], own_autostart()
    drop_account(name)
    _say(f"Removed the account {name}. No mail was moved back.")
    if service.path.exists() and len(saved) > 1:
        _install()  # which starts it again, without this account
    elif service.path.exists():
        service.remove()
        _say(f"Removed the {service.kind}.")
    try:
        if settings.keyring:
            login.drop_password(login.parse_url(settings.location).location)
    except SourceError as error:
        common.warn(str(error))
    runs = [run for run in engine.upkeep.runs() if run.id == settings.setup_run and not run.undone]
    if runs and runs[0].undoable and not keep_learning:
        engine.upkeep.undo(runs[0])
        _say("Took back what setup had learned; `spamfilter redo` brings it back. Later lessons stay.")
    elif settings.setup_run:
        _say("What was learned stays in the store.")


def _say(text: str) -> None:
    click.echo(textwrap.fill(printable(text), 100, break_long_words=False, break_on_hyphens=False))
