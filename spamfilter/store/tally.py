# cython: boundscheck=False, wraparound=False
"""Turn ledger entries into counts. Learning adds through this, and checking sums the whole ledger through it.

Compiled; the C types are in tally.pxd.
"""

from array import array
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from spamfilter._primitives.ints import Ints, pack, unpack, zeros
from spamfilter._primitives.loops import same_length, sort, weighted_sum
from spamfilter._primitives.table import Table
from spamfilter.counts import GUESSED, HOLDERS, KIND_MASK, REPEATS, SHARES, SPAM, UNLABELLED, Totals
from spamfilter.store.records import Entry

_WRAP = 1 << 64
_MASK, _LOW = _WRAP - 1, 0xFFFFFFFF
_SIGNS = 1 << 63 | 1 << 31
_HOLDERS, _REPEATS, _KIND_MASK = HOLDERS, REPEATS, KIND_MASK


class Settled(NamedTuple):
    counts: Ints
    totals: Totals
    histogram: bytes


class Tally:
    """A pending change to counts and totals."""

    def __init__(self, first_id: int = 0, last_id: int = _MASK) -> None:
        """Only the features within a range of ids are counted, so that a large sum can be made in parts."""
        self._first_id, self._last_id = first_id, last_id
        self._table = Table()
        self._totals: Counter[str] = Counter()
        self._readers: Counter[int] = Counter()
        self._keys = self._amounts = zeros(0)  # room to spell out one message's changes

    def size(self) -> int:
        return self._table.size

    def add(self, entry: Entry, sign: int = 1) -> None:
        ids, repeats = entry.vector
        same_length(len(ids), len(repeats))
        self._totals[entry.label] += sign
        self._readers[entry.reader] += sign
        if entry.label != UNLABELLED:
            one = (sign << 32 if entry.label == SPAM else sign) % _WRAP
            self._totals[f"{entry.label}_uses"] += sign * self._count(ids, repeats, _HOLDERS, one)
        elif entry.spam_shares is not None:
            ham, spam = SHARES - entry.spam_shares, entry.spam_shares
            self._count(ids, b"\1" * len(ids), GUESSED, sign * (spam << 32 | ham) % _WRAP)
            self._totals.update(ham_shares=sign * ham, spam_shares=sign * spam)

    def _count(self, ids: Ints, repeats: bytes, kind: int, one: int) -> int:
        """Add a message to one kind of count, and its repeats to REPEATS. Return the number of occurrences."""
        if len(self._keys) < 2 * len(ids):
            self._keys, self._amounts = zeros(2 * len(ids)), zeros(2 * len(ids))
        uses = length = 0
        for at in range(len(ids)):
            uses += repeats[at]
            if self._first_id <= ids[at] <= self._last_id:
                self._keys[length], self._amounts[length] = ids[at] | kind, one
                self._keys[length + 1], self._amounts[length + 1] = ids[at] | _REPEATS, one * (repeats[at] - 1) & _MASK
                length += 1 + (repeats[at] > 1)
        self._table.add_all(self._keys, self._amounts, length)
        return uses

    def read_by(self, before: Mapping[int, int]) -> dict[int, int]:
        """Bring `State.read_by` up to date."""
        return dict(Counter(before) + self._readers)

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
        gained += (ids[at] & _KIND_MASK == _HOLDERS) * ((new[at] != 0) - (old[at] != 0))
    return gained


def _recount(histogram: bytes, ids: Ints, old: Ints, new: Ints) -> bytes:
    """Update the (number of holders, features with that many) pairs that exact Bernoulli scoring needs."""
    pairs, features = unpack(histogram), Table()
    features.put(pairs[::2], pairs[1::2])
    for shift in (0, 32):
        features.add_each(_holders(ids, old, shift), -(1 << shift) % _WRAP)
        features.add_each(_holders(ids, new, shift), 1 << shift)
    numbers = array("Q", sorted(features.nonzero_ids()))
    pairs = numbers * 2
    pairs[::2], pairs[1::2] = numbers, features.get(numbers)
    return pack(pairs)


def _holders(ids: Ints, counts: Ints, shift: int) -> Ints:
    """List one class's number of holders for each feature that has any."""
    holders = view = zeros(len(ids))
    length = 0
    for at in range(same_length(len(ids), len(counts))):
        if ids[at] & _KIND_MASK == _HOLDERS and counts[at] >> shift & _LOW:
            view[length] = counts[at] >> shift & _LOW
            length += 1
    return holders[:length]
