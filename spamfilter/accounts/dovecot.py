"""The mailboxes of this machine's Dovecot, which root can open without a password.

Dovecot's own `imap` program serves each over a pipe, as its owner. So any format and any permissions will do.
"""

import os
import pwd
import re
import shlex
import tempfile
from collections.abc import Callable
from functools import cache
from glob import escape, glob
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from spamfilter._primitives.programs import find, output_of
from spamfilter.accounts.account import Folder, Unreachable
from spamfilter.accounts.imap import Imap
from spamfilter.accounts.login import Login
from spamfilter.errors import SourceError, describe

_LONGEST = "30m"  # for one mailbox, so that one that hangs holds up the rest no longer; the next pass resumes
# Sieve would teach our own filing as a drag, and a pass is no login.
_PLUGINS_OFF = "imap_sieve", "last_login"
_PEOPLE = range(1000, 60_001)  # the usual UID_MIN and UID_MAX
_VARIABLES = {"%u": "user", "%n": "name", "%d": "domain"}
_SPELLED_OUT = {
    "%{user}": "%u",
    "%{user|username}": "%n",
    "%{user|domain}": "%d",
    "%Lu": "%u",
    "%Ln": "%n",
    "%Ld": "%d",
}


def is_before_2_4() -> bool:
    return bool(re.match(r"# 2\.[0-3]\.", output_of("doveconf", "-n")))


def plugins_of(protocol: str) -> list[str]:
    """List a protocol's plugins. Dovecot 2.4 prints each as `NAME = yes`."""
    printed = output_of("doveconf", "-f", f"protocol={protocol}", "mail_plugins").replace("mail_plugins", "")
    return [name for name, state in re.findall(r"(\w+)(?: = (yes|no))?", printed) if state != "no"]


def users() -> list[str]:
    """List Dovecot's users. Where it cannot, as with a static user database, find their folders."""
    _command()  # it refuses anyone but root, and is then at hand in the process of each mailbox
    listed: list[str] | None
    try:
        listed = output_of("doveadm", "user", "*").split("\n")
    except SourceError as error:
        output_of("doveadm", "service", "status", "auth")  # which says more if Dovecot is down
        if (listed := _with_folders()) is None:
            raise SourceError(f"Dovecot cannot list its users ({error}); its userdb needs to allow that") from error
    return sorted({user for user in listed if user and not user.startswith(("-", ".")) and not _is_no_person(user)})


def _is_no_person(user: str) -> bool:
    """Say whether it is one of the system's accounts for programs, or has no home, as Debian's Dovecot lists both."""
    try:
        account = pwd.getpwnam(user)
        is_program = account.pw_uid not in _PEOPLE or not os.path.isdir(account.pw_dir)
        return is_program and output_of("doveadm", "user", "-f", "uid", user) == str(account.pw_uid)
    except KeyError:
        return False
    except SourceError:  # it cannot even log in
        return True


def _with_folders() -> list[str] | None:
    settings = output_of("doveconf", "-n").replace(" | ", "|")
    for long, short in _SPELLED_OUT.items():
        settings = settings.replace(long, short)
    if not (path := re.search(r"(?:home|mail_location|mail_path) ?= ?(?:\w+:)?(/[^\s:]*%[un])", settings)):
        return None
    pattern = re.escape(path[1])
    for variable, name in _VARIABLES.items():
        pattern = pattern.replace(variable, f"(?P<{name}>[^/]+)", 1).replace(variable, "[^/]+")
    folders = filter(os.path.isdir, glob(re.sub("%[und]", "*", escape(path[1]))))
    found = (match.groupdict() for folder in folders if (match := re.fullmatch(pattern, folder)))
    return [each.get("user") or "@".join(filter(None, [each["name"], each.get("domain")])) for each in found]


class _Piped(IMAPClient):  # type: ignore[misc]
    def _set_read_timeout(self) -> None:
        """Do nothing. The library would set one on a socket, which a pipe has not."""


class Mailbox(Imap):
    """One user's. It connects at once and only once, so that the caller can then give up root."""

    spares_local_mail = True

    def __init__(self, location: str, user: str, warn: Callable[[str], object]) -> None:
        super().__init__(Login("imap", user, "localhost", 0), warn, waits=False)
        self.location, self._failure = location, "Dovecot has closed the connection"
        self._log = tempfile.NamedTemporaryFile(delete=False)  # noqa: SIM115
        try:
            command = f"exec timeout {_LONGEST} {shlex.join([*_command(), user])} 2>>{shlex.quote(self._log.name)}"
            self._client = _Piped(command, ssl=False, stream=True)
            self._greet()
        except (SourceError, OSError, IMAPClientError) as error:
            self._client, self._failure = None, self._logged() or describe(error)
        finally:
            os.unlink(self._log.name)

    def _connect(self) -> None:
        raise Unreachable(f"{self.location}: {self._failure}")

    def _select(self, folder: Folder, writable: bool = False) -> dict[bytes, Any] | None:
        if (status := super()._select(folder, writable)) is None and folder.name == "INBOX":
            raise Unreachable(f"{self.location}: {self._logged() or 'its inbox cannot be opened'}")
        return status

    def _logged(self) -> str:
        """Return the first error that Dovecot has logged."""
        found = re.search(rb"(?:Error|Fatal): (.*)", os.pread(self._log.fileno(), 1 << 16, 0))
        return os.fsdecode(found[1])[:300] if found else ""


@cache
def _command() -> list[str]:
    """Return the command that serves a mailbox, but for the user's name."""
    if os.geteuid():
        raise SourceError("only root can open the users' mailboxes")
    if is_before_2_4():
        options = [f"mail_plugins={' '.join(each for each in plugins_of('imap') if each not in _PLUGINS_OFF)}"]
    else:
        options = [f"mail_plugins/{each}=no" for each in _PLUGINS_OFF]
    return [find("doveadm") or "", "exec", "imap", *(word for each in options for word in ("-o", each)), "-u"]
