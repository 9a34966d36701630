"""Find learned messages whose label the rest of the model contradicts."""

import math
from itertools import islice

from spamfilter.counts import HAM, SPAM
from spamfilter.models.fieldwise import Fieldwise, combine
from spamfilter.models.fitting import Excerpt
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import NO_VECTOR, Entry

_CONTRADICTION = math.log(9)  # nine to one against the label
_LOT = 2000


def suspects(ledger: Ledger) -> list[tuple[float, Entry]]:
    """Score each message as if it had not been learned. Return the worst first, with their log-odds."""
    state, found = ledger.state(), []
    for label in (HAM, SPAM) if state.totals.ready else ():
        entries = ledger.all_entries(label)
        while lot := list(islice(entries, _LOT)):
            vectors = [entry.vector for entry in lot]
            rows = Excerpt(ledger, vectors).held_out_evidence(vectors, label == SPAM, Fieldwise.default_alpha)
            for entry, evidence in zip(lot, rows, strict=True):
                log_odds = sum(combine(evidence, state).values())
                if (-log_odds if label == SPAM else log_odds) > _CONTRADICTION:
                    found.append((log_odds, entry._replace(vector=NO_VECTOR)))
    return sorted(found, key=lambda suspect: -abs(suspect[0]))
