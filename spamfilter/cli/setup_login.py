"""The questions of `setup` about where an account is, and how to log in to it."""

import os
import shlex
import subprocess
import sys
from contextlib import closing

import click

from spamfilter.accounts import login, providers
from spamfilter.accounts.account import LoginRefused, Unreachable
from spamfilter.accounts.saved import AccountSettings, saved_accounts
from spamfilter.cli import common
from spamfilter.cli.questions import Questions, say
from spamfilter.errors import SourceError
from spamfilter.setup.autostart import own_command

_KINDS = "Your mail may be on an IMAP server (give your address), in a Maildir (give its path), or in notmuch."


def location_of(answer: str | None, ask: Questions) -> str:
    """Return the location that an ACCOUNT stands for, asking for one if there is none. It may be an address."""
    if not answer:
        say(_KINDS)
        answer = os.path.expanduser(ask.text("Address, path, or notmuch", "an ACCOUNT").strip())
        answer = "notmuch:" if answer.lower() == "notmuch" else answer
    if ":" in answer or "/" in answer or "@" not in answer or os.path.isdir(answer) or answer in saved_accounts():
        return answer
    (user, _, domain), provider = answer.rpartition("@"), providers.of_address(answer)
    host = ask.text("IMAP server", "an ACCOUNT", provider.host if provider else f"imap.{domain}").strip()
    user = ask.text("User name", "an ACCOUNT", user if provider and provider.bare_user else answer).strip()
    return f"imaps://{user}@{host}"


def with_password(settings: AccountSettings, ask: Questions, from_stdin: bool) -> tuple[AccountSettings, str]:
    """Settle where the password comes from. Also return it, if it is to go into the keyring."""
    if not settings.is_imap:
        return settings._replace(keyring=False), ""
    account = login.parse_url(settings.location)
    provider = providers.at_host(account.host)
    if settings.password_command and not from_stdin:
        if settings.password_command.startswith(shlex.join(own_command("token"))) and not _works(settings):
            _sign_in(settings.password_command)
        return settings._replace(keyring=False), ""
    password = sys.stdin.readline().strip("\r\n") if from_stdin else os.environ.get(login.PASSWORD, "")
    if from_stdin and not password:
        raise click.UsageError("there is no password on standard input")
    if not password and settings.keyring and _works(settings):
        return settings, ""
    if not password and provider:
        say(f"{provider.name} needs {provider.secret}, and not your usual password. {provider.how}")
    if not password and provider == providers.OUTLOOK:
        client = ask.text("Its application (client) ID", "--oauth2 and --password-command").strip()
        _sign_in(command := shlex.join(own_command("token", account.user, f"--client-id={client}")))
        return settings._replace(password_command=command, oauth2=True, keyring=False), ""
    if not password and (settings.oauth2 or not login.has_keyring()):
        say("It needs a command that prints the password, such as `pass show mail`: no keyring can hold it here.")
        return settings._replace(password_command=ask.text("Command", "--password-command"), keyring=False), ""
    flags = "--password-stdin or --password-command"
    password = password or ask.text("Password, to keep in the system's keyring", flags, hide_input=True)
    return settings._replace(keyring=True, password_command=""), password


def _works(settings: AccountSettings) -> bool:
    """Say whether the saved secret is there, and the server takes it. Any other failure is met again later."""
    try:
        with closing(settings.open(common.warn, waits=False)) as account:
            account.folders()
    except LoginRefused as error:
        common.warn(str(error))
        return False
    except Unreachable:
        pass
    return True


def _sign_in(command: str) -> None:
    if subprocess.run(f"{command} --sign-in", shell=True, stdout=subprocess.DEVNULL).returncode:
        raise SourceError("the sign-in did not work, and nothing was saved")
