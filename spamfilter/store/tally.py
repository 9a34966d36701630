# cython: boundscheck=False, wraparound=False
"""Turn ledger entries into counts. Learning adds through this, and checking sums the whole ledger through it.

Compiled; the C types are in tally.pxd.
"""

from array import array
from collections import Counter
from typing import NamedTuple

from spamfilter._primitives.ints import Ints, pack, unpack, zeros
from spamfilter._primitives.loops import same_length, sort, weighted_sum, with_bits
from spamfilter._primitives.table import Table
from spamfilter.counts import GUESSED, HOLDERS, PLANE_MASK, REPEATS, SHARES, SPAM, UNLABELLED, Totals
from spamfilter.store.records import Entry

_WRAP = 1 << 64
_MASK, _LOW = _WRAP - 1, 0xFFFFFFFF
_LOT = 1024
_SIGNS = 1 << 63 | 1 << 31
_HOLDERS, _REPEATS, _PLANE_MASK = HOLDERS, REPEATS, PLANE_MASK


class Settled(NamedTuple):
    counts: Ints
    totals: Totals
    histogram: bytes


class Tally:
    """A pending change to counts and totals."""

    def __init__(self) -> None:
        self._table = Table()
        self._totals: Counter[str] = Counter()
        self._keys = self._amounts = zeros(0)  # room to spell out one message's changes

    def add(self, entry: Entry, sign: int = 1) -> None:
        ids, repeats = entry.vector
        same_length(len(ids), len(repeats))
        self._totals[entry.label] += sign
        if entry.label != UNLABELLED:
            one = (sign << 32 if entry.label == SPAM else sign) % _WRAP
            self._totals[f"{entry.label}_uses"] += sign * self._add_labelled(ids, repeats, one)
        elif entry.spam_shares is not None:
            ham, spam = SHARES - entry.spam_shares, entry.spam_shares
            self._table.add_each(with_bits(ids, GUESSED), sign * (spam << 32 | ham) % _WRAP)
            self._totals.update(ham_shares=sign * ham, spam_shares=sign * spam)

    def _add_labelled(self, ids: Ints, repeats: bytes, one: int) -> int:
        """Count each feature's holder, and its occurrences after the first. Return the number of all occurrences."""
        if len(self._keys) < 2 * len(ids):
            self._keys, self._amounts = zeros(2 * len(ids)), zeros(2 * len(ids))
        uses = length = 0
        for at in range(len(ids)):
            self._keys[length], self._amounts[length] = ids[at] | _HOLDERS, one
            self._keys[length + 1], self._amounts[length + 1] = ids[at] | _REPEATS, one * (repeats[at] - 1) & _MASK
            length += 1 + (repeats[at] > 1)
            uses += repeats[at]
        self._table.add_all(self._keys, self._amounts, length)
        return uses

    def changes(self) -> tuple[Ints, Ints]:
        """Return the ids whose counts change, ascending, and the differences."""
        ids = self._table.nonzero_ids()
        sort(ids)
        return ids, self._table.get(ids)

    def settle(self, ids: Ints, differences: Ints, counts: Ints, totals: Totals, histogram: bytes) -> Settled:
        """Apply `changes` to what a store holds now. Raise ValueError if a count would fall below zero."""
        new = weighted_sum(counts, differences, 1)
        gained = self._totals.copy()
        gained["features"] = _features_gained(ids, counts, new)
        totals = Totals(*(value + gained[name] for name, value in zip(Totals._fields, totals, strict=True)))
        return Settled(new, totals, _recount(histogram, ids, counts, new))


def _features_gained(ids: Ints, old: Ints, new: Ints) -> int:
    gained = 0
    for at in range(same_length(len(ids), len(new))):
        if new[at] & _SIGNS:
            raise ValueError("its counts are below the sum of its ledger")
        gained += (ids[at] & _PLANE_MASK == _HOLDERS) * ((new[at] != 0) - (old[at] != 0))
    return gained


def _recount(histogram: bytes, ids: Ints, old: Ints, new: Ints) -> bytes:
    """Update the (number of holders, features with that many) pairs that exact Bernoulli scoring needs."""
    pairs, features = unpack(histogram), Table()
    features.put(pairs[::2], pairs[1::2])
    keys, amounts, length = zeros(_LOT + 4), zeros(_LOT + 4), 0
    for at in range(len(ids)):
        for half in range(2):
            before, after = old[at] >> 32 * half & _LOW, new[at] >> 32 * half & _LOW
            keys[length], amounts[length] = before, (_MASK << 32 * half) & _MASK
            keys[length + 1], amounts[length + 1] = after, (_LOW + 1) if half else 1
            length += 2 * ((before != after) & (ids[at] & _PLANE_MASK == _HOLDERS))
        if length >= _LOT or at == len(ids) - 1:
            features.add_all(keys, amounts, length)
            length = 0
    numbers = array("Q", sorted(filter(None, features.nonzero_ids())))
    pairs = numbers * 2
    pairs[::2], pairs[1::2] = numbers, features.get(numbers)
    return pack(pairs)
