"""Where an IMAP account is, and how to prove that it is ours."""

import os
import ssl
import subprocess
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from spamfilter.errors import SettingsError
from spamfilter.folders.account import Unreachable

PASSWORD = "SPAMFILTER_IMAP_PASSWORD"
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
        """Ask afresh for each connection, since a token expires."""
        if not self.password_command:
            if secret := os.environ.get(PASSWORD, "").strip("\r\n"):
                return secret
            raise SettingsError(f"no password for {self.location}: give --password-command, or set {PASSWORD}")
        done = subprocess.run(self.password_command, shell=True, stdout=subprocess.PIPE)
        lines = done.stdout.decode("utf-8-sig", "replace").lstrip("\r\n").split("\n")
        if done.returncode or not lines[0]:
            outcome = f"exited with {done.returncode}" if done.returncode else "printed nothing"
            raise Unreachable(f"the password command {outcome}")
        return lines[0].rstrip("\r")


def parse_url(url: str) -> Login:
    """No error repeats the URL, which might hold a password."""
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
