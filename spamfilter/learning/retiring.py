"""Choose which messages of a class go when it holds too many."""

import math

from spamfilter.counts import BULK, DELIBERATE, INFERRED, Label
from spamfilter.store.ledger import Ledger

# Labels that the user gave outlast inferred ones, up to this share of the class. Past it, `sync` could teach nothing.
_PROTECTED_SHARE = 0.9


def beyond(ledger: Ledger, label: Label, keep: int) -> list[str]:
    """List the digests that must go to leave `keep`: the oldest that are not protected."""
    if (count := getattr(ledger.state().totals, label) - keep) <= 0:
        return []
    digests: list[str] = []
    given: dict[str, list[str]] = {BULK: [], DELIBERATE: []}
    for entry in ledger.oldest_first(label):
        digests.append(entry.digest)
        if entry.basis != INFERRED:
            given[entry.basis].append(entry.digest)
        if len(digests) == count and not any(given.values()):  # the usual case with `sync`, which need read no further
            return digests
    protected = set((given[BULK] + given[DELIBERATE])[-math.ceil(_PROTECTED_SHARE * keep) :])
    return [digest for digest in digests if digest not in protected][:count]
