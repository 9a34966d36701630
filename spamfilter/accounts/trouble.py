"""Notice that an account needs its owner, and tell an owner who reads no logs.

What is wrong is kept in a file beside the store, since the store may be what is wrong.
"""

import json
import os
import shlex
import time
from contextlib import suppress
from glob import escape, glob
from pathlib import Path
from typing import NamedTuple, Self

from spamfilter.accounts.account import LoginRefused, Unreachable
from spamfilter.accounts.holding import HeldLessons, held_lessons
from spamfilter.accounts.notices import to_desktop, to_inbox
from spamfilter.accounts.placement import DAY
from spamfilter.accounts.saved import AccountSettings, saved_accounts
from spamfilter.accounts.state import last_synced, short_name
from spamfilter.display import ago, printable
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError, describe
from spamfilter.presence import beside

PATIENCE = 120  # seconds; a failure that ends sooner is not worth a notice
_ANY = "ACCOUNT"


class Trouble(NamedTuple):
    """Something that the user must act on. The names are those of `status --format json`."""

    topic: str
    text: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.topic[0].upper()}{self.topic[1:]}: {self.text}. {self.remedy[0].upper()}{self.remedy[1:]}."


class _Record(NamedTuple):
    """How the last passes over an account went. It is stored by position."""

    account: str
    reason: str = ""  # why they fail
    remedy: str = ""
    since: float = 0
    tried: float = 0
    quiet_until: float = 0  # the user has been told of this failure
    held_told: bool = False


def troubles_of(engine: Engine) -> list[Trouble]:
    """List the accounts that are failing or have not been synced for a day, and then the held lessons."""
    store, names, troubles = engine.location, {}, []
    with suppress(SettingsError):
        names = {settings.place: name for name, settings in saved_accounts().items()}
    files = sorted(glob(escape(_path(store, _ANY)).replace(f"trouble-{_ANY}", "trouble-*")))
    failing = {record.account: record for record in map(_load, files) if record.reason}
    for account in {**names, **failing}:
        name, last, record = names.get(account, ""), last_synced(store, account), failing.get(account)
        if record and (name or time.time() - record.tried < DAY):  # else nothing is trying it any more
            troubles.append(_failure(record, name, last))
        elif name and last and time.time() - last > DAY:
            text = f"{account} was last synced {ago(last)}, and nothing has been filed or learned there since"
            remedy = f"run `spamfilter sync {shlex.quote(name)}`, and see that a service runs it"
            troubles.append(Trouble(f"account {name}", text, remedy))
    return troubles + list(map(held_trouble, held_lessons(engine)))


def held_trouble(held: HeldLessons) -> Trouble:
    return Trouble("held lessons", held.text, held.remedy)


def forget_trouble(store: str, account: str) -> None:
    Path(_path(store, short_name(account))).unlink(missing_ok=True)


class Alarm:
    """Is told how each pass over one account ends, and tells the user of what lasts. `name` is its saved one."""

    def __init__(self, store: str, settings: AccountSettings, name: str, is_on: bool = True) -> None:
        self._store, self._settings, self._name, self._account = store, settings, name, settings.place
        self._path, self._is_on = _path(store, short_name(self._account)), is_on

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, Exception):
            self.failed(error)

    def note_held(self, held: HeldLessons | None) -> None:
        if self._is_on:
            record = self._record()
            is_told = bool(held and (record.held_told or self._tell(held_trouble(held), can_be_reached=True)))
            self._save(record._replace(held_told=is_told))

    def clear(self) -> None:
        if self._is_on:
            self._save(_Record(self._account, held_told=self._record().held_told))

    def failed(self, error: Exception) -> None:
        last, now, record = last_synced(self._store, self._account), time.time(), self._record()
        if not self._is_on or not last:  # if it has never worked, the user is still at the keyboard
            return
        reason = printable(describe(error).removeprefix(f"{self._account}: "))[:400]
        record = record._replace(reason=reason, remedy=self._remedy(error), since=record.since or now, tried=now)
        is_offline = isinstance(error, Unreachable)
        signs = (
            now - record.since >= PATIENCE,
            now - last > DAY,
            not is_offline or isinstance(error, LoginRefused),
        )
        if sum(signs) >= 2 and now >= record.quiet_until:
            record = record._replace(quiet_until=self._tell(_failure(record, self._name, last), not is_offline))
        self._save(record)

    def _tell(self, trouble: Trouble, can_be_reached: bool) -> float:
        """Tell the user, and return when to do so again. A mail stays, but a notification may be missed."""
        if can_be_reached and to_inbox(self._settings, str(trouble)):
            return float("inf")
        return time.time() + DAY if to_desktop(str(trouble)) else 0

    def _remedy(self, error: Exception) -> str:
        if isinstance(error, LoginRefused) and self._name and self._settings.keyring:
            return f"if the password has changed, run `spamfilter setup {shlex.quote(self._name)}` to give the new one"
        if isinstance(error, LoginRefused):
            command = f", or run `spamfilter setup {shlex.quote(self._name)}`" * bool(self._name)
            return f"see that the password and the command that prints it are still right{command}"
        return "it goes on by itself once that is mended; `spamfilter doctor` checks all the rest"

    def _record(self) -> _Record:
        return _load(self._path)._replace(account=self._account)

    def _save(self, record: _Record) -> None:
        with suppress(OSError):
            if record == _Record(self._account):
                os.unlink(self._path)
            else:
                Path(self._path).write_text(json.dumps(record), "ascii")


def _failure(record: _Record, name: str, last: float | None) -> Trouble:
    when = f"was last synced {ago(last)}" if last and last < record.since else "is not being synced in full"
    return Trouble(f"account {name}".strip(), f"{record.account} {when}: {record.reason}", record.remedy)


def _load(path: str) -> _Record:
    with suppress(OSError, ValueError, TypeError):
        return _Record(*json.loads(Path(path).read_bytes()))
    return _Record("")


def _path(store: str, short: str) -> str:
    return beside(store, f"sync-trouble-{short}")
