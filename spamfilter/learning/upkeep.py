"""Everything that is done to a store but scoring and teaching. Callers reach it as `Engine.upkeep`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from spamfilter.counts import UNLABELLED, Label
from spamfilter.learning import prune, undoing
from spamfilter.learning.contacts import note_sent
from spamfilter.learning.refit import refit
from spamfilter.learning.rules import change_rules
from spamfilter.learning.suspects import Suspect, suspects
from spamfilter.policy.origin import Sent
from spamfilter.store import audit
from spamfilter.store.base import SITE
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Rule, RuleStep, Run, Step, rule_key

if TYPE_CHECKING:
    from spamfilter.store.backup import Contents


class Checked(NamedTuple):
    messages: int  # in the namespaces that are sound
    problems: dict[str, list[str]]  # by user, for the namespaces that have any
    repairable: bool
    suspects: list[Suspect]


class Upkeep:
    """It works on the ledger's own namespace, except where it says otherwise."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._store = ledger, ledger.store

    def size(self) -> int | None:
        """Return the bytes that the whole store takes, if that can be known."""
        return self._store.size()

    def last_learned(self) -> int:
        return self._ledger.state().revision

    def last_taught(self) -> int:
        """Return when any user last changed a label."""
        return max((Ledger(self._store.for_user(user)).state().revision for user in self._store.users()), default=0)

    def unlabelled(self) -> list[str]:
        return self._ledger.by_age(UNLABELLED, 1 << 31)

    def refit(self) -> None:
        refit(self._ledger)

    def runs(self) -> list[Run]:
        return self._ledger.runs()

    def steps(self, run: Run, most: int) -> list[Step]:
        return [step for _, step in islice(self._ledger.steps(run), min(most, 1 << 31))]

    def rule_steps(self, run: Run, most: int) -> list[RuleStep]:
        return [step for _, step in islice(self._ledger.rule_steps(run), min(most, 1 << 31))]

    def rules(self) -> dict[str, Rule]:
        return self._ledger.rules()

    def change_rules(self, actions: Mapping[str, str | None], description: str) -> Run | None:
        run = change_rules(self._ledger, actions, description)
        undoing.trim_log(self._ledger)
        return run

    def note_sent(self, messages: Sequence[Sent]) -> None:
        note_sent(self._ledger, messages)

    def users(self) -> list[str]:
        """List the users who have a namespace of their own."""
        return [user for user in self._store.users() if user != SITE]

    def users_with_rules(self) -> list[str]:
        return [user for user in self.users() if self._store.for_user(user).keys(rule_key(), 1)]

    def to_undo(self, run_id: str | None = None) -> Run:
        return undoing.to_undo(self._ledger, run_id)

    def to_redo(self, run_id: str | None = None) -> Run:
        return undoing.to_redo(self._ledger, run_id)

    def undo(self, run: Run | None = None, finishing: Callable[[], object] = lambda: None) -> int:
        """Return how many of its changes were spared."""
        return undoing.reverse(self._ledger, run or self.to_undo(), True, finishing)

    def redo(self, run: Run | None = None, finishing: Callable[[], object] = lambda: None) -> int:
        return undoing.reverse(self._ledger, run or self.to_redo(), False, finishing)

    def surplus(self, keep: int | None, before: int | None) -> dict[Label, list[str]]:
        return prune.surplus(self._ledger, keep, before)

    def prune(self, digests: list[str]) -> None:
        prune.prune(self._ledger, digests)

    def check(self, every_user: bool = True, with_suspects: bool = False) -> Checked:
        """Work on a copy, so that others may go on learning."""
        with self._store.snapshot() as still:
            ledgers = {user: Ledger(still.for_user(user)) for user in (still.users() if every_user else [still.user])}
            findings = {user: audit.examine(ledger) for user, ledger in ledgers.items()}
            problems = {user: found.problems for user, found in findings.items() if found.problems}
            return Checked(
                messages=sum(
                    ledger.state().totals.messages for user, ledger in ledgers.items() if user not in problems
                ),
                problems=problems,
                repairable=all(found.cure is not None for found in findings.values()),
                suspects=suspects(Ledger(still)) if with_suspects and not problems else [],
            )

    def repair(self, user: str) -> None:
        """Sum one namespace's ledger again. Other writers wait meanwhile."""
        ledger = Ledger(self._store.for_user(user))
        audit.repair(ledger)
        refit(ledger)

    def backup(self, path: str) -> "Contents":
        """Save every namespace."""
        from spamfilter.store.backup import backup

        return backup(self._store.for_user(SITE), path)

    def restore(self, path: str, force: bool) -> "Contents":
        """Replace every namespace."""
        from spamfilter.store.backup import restore

        return restore(self._store.for_user(SITE), path, force)
