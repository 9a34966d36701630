"""An account with its choices, as flags give it or as the config file saves it, and how to open it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import Any, NamedTuple

from spamfilter.accounts.account import Account
from spamfilter.accounts.roles import Choices, Role, assign, is_called
from spamfilter.errors import SettingsError, SourceError
from spamfilter.settings import ACCOUNTS, config_path, read_config

DOVECOT = "dovecot:"  # every mailbox of this machine's Dovecot, or followed by a user's name, that one
_BATCH_BYTES = 1 << 19


class AccountSettings(NamedTuple):
    """Where an account is, and how to use it. The fields are the keys of a table `[accounts.NAME]`."""

    location: str
    inbox: Sequence[str] = ()
    junk: Sequence[str] = ()
    archive: Sequence[str] = ()
    sent: Sequence[str] = ()
    ignore: Sequence[str] = ()
    password_command: str = ""
    keyring: bool = False
    oauth2: bool = False
    ca_file: str = ""
    move: bool = False
    user: str = ""
    setup_run: str = ""  # the id of the run in which `setup` learned it
    unsure: str = ""  # the folder for unsure mail
    shared: bool = False  # Dovecot's users all teach the site, and not each a model of their own

    @property
    def choices(self) -> Choices:
        named = {Role.IGNORED: self.ignore, Role.JUNK: self.junk, Role.INBOX: self.inbox, Role.ARCHIVE: self.archive}
        return named | {Role.ASIDE: self.sent, Role.UNSURE: [self.unsure] if self.unsure else []}

    @property
    def is_imap(self) -> bool:
        return "://" in self.location and not self.is_notmuch

    @property
    def is_notmuch(self) -> bool:
        return self.location.lower().startswith("notmuch:")

    @property
    def is_dovecot(self) -> bool:
        return self.location.startswith(DOVECOT)

    @property
    def login(self) -> str:
        """The name of the Dovecot user whose mailbox it is, if any."""
        return self.location.removeprefix(DOVECOT) if self.is_dovecot else ""

    @property
    def is_path(self) -> bool:
        return not (self.is_imap or self.is_notmuch or self.is_dovecot)

    @property
    def place(self) -> str:
        """Its location as the open account gives it, however it was written."""
        if self.is_imap:
            from spamfilter.accounts.login import parse_url

            return parse_url(self.location).location
        if self.is_notmuch:
            from spamfilter.accounts.notmuch import absolute

            return absolute(self.location)
        return os.path.realpath(self.location) if self.is_path else self.location

    @property
    def arguments(self) -> tuple[str, ...]:
        """The words that name it to `spamfilter sync`, except a password command, which may hold a secret."""
        words = [os.path.abspath(self.location) if self.is_path else self.location]
        for option in ("inbox", "junk", "archive", "sent", "ignore"):
            words += [f"--{option}={name}" for name in getattr(self, option)]
        words += [f"--unsure={self.unsure}"] * bool(self.unsure)
        words += ["--oauth2"] * self.oauth2 + [f"--user={self.user}"] * bool(self.user)
        return (*words, *[f"--ca-file={os.path.abspath(self.ca_file)}"] * bool(self.ca_file))

    def updated(self, **given: Any) -> "AccountSettings":
        """Return a copy with these values, leaving out the empty ones."""
        return self._replace(**{name: value for name, value in given.items() if value})

    def open(self, warn: Callable[[str], object], password: str = "", waits: bool = True) -> Account:
        """Open the account. With `waits` off, a throttled server is a failure at once."""
        if self.is_imap:
            return self._open_imap(warn, password, waits)
        if self.password_command or self.oauth2 or self.ca_file:
            raise SettingsError("--password-command, --oauth2 and --ca-file are for an imaps:// account")
        if self.is_dovecot:
            if not self.login:
                raise SourceError(f"name one user's mailbox, as {DOVECOT}USER")
            need_imap()
            from spamfilter.accounts.dovecot import Mailbox

            return Mailbox(self.location, self.login, warn)
        if self.is_notmuch:
            from spamfilter.accounts.notmuch import Notmuch

            return Notmuch(self.location, warn, self.unsure)
        from spamfilter.accounts.maildir import Maildir

        return Maildir(self.location, warn)

    def _open_imap(self, warn: Callable[[str], object], password: str, waits: bool) -> Account:
        from spamfilter.accounts.login import parse_url

        login = parse_url(self.location)._replace(oauth2=self.oauth2, keyring=self.keyring, password=password)
        login = login._replace(password_command=self.password_command or None, ca_file=self.ca_file or None)
        need_imap()
        from spamfilter.accounts.imap import Imap

        return Imap(login, warn, waits)


def saved_accounts(path: str = "") -> dict[str, AccountSettings]:
    path = path or config_path()
    tables = read_config(path).get(ACCOUNTS, {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise SettingsError(f"{path}: each account is a table, written [accounts.NAME]")
    return {name: _checked(table, f"{path}: account {name}") for name, table in tables.items()}


def settings_for(location: str) -> AccountSettings:
    """Return the settings of a saved account by its name, or those for a location.

    A saved location reuses its folder settings, with moving off.
    """
    saved = saved_accounts()
    if location in saved and not os.path.exists(location):
        return saved[location]
    if (given := AccountSettings(location)).is_dovecot:
        server = saved.get(saved_name(DOVECOT) or "", AccountSettings(DOVECOT))
        return _mailbox(server, given.login) if given.login else server
    name = saved_name(location)
    return saved[name]._replace(location=location, move=False, user="") if name else AccountSettings(location)


def mailboxes_of(settings: AccountSettings) -> list[AccountSettings]:
    """Return the settings of each mailbox that an account stands for."""
    if settings.location != DOVECOT:
        return [settings]
    need_imap()
    from spamfilter.accounts.dovecot import users

    return [_mailbox(settings, login) for login in users()]


def saved_name(location: str) -> str | None:
    place = AccountSettings(location).place
    return next((name for name, each in saved_accounts().items() if each.place == place), None)


def read_folder(url: str, warn: Callable[[str], object], **login: Any) -> Iterator[list[bytes]]:
    """Yield the messages of `imaps://USER@HOST/FOLDER` in batches, without marking them read."""
    from spamfilter.accounts.login import split_folder

    location, name = split_folder(url)
    with closing(settings_for(location).updated(**login).open(warn)) as account:
        folders = account.folders()
        if not (folder := next((each for each in folders if is_called(each, name)), None)):
            titles = ", ".join(sorted(each.title for each in folders))
            raise SourceError(f"{account.location} has no folder named {name}; it has: {titles}")
        batch, size = [], 0
        for copy in account.fetch(folder, list(account.listing(folder) or ())):
            batch.append(copy.raw)
            if (size := size + len(copy.raw)) >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield batch


def read_inbox(settings: AccountSettings, warn: Callable[[str], object]) -> Iterator[bytes]:
    with closing(settings.open(warn)) as account:
        for folder, role in assign(account.folders(), settings.choices).items():
            keys = account.listing(folder) if role == Role.INBOX else None
            yield from (copy.raw for copy in account.fetch(folder, list(keys))) if keys else ()


def _mailbox(server: AccountSettings, login: str) -> AccountSettings:
    return server._replace(location=DOVECOT + login, user=server.user if server.shared else login)


def need_imap() -> None:
    if not find_spec("imapclient"):
        raise SourceError("IMAP needs the imap extra: pip install '.[imap]' in the project")


def _checked(table: dict[str, Any], where: str) -> AccountSettings:
    defaults = AccountSettings._field_defaults | {"location": ""}
    values = {key.lower().replace("-", "_"): value for key, value in table.items()}
    for key, value in values.items():
        if key not in defaults:
            raise SettingsError(f"{where} has no setting named {key!r}; there are {', '.join(AccountSettings._fields)}")
        if defaults[key] == ():
            values[key] = value = [value] if isinstance(value, str) else value
            if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
                raise SettingsError(f'{where}: {key} must be a list of folders, such as ["Junk"]')
        elif not isinstance(value, type(defaults[key])):
            raise SettingsError(
                f"{where}: {key} must be {'text in quotes' if defaults[key] == '' else 'true or false'}"
            )
    if not values.get("location"):
        raise SettingsError(f"{where} has no location")
    account = AccountSettings(**values)
    return account.updated(
        location=account.is_path and _from_config(account.location), ca_file=_from_config(account.ca_file)
    )


def _from_config(path: str) -> str:
    return path and os.path.join(os.path.dirname(os.path.abspath(config_path())), os.path.expanduser(path))
