import os
import shlex
from contextlib import closing
from typing import Any

import click

from spamfilter.accounts import login
from spamfilter.accounts.account import Account
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import AccountSettings, need_imap, settings_for
from spamfilter.accounts.sync import look_at
from spamfilter.actions import set_up
from spamfilter.cli import common
from spamfilter.cli.questions import Questions, say
from spamfilter.cli.setup_login import location_of, with_password
from spamfilter.cli.sync import account_options
from spamfilter.cli.sync_report import show_roles, too_old
from spamfilter.display import plural
from spamfilter.engine import Engine
from spamfilter.errors import SourceError
from spamfilter.samples import warn_of_samples
from spamfilter.settings import config_path
from spamfilter.setup.autostart import own_autostart
from spamfilter.store import IN_MEMORY


@click.command()
@click.argument("location", required=False, metavar="[ACCOUNT]")
@click.option("--name", help="What to call it.  [default: its host, or its folder's name]")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input, for the keyring.")
@account_options
@click.option("--no-unsure", is_flag=True, help="Leave unsure mail in the inbox.")
@click.option("--own-folders/--no-own-folders", default=None, help="Learn read mail in your own folders as real mail.")
@click.option("--make-junk/--no-make-junk", default=None, help="Make a Junk folder if there is none.")
@click.option("--move/--no-move", default=None, help="File new spam into Junk.")
@click.option("--service/--no-service", default=None, help="Keep it running, by systemd or launchd.")
@click.option("--yes", "-y", is_flag=True, help="Answer yes to every question, except the unsure folder.")
@click.option("--undo", is_flag=True, help="Remove the account, its password, what setup learned, and the service.")
@click.option("--keep-learning", is_flag=True, help="With --undo, keep what was learned.")
@click.option("--server", is_flag=True, help="Set up this machine's Postfix and Dovecot instead, as root.")
@click.option("--shared/--per-user", default=None, help="With --server: one model for all users, or one each.")
@click.option("--milter", metavar="HOST:PORT", help="With --server: where to listen.  [default: 127.0.0.1:7830]")
@click.option("--run-as", metavar="USER", help="With --server: the daemon's user.  [default: spamfilter]")
@common.db_option
def command(location: str | None, name: str | None, yes: bool, undo: bool, db: str | None, **flags: Any) -> None:
    """Learn from an account, save it, and keep its spam filed from now on. It asks for what the flags leave open.

    An ACCOUNT is an address, imaps://USER@HOST, a Maildir, notmuch:, or the name of one that is saved.

    \b
      spamfilter setup
      spamfilter setup imaps://me@example.org@imap.example.org --password-command 'pass show mail' --yes
      spamfilter setup --undo
      spamfilter setup --server
    """
    wished = {key: flags.pop(key) for key in ("milter", "run_as", "shared")}
    if flags.pop("server"):
        need_imap()
        from spamfilter.cli import setup_server

        if (
            location
            or name
            or any(value not in (None, (), False) for key, value in flags.items() if "unsure" not in key)
        ):
            raise click.UsageError("--server takes no ACCOUNT, and of its options only --unsure and --no-unsure")
        unsure = "" if flags["no_unsure"] else flags["unsure"]
        setup_server.run(Questions(yes), undo, db=db, unsure=unsure, **wished)
        return
    if set(wished.values()) != {None}:
        raise click.UsageError("--shared, --per-user, --milter and --run-as go with --server")
    if os.environ.get("SPAMFILTER_CONFIG") and not undo:  # other commands take a missing one for a mistake
        os.makedirs(os.path.dirname(os.path.abspath(config_path())), exist_ok=True)
        open(config_path(), "ab").close()
    with closing(common.open_engine(db=db)) as engine:
        if undo:
            say(*set_up.remove_account(engine, location or name, flags["keep_learning"], common.warn))
        elif engine.location == IN_MEMORY:
            raise click.UsageError("a store in memory would not last; give a file or a redis:// URL")
        else:
            _set_up(engine, location, name, Questions(yes), flags)


