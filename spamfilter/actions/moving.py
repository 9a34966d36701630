"""Carry out moves in the saved accounts, and say what became of them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

from spamfilter.accounts.mover import Move, Mover
from spamfilter.accounts.saved import AccountSettings, saved_accounts
from spamfilter.accounts.state import has_seen, sole_sync
from spamfilter.engine import Engine, Identified
from spamfilter.errors import SpamfilterError, StoreError, describe


@dataclass
class Moved:
    """What became of the messages that were to be moved, each named by its alias or digest."""

    wanted: set[str] = field(default_factory=set)
    found: set[str] = field(default_factory=set)
    moved: set[str] = field(default_factory=set)
    spared: set[str] = field(default_factory=set)  # the user has moved them since
    to_junk: bool = False
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        said = []
        if self.moved:
            said.append(f"Moved {self._them(self.moved)} {'into' if self.to_junk else 'out of'} Junk.")
        elif self.found - self.spared and not self.failures:
            said.append("No mail had to be moved.")
        if spared := self.spared - self.moved:
            said.append(f"Did not move {self._them(spared)}: it has been moved since.")
        if self.failures:
            left = self.wanted - self.moved
            said.append(f"Did not move {self._them(left) if left else 'every copy'}: {self.failures[0]}.")
        elif missing := self.wanted - self.found:
            reason = "no saved account has it" if saved_accounts() else "no account is saved"
            said.append(f"Did not move {self._them(missing)}: {reason}.")
        return " ".join(said)

    def _them(self, some: set[str]) -> str:
        return "it" if len(self.wanted) == 1 else "them" if some == self.wanted else f"{len(some)} of them"


def moves_of(engine: Engine, message: Identified, to_junk: bool, owner: str, result: Moved) -> list[Move]:
    """Return a move for each account that may have a message, so that no other is connected to.

    Those are the accounts where sync has seen it, or if there are none and the filter has judged it, all the owner's.
    """
    result.wanted.add(_name(message))
    theirs = [each for each in saved_accounts().values() if _may_be_one(each.user, owner)]
    holding = [each for each in theirs if _has_seen(engine, each, message)]
    if theirs and not holding:
        with suppress(StoreError):
            holding = theirs if engine.history.find([message.alias]) else []
    return [Move(message.digest, message.alias, to_junk, each.location) for each in holding]


def carry_out(engine: Engine, moves: Sequence[Move], result: Moved) -> Iterator[tuple[Move, Move | None]]:
    """Yield each move that an account has dealt with: once for each copy moved, with what takes that back, else once.

    An account that fails is noted in the result, and the others go on.
    """
    result.wanted.update(map(_name, moves))
    for name, settings in saved_accounts().items():
        if own := [move for move in moves if move.account in ("", settings.location)]:
            try:
                yield from _carry_out_in(engine.for_user(settings.user), settings, own, result)
            except (SpamfilterError, OSError) as error:
                result.failures.append(f"{name}: {describe(error)}"[:300])


def _carry_out_in(
    engine: Engine, settings: AccountSettings, moves: list[Move], result: Moved
) -> Iterator[tuple[Move, Move | None]]:
    with (
        closing(settings.open(lambda _: None, waits=False)) as account,
        sole_sync(engine.location, account.location, is_a_pass=False),
    ):
        mover = Mover(engine, account, settings)
        for move in moves:
            back = None
            if places := mover.places(move):
                result.found.add(_name(move))
            for back in mover.carry_out(move, places):
                result.moved.add(_name(move))
                result.to_junk = move.to_junk
                yield move, back
            if not back and move.placement and places:
                result.spared.add(_name(move))
            if not back and (places or move.account):
                yield move, None


def _has_seen(engine: Engine, settings: AccountSettings, message: Identified) -> bool:
    with suppress(SpamfilterError), closing(settings.open(lambda _: None)) as account:  # this does not connect
        return has_seen(engine.for_user(settings.user), account.location, message)
    return False


def _may_be_one(user: str, other: str) -> bool:
    """Say whether two names may be one user's. The milter knows a user by their address, and the site is everyone."""
    return not user or not other or user.partition("@")[0] == other.partition("@")[0]


def _name(message: Identified) -> str:
    return message.alias or message.digest
