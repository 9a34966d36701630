"""An IMAP account's URL and credentials."""

import os
import ssl
import subprocess
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from spamfilter.accounts.account import LoginRefused, Unreachable
from spamfilter.errors import SettingsError, describe

PASSWORD = "SPAMFILTER_IMAP_PASSWORD"
_PROBE = "probe"
_PORTS = {"imaps": 993, "imap": 143}
_FORM = "imaps://USER@HOST[:PORT], or imap:// for STARTTLS"


class Login(NamedTuple):
    scheme: str
    user: str
    host: str
    port: int
    password_command: str | None = None
    oauth2: bool = False
    ca_file: str | None = None
    keyring: bool = False
    password: str = ""  # one that has just been typed

    def __repr__(self) -> str:
        return self.location

    @property
    def location(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{self.user}@{host}" + (f":{self.port}" if self.port != _PORTS[self.scheme] else "")

    def tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise SettingsError(f"{self.ca_file} is not a file of PEM certificates: {error.strerror}") from error

    def secret(self) -> str:
        """Return the password or token. It is fetched for each connection, since tokens expire."""
        if self.password:
            return self.password
        if self.keyring and not self.password_command:
            if secret := _with_keyring("get_password", self.location):
                return str(secret)
            raise LoginRefused(f"the keyring has no password for {self.location}; run `spamfilter setup` again")
        if not self.password_command:
            if secret := os.environ.get(PASSWORD, "").strip("\r\n"):
                return secret
            raise SettingsError(f"no password for {self.location}: give --password-command, or set {PASSWORD}")
        done = subprocess.run(self.password_command, shell=True, stdout=subprocess.PIPE)
        lines = done.stdout.decode("utf-8-sig", "replace").lstrip("\r\n").split("\n")
        if done.returncode or not lines[0]:
            outcome = f"exited with {done.returncode}" if done.returncode else "printed nothing"
            raise LoginRefused(f"the password command {outcome}")
        return lines[0].rstrip("\r")


def has_keyring() -> bool:
    try:
        keep_password(_PROBE, _PROBE)
        drop_password(_PROBE)
    except Unreachable:
        return False
    return True


def keep_password(location: str, password: str) -> None:
    """Put a password in the keyring, and read it back, since some backends keep nothing."""
    _with_keyring("set_password", location, password)
    if _with_keyring("get_password", location) != password:
        raise Unreachable("the system's keyring did not keep the password; give --password-command")


def drop_password(location: str) -> None:
    if _with_keyring("get_password", location):
        _with_keyring("delete_password", location)


def _with_keyring(call: str, *arguments: str) -> object:
    try:
        import keyring

        return getattr(keyring, call)("spamfilter", *arguments)
    except Exception as error:  # each backend has errors of its own
        reason = "there is none" if type(error).__name__ == "NoKeyringError" else describe(error)
        raise Unreachable(f"the system's keyring cannot be used ({reason}); give --password-command") from error


def split_folder(url: str) -> tuple[str, str]:
    """Split the URL of a folder into its account and its name, which is INBOX if there is none."""
    scheme, _, rest = url.strip().partition("://")
    account, _, folder = rest.partition("/")
    return f"{scheme}://{account}", unquote(folder).strip("/") or "INBOX"


def parse_url(url: str) -> Login:
    """Parse an account's URL. Errors never quote it, since it might hold a password."""
    try:
        parts = urlsplit(url.strip())
        port, user = parts.port, unquote(parts.username or "")
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise SettingsError(f"an account is written as {_FORM}") from None
    if parts.password is not None:
        raise SettingsError(f"others can see a password in the URL; give --password-command, or set {PASSWORD}")
    if parts.scheme not in _PORTS or not user or not user.isprintable() or not parts.hostname:
        raise SettingsError(f"an account is written as {_FORM}")
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise SettingsError("the URL names a whole account; choose folders with --inbox, --junk and --archive")
    return Login(parts.scheme, user, parts.hostname, port or _PORTS[parts.scheme])
