"""What the daemon's processes agree on, in memory that they share. Make it before they are forked."""

import json
import mmap

from spamfilter.engine import Engine
from spamfilter.errors import StoreError
from spamfilter.settings import Settings

_REVISION, _HAS_LEARNED = 0, 1  # places of single bytes
_SLOT = 1 << 16  # there are two, so that new settings are never written over those that are being read


class Shared:
    def __init__(self, settings: Settings) -> None:
        self._memory = mmap.mmap(-1, 3 * _SLOT)
        self._read = 0, settings

    @property
    def settings(self) -> Settings:
        """The present settings: the same object until new ones are published."""
        if (revision := self._memory[_REVISION]) != self._read[0]:
            self._read = revision, Settings(*json.loads(self._memory[_slot(revision)]))
        return self._read[1]

    def publish(self, settings: Settings) -> None:
        revision = (self._memory[_REVISION] + 1) % 256
        self._memory[_slot(revision)] = json.dumps(settings).encode().ljust(_SLOT)
        self._memory[_REVISION], self._memory[_HAS_LEARNED] = revision, False

    def check_store(self, engine: Engine, may_be_empty: bool = True) -> None:
        """Raise if a store that had learned mail now has none, for then it would let all spam through in silence."""
        if not may_be_empty and self._memory[_HAS_LEARNED]:
            return
        if engine.known().messages or any(
            engine.ledger_of(user).state().totals.messages for user in engine.site.users()
        ):
            self._memory[_HAS_LEARNED] = True
        elif self._memory[_HAS_LEARNED]:
            raise StoreError(f"{engine.location} has been deleted or emptied; restore it, or SIGHUP to go on empty")


def _slot(revision: int) -> slice:
    start = _SLOT * (1 + revision % 2)
    return slice(start, start + _SLOT)
