import os
import sys
import textwrap
from contextlib import closing
from typing import Any

import click

from spamfilter.accounts import login
from spamfilter.accounts.account import Account
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings, settings_for
from spamfilter.accounts.sync import look_at
from spamfilter.actions import set_up
from spamfilter.cli import common
from spamfilter.cli.sync import account_options, show_roles
from spamfilter.display import plural, printable
from spamfilter.engine import Engine
from spamfilter.errors import SourceError
from spamfilter.samples import warn_of_samples
from spamfilter.settings import config_path
from spamfilter.setup.autostart import own_autostart
from spamfilter.store import IN_MEMORY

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
            _say(*set_up.remove_account(engine, location or name, flags["keep_learning"], common.warn))
        elif engine.location == IN_MEMORY:
            raise click.UsageError("a store in memory would not last; give a file or a redis:// URL")
        else:
            _set_up(engine, location, name, _Questions(yes), flags)


def _set_up(engine: Engine, location: str | None, name: str | None, ask: _Questions, flags: dict[str, Any]) -> None:
    from spamfilter.setup.forecast import forecast

    given = {key: flags[key] for key in AccountSettings._fields if key in flags}
    settings = set_up.with_absolute_paths(settings_for(location or _ask_for_account(ask)).updated(**given), common.warn)
    name, db = set_up.name_for(settings, name), set_up.store_to_save(engine)
    settings, password = _with_password(settings, ask, flags["password_stdin"])
    with closing(settings.open(common.warn, password)) as account:
        settings = _with_folders(engine, settings, account, ask, flags["make_junk"])
        settings = settings._replace(move=ask.confirm("File new spam into Junk?", "--move or --no-move", flags["move"]))
        question = f"Install a {own_autostart().kind}, so that it keeps running?"
        wants_service = ask.confirm(question, "--service or --no-service", flags["service"])
        if password:
            login.keep_password(account.location, password)
        with common.progress("reading") as advance:
            report = set_up.add_account(engine, name, settings, account, db, advance)
    if report:
        _say(f"Learned {plural(report.done['ham'], 'real mail')} and {report.done['spam']:,} spam.")
    _say(forecast(engine))
    warn_of_samples(engine, common.warn, is_for_real_mail=True)
    _say(f"Saved as {name} in {config_path()}. `spamfilter setup --undo {name}` removes it again.")
    if wants_service:
        _say(*set_up.start_service(common.warn))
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


def _with_password(settings: AccountSettings, ask: _Questions, from_stdin: bool) -> tuple[AccountSettings, str]:
    """Settle where the password comes from. Also return it, if it is to go into the keyring."""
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
    """Show the folders' roles, and ask until the user agrees with them and there is a Junk folder."""
    while True:
        found = look_at(engine, account, settings.choices)
        click.echo("\nIt learns read mail in Inbox and Archive as real mail, and all of Junk as spam.")
        show_roles(found)
        click.echo()
        if not found.first(Role.JUNK):
            if ask.confirm("There is no Junk folder. Make one?", "--make-junk or --junk", make):
                account.make_folder("Junk")
                if not look_at(engine, account, settings.choices).first(Role.JUNK):
                    raise SourceError("the new folder does not show as Junk; name it with --junk")
            else:
                settings = settings._replace(junk=[ask.text("The folder for spam", "--junk")])
        elif ask.confirm("Are these right?", "--yes"):
            return settings
        else:
            for role in ("inbox", "junk", "archive", "sent", "ignore"):
                listed = ask.text(f"Folders for {role}, with commas between (none to leave as found)", "--yes", "")
                settings = settings.updated(**{role: [name.strip() for name in listed.split(",") if name.strip()]})


def _say(*paragraphs: str) -> None:
    """Print paragraphs. An indented one is a command to copy, and stays on one line."""
    for text in map(printable, paragraphs):
        is_command = text.startswith(" ")
        click.echo(text if is_command else textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False))
