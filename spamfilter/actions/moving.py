"""Carry out moves in the saved accounts, and say what became of them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from spamfilter.accounts.mover import Move, Mover
from spamfilter.accounts.saved import AccountSettings, mailboxes_of, saved_accounts
from spamfilter.accounts.state import is_synced, sole_sync
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError, SpamfilterError, describe
from spamfilter.store.records import shared_name


@dataclass
class Moved:
    """What became of the messages that were to be moved, each named by its alias or digest."""

    wanted: set[str] = field(default_factory=set)
    found: set[str] = field(default_factory=set)
    moved: set[str] = field(default_factory=set)
    way: str = ""
    why_missing: str = ""
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        said, left = [], self.wanted - self.moved
        if self.moved:
            said.append(f"Moved {self._them(self.moved)} {self.way}.")
        if self.failures:
            said.append(f"Did not move {self._them(left) if left else 'every copy'}: {self.failures[0]}.")
        elif missing := self.wanted - self.found:
            said.append(f"Did not move {self._them(missing)}: {self.why_missing}.")
        elif left and not self.moved:
            said.append("No mail had to be moved.")
        return " ".join(said)

    def _them(self, some: set[str]) -> str:
        return "it" if len(self.wanted) == 1 else "them" if some == self.wanted else f"{len(some)} of them"


def carry_out(engine: Engine, moves: Sequence[Move], result: Moved) -> Iterator[tuple[Move, Move | None]]:
    """Carry out moves in every account that they are for. One that fails is noted in the result, and the rest go on.

    Yield each move with the one that takes it back, for the run to keep. A new move is yielded before each copy goes,
    so that an interruption leaves none that cannot be undone. One that takes another back is yielded after it is done,
    so that repeating the command finishes it; it comes with None if its copy was no longer there.
    """
    result.wanted.update(map(shared_name, moves))
    try:
        accounts = saved_accounts()
    except SettingsError as error:
        result.failures.append(str(error))
        return
    missing = "it has been moved or deleted since" if moves and moves[0].placement else "no saved account has it"
    result.why_missing = missing if accounts else "no account is saved"
    for name, settings in accounts.items():
        try:
            for mailbox in mailboxes_of(settings):
                if own := [move for move in moves if _is_for(mailbox, move)]:
                    yield from _carry_out_in(engine.for_user(mailbox.user), mailbox, own, result)
        except (SpamfilterError, OSError) as error:
            result.failures.append(f"{name}: {describe(error)}"[:300])


def _carry_out_in(
    engine: Engine, settings: AccountSettings, moves: list[Move], result: Moved
) -> Iterator[tuple[Move, Move | None]]:
    with closing(settings.open(lambda _: None, waits=False)) as account:
        if is_synced(engine, account.location):  # or a store that is only tried out would move real mail
            with sole_sync(engine.location, account.location, is_a_pass=False):
                mover = Mover(engine, account, settings)
                for move in moves:
                    yield from _carry_out_one(mover, move, result)


def _carry_out_one(mover: Mover, move: Move, result: Moved) -> Iterator[tuple[Move, Move | None]]:
    places, back = mover.places(move), None
    for place, back in mover.plan(move, places):
        if not move.placement:
            yield move, back
        if mover.move(place, move):
            result.moved.add(shared_name(move))
            result.way = mover.way(place, move)
    if places and (back or not move.placement):
        result.found.add(shared_name(move))
    if move.placement and (places or move.account):
        yield move, back


def _is_for(account: AccountSettings, move: Move) -> bool:
    """Say whether a move is for an account. The milter knows a user by their address, and the site is everyone."""
    if move.account:
        return move.account == account.location
    user, owner = account.login or account.user, move.owner
    return not user or not owner or user in (owner, owner.partition("@")[0]) or owner == user.partition("@")[0]
