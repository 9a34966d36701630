"""Notice that an account needs its owner, and tell an owner who reads no logs.

What is wrong is kept in a file beside the store, since the store may be what is wrong.
"""

import json
import os
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from spamfilter._primitives.owner import give_to_owner
from spamfilter.accounts.account import Account, LoginRefused, Unreachable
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
HELD = "held lessons"


class Trouble(NamedTuple):
    """Something that the user must act on. The names are those of `status --format json`."""

    topic: str
    text: str
    remedy: str
    account: str  # its location

    def __str__(self) -> str:
        return f"{self.topic[0].upper()}{self.topic[1:]}: {self.text}. {self.remedy[0].upper()}{self.remedy[1:]}."


class _Record(NamedTuple):
    """How the last passes over an account went. It is stored by position."""

    account: str
    user: str = ""
    held_told: bool = False
    reason: str = ""  # why they fail
    remedy: str = ""
    is_offline: bool = False  # then it may mend by itself
    since: float = 0
    tried: float = 0
    mailed: Sequence[str] = ()  # the kinds of failure that a notice has been written for
    shown: float = 0  # when the desktop last showed one


def troubles_of(engine: Engine, user: str | None = None) -> list[Trouble]:
    """List the accounts that are failing or have not been synced for a day, and then the held lessons.

    A user, by default the engine's, gets their own. The site gets everyone's.
    """
    store, user, names, troubles = engine.location, user or engine.user, {}, []
    with suppress(SettingsError):
        names = {each.place: name for name, each in saved_accounts().items() if user in ("", each.user)}
    records = (_load(path) for path in sorted(_folder(store).glob("*")))
    failing = {record.account: record for record in records if record.reason and user in ("", record.user)}
    for account in {**names, **failing}:
        name, last, record = names.get(account, ""), last_synced(store, account), failing.get(account)
        is_stale = bool(last and time.time() - last > DAY)
        is_blip = record and record.is_offline and record.tried - record.since < PATIENCE and not is_stale
        if record and not is_blip and (name or time.time() - record.tried < DAY):  # else nothing tries it any more
            troubles.append(_failure(record, name, last))
        elif name and last and is_stale:
            text = f"{account} was last synced {ago(last)}, and nothing has been filed or learned there since"
            remedy = f"see that a service runs `spamfilter sync {shlex.quote(name)}`"
            troubles.append(Trouble(f"account {name}", text, remedy, account))
    return troubles + list(map(_held, held_lessons(engine, user)))


def forget_trouble(store: str, account: str) -> None:
    with suppress(OSError):
        (_folder(store) / short_name(account)).unlink()
        _folder(store).rmdir()


class Alarm:
    """Is told how each pass over one account ends, and tells the user of what lasts. `name` is its saved one.

    As a context manager, it is told of any error that ends the block.
    """

    def __init__(self, store: str, settings: AccountSettings, name: str, is_on: bool = True) -> None:
        self._store, self._settings, self._name, self._is_on = store, settings, name, is_on
        self._healthy = _Record(settings.place, settings.user)
        self._path = _folder(store) / short_name(settings.place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, Exception):
            self.failed(error)

    def note_held(self, held: HeldLessons | None, account: Account) -> None:
        record, text = self._record(), str(_held(held)) if held and self._is_on else ""
        is_told = bool(text) and (record.held_told or to_inbox(self._settings, text, account) or to_desktop(text))
        self._save(record._replace(held_told=is_told))

    def clear(self) -> None:
        self._save(self._healthy._replace(held_told=self._record().held_told))

    def failed(self, error: Exception) -> None:
        last, now, record = last_synced(self._store, self._healthy.account), time.time(), self._record()
        if not self._is_on or not (last or self._name):  # it has never worked, so the user is still at the keyboard
            return
        record = record._replace(
            reason=printable(describe(error).removeprefix(f"{record.account}: "))[:400],
            remedy=self._remedy(error),
            is_offline=isinstance(error, Unreachable) and not isinstance(error, LoginRefused),
            since=record.since or now,
            tried=now,
        )
        if now - record.since >= PATIENCE and (not record.is_offline or now - (last or record.since) > DAY):
            record = self._tell(record, error, str(_failure(record, self._name, last)))
        self._save(record)

    def _tell(self, record: _Record, error: Exception, text: str) -> _Record:
        """Write one notice, since it stays. Failing that, show a notification each day, since one may be missed."""
        if not isinstance(error, Unreachable):
            if (kind := type(error).__name__) in record.mailed:
                return record
            if to_inbox(self._settings, text):
                return record._replace(mailed=[*record.mailed, kind])
        is_shown = record.tried - record.shown >= DAY and to_desktop(text)
        return record._replace(shown=record.tried) if is_shown else record

    def _remedy(self, error: Exception) -> str:
        if not isinstance(error, LoginRefused):
            return "it goes on by itself once that is mended; to check, run `spamfilter doctor`"
        if self._name and not self._settings.password_command:
            return f"to give a new password, run `spamfilter setup {shlex.quote(self._name)}`"
        again = f", or run `spamfilter setup {shlex.quote(self._name)}`" * bool(self._name)
        return f"see that the password and the command that prints it are still right{again}"

    def _record(self) -> _Record:
        return _load(self._path)._replace(account=self._healthy.account, user=self._healthy.user)

    def _save(self, record: _Record) -> None:
        if self._is_on and record._replace(mailed=tuple(record.mailed)) == self._healthy:
            forget_trouble(self._store, record.account)
        elif self._is_on:
            with suppress(OSError):
                self._path.parent.mkdir(0o700, exist_ok=True)
                self._path.write_text(json.dumps(record), "ascii")
                for path in (self._path.parent, self._path):
                    give_to_owner(str(path))


def _held(held: HeldLessons) -> Trouble:
    return Trouble(HELD, held.text, held.remedy, held.account)


def _failure(record: _Record, name: str, last: float | None) -> Trouble:
    when = f"was last synced {ago(last)}" if last and record.since - last > 1 else "is not being synced in full"
    return Trouble(
        f"account {name}".strip(), f"{record.account} {when}: {record.reason}", record.remedy, record.account
    )


def _load(path: os.PathLike[str]) -> _Record:
    with suppress(OSError, ValueError, TypeError):
        return _Record(*json.loads(Path(path).read_bytes()))
    return _Record("")


def _folder(store: str) -> Path:
    return Path(beside(store, "troubles"))
