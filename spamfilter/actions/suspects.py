"""The labels that `check --suspects` lists, for a caller that cannot wait while every learned message is weighed."""

import multiprocessing
import signal
import threading
from collections.abc import Sequence
from contextlib import closing
from multiprocessing.pool import AsyncResult, Pool

from spamfilter.actions.maintain import Suspect, suspects
from spamfilter.engine import Engine
from spamfilter.settings import Settings

_AT_ONCE = 1000  # messages, which take about a tenth of a second

_Found = dict[str, tuple[object, list[Suspect]]]  # by user: the version of their namespace, and its suspects


class Suspects:
    """Remembers the suspects of each namespace. In a large store, a helper process finds them again after a change."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found: _Found = {}
        self._helper: tuple[Pool, AsyncResult[_Found]] | None = None

    def of(self, engine: Engine, users: Sequence[str]) -> tuple[list[tuple[str, Suspect]], bool]:
        """List the suspects, each with its user, and say whether that is up to date. If not, ask again later."""
        with self._lock:
            if self._helper and (job := self._helper[1]).ready():
                self.close()
                self._found |= job.get()
            stale = [user for user in users if self._found.get(user, [None])[0] != _version(engine, user)]
            if sum(engine.ledger_of(user).state().totals.messages for user in stale) <= _AT_ONCE:
                self._found |= _find(engine.settings, stale)
                stale = []
            elif not self._helper:
                pool = multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN))
                self._helper = pool, pool.apply_async(_find, (engine.settings, stale))
            return [(user, each) for user in users for each in self._standing(engine, user)], not stale

    def close(self) -> None:
        if self._helper:
            self._helper[0].terminate()
        self._helper = None

    def _standing(self, engine: Engine, user: str) -> list[Suspect]:
        """Return the suspects that still have the label that was suspected."""
        found = self._found.get(user, (None, []))[1]
        entries = engine.ledger_of(user).labels([each.entry.digest for each in found])
        current = ((each, entries.get(each.entry.digest)) for each in found)
        return [each._replace(entry=entry) for each, entry in current if entry and entry.label == each.entry.label]


def _version(engine: Engine, user: str) -> object:
    state = engine.ledger_of(user).state()
    return state.revision, state.fitted


def _find(settings: Settings, users: Sequence[str]) -> _Found:
    with closing(Engine(settings)) as engine:
        return {user: (_version(engine, user), suspects(engine.ledger_of(user))) for user in users}
