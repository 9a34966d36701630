"""Find the spam among mail that was learned as ham only because it lay read in the inbox."""

from collections.abc import Sequence

from spamfilter._primitives.loops import weighted_sum
from spamfilter._primitives.table import Table
from spamfilter.models.excerpt import Excerpt
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING
from spamfilter.store.ledger import Ledger

_ONE_HAM_LESS = (1 << 64) - 1  # counts wrap


def spam_among(ledger: Ledger, ham: Sequence[str]) -> set[str]:
    """Name those of these learned ham that would lean to spam had none of them been learned, if most would.

    They are left out together, since like spam would vouch for one another. The other ham must outnumber them.
    """
    state = ledger.state()
    if not state.totals.spam or not 0 < 2 * len(ham) < state.totals.ham:
        return set()
    with ledger.store.reading():
        vectors = {name: entry.vector for name, entry in ledger.entries(ham[: TUNING.sample]).items()}
        excerpt, own = Excerpt(ledger, list(vectors.values())), Table()
    for vector in vectors.values():
        own.add_each(vector.ids, _ONE_HAM_LESS)
    scorer, spam = Scorer(state).without_ham([vector.ids for vector in vectors.values()]), set()
    for name, (ids, _) in vectors.items():
        holders, guesses = excerpt.counts(ids)
        if scorer.assess(ids, weighted_sum(holders, own.get(ids), 1), guesses).log_odds > 0:
            spam.add(name)
    return spam if 2 * len(spam) > len(ham) else set()
