"""Find the recent unread mail whose place a lesson or a rule may have changed.

That is mail that was unsure, and mail that we filed. It is sifted by the vectors in the history, so that only what is
likely to move is downloaded again.
"""

from collections.abc import Container, Sequence
from contextlib import suppress

from spamfilter import scoring
from spamfilter.accounts.copies import Copies
from spamfilter.accounts.placement import NEW_FOR, may_move_again, side_for
from spamfilter.accounts.state import SyncState
from spamfilter.engine import Engine
from spamfilter.errors import SourceError, StoreError
from spamfilter.history.rows import Judgement, Row
from spamfilter.results import Score
from spamfilter.store.base import SITE

MOST_UNSIFTED = 500  # the newest messages, where there is no history to sift by
_BATCH = 500


def last_change(engine: Engine) -> int:
    """Return a number that rises with each lesson and rule that bears on the engine's verdicts."""
    return sum(engine.ledger_of(user).state().clock for user in {SITE, engine.user})


class SecondLook:
    def __init__(self, engine: Engine, state: SyncState, copies: Copies, files_unsure: bool) -> None:
        self._engine, self._state, self._copies, self._files_unsure = engine, state, copies, files_unsure
        self._change = last_change(engine)
        self._rows: dict[str, list[Row]] = {}  # by alias

    def worth_reading(self, now: int, held: Container[str]) -> list[str]:
        if self._state.looked in (0, self._change):
            return []
        messages = self._state.messages
        names = [
            name
            for name, tracked in messages.items()
            if (tracked.placement.undecided or tracked.placement.filed)
            and now - tracked.arrived < NEW_FOR
            and name not in held
            and may_move_again(tracked.placement, self._copies.sightings(name))
        ]
        if self._engine.history.is_on:
            with suppress(StoreError, SourceError):
                return [name for at in range(0, len(names), _BATCH) for name in self._sift(names[at : at + _BATCH])]
        return sorted(names, key=lambda name: messages[name].arrived)[-MOST_UNSIFTED:]

    def correct_history(self, name: str, judgements: Sequence[Judgement]) -> None:
        """Give a moved message's row the verdict that moved it."""
        with suppress(StoreError):
            for row, judgement in zip(self._rows.get(self._state.messages[name].alias, ()), judgements, strict=False):
                self._engine.history.replace(row, judgement)

    def finish(self) -> None:
        self._state.looked = self._change

    def _sift(self, names: list[str]) -> list[str]:
        """Keep the messages whose recorded vectors now call for a move. One that has no row is not ours to move."""
        history, messages, user = self._engine.history, self._state.messages, self._engine.user
        for alias, found in history.find([messages[name].alias for name in names]).items():
            self._rows[alias] = [row for row in found if not user or row.user in (user, "")]
        rows = {name: own[0] for name in names if (own := self._rows.get(messages[name].alias))}
        judgements = [(row, history.detail(row)) for row in rows.values()]
        scores, placements = scoring.estimate(self._engine, judgements), {n: messages[n].placement for n in rows}
        return [
            name
            for name, judgement, score in zip(rows, judgements, scores, strict=True)
            if _is_news(judgement, score)
            and side_for(score, placements[name], self._files_unsure) != placements[name].side
        ]


def _is_news(judgement: Judgement, estimate: Score) -> bool:
    """Say whether an estimate differs from the recorded verdict, in a way that reading the message could bear out."""
    row, detail = judgement
    if estimate.rule and estimate.verdict != "spam" and not detail.contact:  # its sender may be forged
        return False
    if row.truncated and estimate.verdict == "ham" and not estimate.rule:
        return False
    return (estimate.verdict, estimate.rule) != (row.verdict, row.rule)
