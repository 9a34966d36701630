"""Turn ledger entries into counts. Learning adds through this, and checking sums the whole ledger through it."""

from array import array
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.counts import GUESSED, HOLDERS, PLANE_MASK, REPEATS, SHARES, SPAM, UNLABELLED, Totals
from spamfilter.features.table import Table
from spamfilter.features.vector import Words, pack, unpack
from spamfilter.store.records import Entry

_WRAP = 1 << 64


class Settled(NamedTuple):
    counts: Words
    totals: Totals
    histogram: bytes


class Tally:
    """A pending change to counts and totals."""

    def __init__(self) -> None:
        self.table = Table()
        self._totals: Counter[str] = Counter()

    def add(self, entry: Entry, sign: int = 1) -> None:
        ids, repeats = entry.vector
        self._totals[entry.label] += sign
        if entry.label != UNLABELLED:
            one = (sign << 32 if entry.label == SPAM else sign) % _WRAP
            self.table.add_each(ids, HOLDERS, one)
            self._totals[f"{entry.label}_uses"] += sign * self.table.add_repeats(ids, repeats, REPEATS, one)
        elif entry.spam_shares is not None:
            ham, spam = SHARES - entry.spam_shares, entry.spam_shares
            self.table.add_each(ids, GUESSED, sign * (spam << 32 | ham) % _WRAP)
            self._totals.update(ham_shares=sign * ham, spam_shares=sign * spam)

    def changes(self) -> tuple[Words, Words]:
        """Return the ids whose counts change, ascending, and the differences."""
        ids, sums = _view(self.table.ids()), _view(self.table.sums())
        ordered = _words(np.sort(ids[sums != 0]))
        return ordered, self.table.get(ordered)

    def settle(self, ids: Words, differences: Words, counts: Words, totals: Totals, histogram: bytes) -> Settled:
        """Apply `changes` to what a store holds now. Raise ValueError if a count would fall below zero."""
        old = _view(counts)
        new = old + _view(differences)
        if (new & np.uint64(1 << 63 | 1 << 31)).any():
            raise ValueError("its counts are below the sum of its ledger")
        holders = _view(ids) & np.uint64(PLANE_MASK) == HOLDERS
        old_holders, new_holders = old[holders], new[holders]
        gained = self._totals.copy()
        gained["features"] = int(np.count_nonzero(new_holders)) - int(np.count_nonzero(old_holders))
        totals = Totals(*(value + gained[name] for name, value in zip(Totals._fields, totals, strict=True)))
        return Settled(_words(new), totals, _recount(histogram, old_holders, new_holders))


def _recount(histogram: bytes, old: NDArray[np.uint64], new: NDArray[np.uint64]) -> bytes:
    """Update the (number of holders, features with that many) pairs that exact Bernoulli scoring needs."""
    pairs = _view(unpack(histogram)).astype(np.int64)
    before, after = ((words & np.uint64(0xFFFFFFFF), words >> np.uint64(32)) for words in (old, new))
    size = 1 + int(max(numbers.max(initial=0) for numbers in (pairs[::2], *after)))
    features = np.zeros(size, np.int64)
    features[pairs[::2]] = pairs[1::2]
    for half in (0, 1):
        gained, lost = (np.bincount(side[half].astype(np.intp), minlength=size) for side in (after, before))
        features += (gained - lost) << (32 * half)
    numbers = np.flatnonzero(features[1:]) + 1
    return pack(_words(np.column_stack([numbers, features[numbers]]).astype(np.uint64)))


def _view(words: Words) -> NDArray[np.uint64]:
    return np.frombuffer(words, np.uint64)


def _words(numbers: NDArray[np.uint64]) -> Words:
    return array("Q", numbers.tobytes())