def _set_up(engine: Engine, location: str | None, name: str | None, ask: Questions, flags: dict[str, Any]) -> None:
    given = {key: flags[key] for key in AccountSettings._fields if key in flags and key != "unsure"}
    settings = set_up.with_absolute_paths(settings_for(location_of(location, ask)).updated(**given), common.warn)
    name, db = set_up.name_for(settings, name), set_up.store_to_save(engine)
    settings, password = with_password(settings, ask, flags["password_stdin"])
    settings = settings._replace(unsure="" if flags["no_unsure"] else flags["unsure"] or settings.unsure)
    with closing(settings.open(common.warn, password)) as account:
        if settings.unsure:
            set_up.make_unsure_folder(engine, settings, account)
        settings = set_up.with_archives_that_exist(engine, settings, account, flags["archive"])
        settings = _with_folders(engine, settings, account, ask, flags["make_junk"])
        settings = settings._replace(move=ask.confirm("File new spam into Junk?", "--move or --no-move", flags["move"]))
        question = f"Install a {own_autostart().kind}, so that it keeps running?"
        wants_service = ask.confirm(question, "--service or --no-service", flags["service"])
        if flags["own_folders"] or not flags["archive"]:
            settings = _with_own_folders(engine, settings, account, ask, flags["own_folders"])
        if password:
            login.keep_password(account.location, password)
        with common.progress("reading") as advance:
            settings, report = set_up.add_account(engine, name, settings, account, db, advance, common.cores())
        say(f"Learned {plural(report.done['ham'], 'real mail')} and {report.done['spam']:,} spam.")
        say(*[too_old(report)] * bool(report.too_old), (forecast := set_up.forecast_for(engine, account)).text)
        if settings.move and not settings.unsure and not flags["no_unsure"]:
            say(*filter(None, [forecast.with_unsure]))
            _offer_unsure_folder(engine, name, settings, account, ask)
    warn_of_samples(engine, common.warn, is_for_real_mail=True)
    say(f"Saved as {name} in {config_path()}. `spamfilter setup --undo {name}` removes it again.")
    if wants_service:
        say(*set_up.start_service(common.warn))
    else:
        say("Run `spamfilter sync` now and then, or `spamfilter sync --watch`.")
    say("To correct it, drag mail into Junk or out. `spamfilter doctor` checks that all is working.")
    if report.refused:
        raise SourceError(f"{report.refused}; each `spamfilter sync` tries the rest again")


def _with_folders(
    engine: Engine, settings: AccountSettings, account: Account, ask: Questions, make: bool | None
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


def _with_own_folders(
    engine: Engine, settings: AccountSettings, account: Account, ask: Questions, wanted: bool | None
) -> AccountSettings:
    own, left = set_up.own_folders(engine, settings, account) if wanted is not False else ({}, [])
    if left:
        say(f"It does not learn from {', '.join(left)}, which may hold spam. If not, name it with --archive.")
    if not own:
        return settings
    say(f"Your own folders hold read mail: {', '.join(f'{title} ({read:,})' for title, read in own.items())}.")
    if ask.offer("Learn all that as real mail too? It catches more spam the more it knows.", wanted):
        return settings._replace(archive=[*settings.archive, *own])
    say("To learn only some of them, run `spamfilter setup` again with --archive FOLDER for each.")
    return settings


def _offer_unsure_folder(
    engine: Engine, name: str, settings: AccountSettings, account: Account, ask: Questions
) -> None:
    """Offer a folder for unsure mail. It moves real mail, so --yes is no answer to that."""
    kind, folder = ("with the tag", "unsure") if settings.is_notmuch else ("in a folder named", "Unsure")
    if not ask.is_unattended and ask.offer(f"Set unsure mail apart, {kind} {folder}, to look through now and then?"):
        set_up.add_unsure_folder(engine, name, settings._replace(unsure=folder), account)
    else:
        say("Mail that it is unsure of stays in the inbox. To set it apart, run:")
        say(f"  spamfilter setup {shlex.quote(name)} --unsure {folder}")
