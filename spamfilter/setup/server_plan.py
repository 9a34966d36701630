"""Work out what a mail server with Postfix and Dovecot lacks. Nothing here changes anything."""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spamfilter._primitives.programs import find
from spamfilter.accounts.saved import DOVECOT, AccountSettings, saved_accounts
from spamfilter.errors import SettingsError
from spamfilter.settings import SERVER_CONFIG, read_config
from spamfilter.setup import postfix, server_files
from spamfilter.setup.config_file import text_of, with_account
from spamfilter.setup.server_unit import read_unit
from spamfilter.store import IN_MEMORY, is_url

STORE, MILTER, USER = "/var/lib/spamfilter/store.db", "127.0.0.1:7830", "spamfilter"
OPENDMARC = "/etc/opendmarc.conf"
_PROGRAMS = {"postconf": "postfix", "doveconf": "dovecot-imapd", "sievec": "dovecot-sieve"}


class Wishes(NamedTuple):
    """What the keeper has asked for. What is None stays as it is, or gets the default."""

    db: str | None = None
    milter: str | None = None
    run_as: str | None = None
    shared: bool | None = None
    unsure: str | None = None


class Plan(NamedTuple):
    files: dict[Path, str]
    postfix: dict[str, str]  # its settings
    address: str  # of our milter
    store: str
    user: str


def plan(wishes: Wishes) -> Plan:
    """Plan the server that is wished for, keeping the store, the flags and the variables of a daemon that is there."""
    for program, package in _PROGRAMS.items():
        if not find(program):
            raise SettingsError(f"{program} is not installed; on Debian it comes with {package}")
    postfix.check_delivery()
    unit, path = read_unit(server_files.unit_folder() / server_files.DAEMON), server_config()
    if (its := unit.variables.get("SPAMFILTER_CONFIG", str(path))) != str(path):
        raise SettingsError(
            f"the daemon's settings are in {its}; move them to {path}, or set SPAMFILTER_CONFIG to that"
        )
    config = read_config(str(path)) if path.exists() else {}
    store, user = (
        _store(wishes.db and os.path.abspath(wishes.db), unit.db, config.get("db")),
        wishes.run_as or unit.user or USER,
    )
    address = (wishes.milter or unit.milter or MILTER).removeprefix("inet:")
    if not re.fullmatch(r"[\w.-]+:\d{1,5}", address):
        raise SettingsError(f"give the milter a port on this machine, as in --milter {MILTER}, and not {address!r}")

    name, account = _account(wishes)
    # Mail that is deferred for days is lost, and `sync` files what passes.
    defaults = {"on_failure": "pass", "authserv_ids": [_authserv_id()]}
    settings: dict[str, object] = {"db": store} | {key: value for key, value in defaults.items() if key not in config}
    flags = ["--milter", address, *([] if account.shared else ["--per-user"]), *unit.flags]
    passed = {name: os.environ[name] for name in server_files.PASSED_ON if os.environ.get(name)}
    variables = unit.variables | passed | {"SPAMFILTER_CONFIG": str(path)}
    files = {path: with_account(path, name, account, settings)}
    files |= server_files.units(flags, user, os.path.dirname(store), [f"{k}={v}" for k, v in variables.items()])
    files |= server_files.dovecot_files(account.unsure)
    earlier = unit.milter.removeprefix("inet:") if unit.milter else address
    return Plan(files, postfix.with_ours_last(address, earlier), address, store, user)


def server_config() -> Path:
    return Path(os.path.abspath(os.environ.get("SPAMFILTER_CONFIG") or SERVER_CONFIG))


def _store(*named: str | None) -> str:
    if is_url(store := str(next(filter(None, named), STORE))) or store == IN_MEMORY:
        raise SettingsError("`setup --server` keeps the store in a file; for Redis, follow the steps by hand")
    return str(server_config().parent / store)


def _account(wishes: Wishes) -> tuple[str, AccountSettings]:
    saved = saved_accounts(str(server_config())) if server_config().exists() else {}
    name = next((name for name, each in saved.items() if each.location == DOVECOT), "server")
    given = {key: value for key in ("shared", "unsure") if (value := getattr(wishes, key)) is not None}
    account = saved.get(name, AccountSettings(DOVECOT, move=True))._replace(**given)
    if re.search(r'["\\{}$\n]', account.unsure):
        raise SettingsError(f"Dovecot's settings cannot name a folder {account.unsure!r}")
    return name, account


def _authserv_id() -> str:
    """Return the name that OpenDMARC reports under, which unless it is set is the mail server's."""
    with suppress(OSError):
        if named := re.search(r"(?im)^\s*AuthservID\s+(\S+)", text_of(Path(OPENDMARC)) or ""):
            return (socket.gethostname() if named[1] == "HOSTNAME" else named[1]).lower()
    return postfix.setting("myhostname").lower()
