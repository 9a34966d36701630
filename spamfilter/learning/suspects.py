"""Find learned messages whose label the rest of the model contradicts."""

import math
from itertools import islice
from typing import NamedTuple

from spamfilter.counts import HAM, SPAM
from spamfilter.models.held_out import HeldOutCounts
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import NO_VECTOR, Entry

_CONTRADICTION = math.log(TUNING.suspect_odds)
_BATCH = 2000


class Suspect(NamedTuple):
    entry: Entry
    log_odds: float  # as if it had not been learned
    doubted: bool  # by the model's fit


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
