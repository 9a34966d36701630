"""Work out what a mail server with Postfix and Dovecot lacks. Nothing here changes anything."""

import os
import re
import shlex
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spamfilter._primitives.programs import find
from spamfilter.accounts.saved import DOVECOT, AccountSettings, saved_accounts
from spamfilter.errors import SettingsError
from spamfilter.settings import SERVER_CONFIG, read_config
from spamfilter.setup import postfix, server_files
from spamfilter.setup.config_file import with_account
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
    milters: list[str]
    address: str  # of our milter
    store: str
    user: str


def plan(wishes: Wishes) -> Plan:
    """Plan the server that is wished for, keeping the store, the flags and the variables of a daemon that is there."""
    for program, package in _PROGRAMS.items():
        if not find(program):
            raise SettingsError(f"{program} is not installed; on Debian it comes with {package}")
    postfix.check_delivery()
    unit, path = text_of(server_files.unit_folder() / server_files.DAEMON) or "", server_config()
    config, accounts = (read_config(str(path)), saved_accounts(str(path))) if path.exists() else ({}, {})
    words = shlex.split(" ".join(_lines(unit, "ExecStart")).replace("%%", "%").replace("$$", "$"))
    flags = (
        [part for word in words[words.index("serve") + 1 :] for part in word.split("=", 1)] if "serve" in words else []
    )
    variables = dict(each.partition("=")[::2] for line in _lines(unit, "Environment") for each in shlex.split(line))
    variables |= {name: os.environ[name] for name in server_files.PASSED_ON if os.environ.get(name)}
    variables["SPAMFILTER_CONFIG"] = str(path)

    named = [wishes.db, _take(flags, "--db"), variables.pop("SPAMFILTER_DB", None), config.get("db"), STORE]
    if is_url(store := str(next(filter(None, named)))) or store == IN_MEMORY:
        raise SettingsError("`setup --server` keeps the store in a file; for Redis, follow the steps by hand")
    store = os.path.abspath(store) if wishes.db else str(path.parent / store)
    address = next(filter(None, [wishes.milter, _take(flags, "--milter"), MILTER])).removeprefix("inet:")
    if not re.fullmatch(r"[\w.-]+:\d{1,5}", address):
        raise SettingsError(f"give the milter a port on this machine, as in --milter {MILTER}, and not {address!r}")
    user = wishes.run_as or next(iter(_lines(unit, "User")), USER)

    name = next((name for name, each in accounts.items() if each.location == DOVECOT), "server")
    account = accounts.get(name, AccountSettings(DOVECOT, move=True))
    account = account._replace(
        **{key: its for key in ("shared", "unsure") if (its := getattr(wishes, key)) is not None}
    )
    if re.search(r'["\\{}$\n]', account.unsure):
        raise SettingsError(f"Dovecot's settings cannot name a folder {account.unsure!r}")
    flags = ["--milter", address, *["--per-user"] * (not account.shared), *(f for f in flags if f != "--per-user")]
    # Mail that is deferred for days is lost, and `sync` files what passes.
    defaults = {"on_failure": "pass", "authserv_ids": [_authserv_id()]}
    settings: dict[str, object] = {"db": store} | {key: value for key, value in defaults.items() if key not in config}
    files = {path: with_account(path, name, account, settings)}
    files |= server_files.units(flags, user, os.path.dirname(store), [f"{k}={v}" for k, v in variables.items()])
    files |= server_files.dovecot_files(account.unsure)
    earlier = [address, *re.findall(r"--milter[ =](?:inet:)?(\S+)", unit)]
    others = [each for each in postfix.milters() if not any(postfix.is_entry_for(each, at) for at in earlier)]
    return Plan(files, [*others, postfix.entry_for(address)], address, store, user)


def server_config() -> Path:
    return Path(os.path.abspath(os.environ.get("SPAMFILTER_CONFIG") or SERVER_CONFIG))


def text_of(path: Path) -> str | None:
    return os.fsdecode(path.read_bytes()) if path.exists() else None


def _lines(unit: str, key: str) -> list[str]:
    return [value.strip() for value in re.findall(rf"(?m)^\s*{key}\s*=(.*)", re.sub(r"\\\r?\n", " ", unit))]


def _take(flags: list[str], name: str) -> str | None:
    """Remove an option, and return its value."""
    if name not in flags[:-1]:
        return None
    del flags[at := flags.index(name)]
    return flags.pop(at)


def _authserv_id() -> str:
    """Return the name that OpenDMARC reports under, which unless it is set is the mail server's."""
    with suppress(OSError):
        if named := re.search(r"(?im)^\s*AuthservID\s+(\S+)", text_of(Path(OPENDMARC)) or ""):
            return (socket.gethostname() if named[1] == "HOSTNAME" else named[1]).lower()
    return postfix.setting("myhostname").lower()
