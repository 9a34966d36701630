"""Check, repair and prune the store. `store.backup` saves and restores it, and needs nothing added."""

import math
from itertools import islice
from typing import NamedTuple

from spamfilter.counts import HAM, SPAM, Label
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError
from spamfilter.learning import prune as pruning
from spamfilter.learning.refit import refit
from spamfilter.models.held_out import HeldOutCounts
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING
from spamfilter.store import audit
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import NO_VECTOR, Entry

_CONTRADICTION = math.log(TUNING.suspect_odds)
_BATCH = 2000


class Suspect(NamedTuple):
    entry: Entry
    log_odds: float  # as if it had not been learned
    doubted: bool  # by the model's fit


class Checked(NamedTuple):
    messages: int  # in the namespaces that are sound
    problems: dict[str, list[str]]  # by user, for the namespaces that have any
    repairable: bool
    suspects: list[Suspect]


def check(engine: Engine, every_user: bool = True, with_suspects: bool = False) -> Checked:
    """Compare the counts with the sum of the ledger. It works on a copy, so that others may go on learning."""
    with engine.ledger.store.snapshot() as still:
        ledgers = {user: Ledger(still.for_user(user)) for user in (still.users() if every_user else [still.user])}
        findings = {user: audit.examine(ledger) for user, ledger in ledgers.items()}
        problems = {user: found.problems for user, found in findings.items() if found.problems}
        return Checked(
            messages=sum(ledger.state().totals.messages for user, ledger in ledgers.items() if user not in problems),
            problems=problems,
            repairable=all(found.cure is not None for found in findings.values()),
            suspects=suspects(Ledger(still)) if with_suspects and not problems else [],
        )


def repair(engine: Engine, user: str) -> None:
    """Sum one user's ledger again. Other writers wait meanwhile."""
    audit.repair(ledger := engine.ledger_of(user))
    refit(ledger)


def prune(
    engine: Engine, keep: int | None, before: int | None, dry_run: bool = False, force: bool = False
) -> dict[Label, int]:
    """Retire the messages beyond `keep`, or learned before a time, and return how many of each class that is."""
    going, totals = pruning.surplus(engine.ledger, keep, before), engine.ledger.state().totals
    if not dry_run:
        for label in (HAM, SPAM):
            if not force and 0 < getattr(totals, label) <= len(going[label]):
                raise SpamfilterError(
                    f"that would leave no {label}, and every verdict unsure; add --force to do it anyway"
                )
        pruning.prune(engine.ledger, [digest for digests in going.values() for digest in digests])
    return {label: len(digests) for label, digests in going.items()}


def suspects(ledger: Ledger) -> list[Suspect]:
    """List the labels that the fit doubts, then any others with odds against them, each the worst first."""
    state, found = ledger.state(), []
    doubted, scorer = set(state.fit.doubted), Scorer(state)
    for label in (HAM, SPAM) if state.totals.ready else ():
        entries = ledger.all_entries(label)
        while batch := list(islice(entries, _BATCH)):
            held_out = HeldOutCounts(ledger, [entry.vector for entry in batch])
            held_out.set_aside(ledger.entries(state.fit.doubted_spam).values())
            for entry in batch:
                log_odds = scorer.assess(*held_out.without(entry, label)).log_odds
                if entry.digest in doubted or (-log_odds if label == SPAM else log_odds) > _CONTRADICTION:
                    found.append(Suspect(entry._replace(vector=NO_VECTOR), log_odds, entry.digest in doubted))
    return sorted(found, key=lambda suspect: (not suspect.doubted, -abs(suspect.log_odds)))
