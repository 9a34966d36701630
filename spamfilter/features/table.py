# cython: boundscheck=False, wraparound=False
"""A flat hash table from 64-bit ids to 64-bit sums. Compiled; the C types are in table.pxd."""

import os
from array import array

from spamfilter.features.vector import Words, zeros

_MASK = 0xFFFFFFFFFFFFFFFF
_SPREAD = int.from_bytes(os.urandom(8)) | 1  # secret, or a sender could choose words that all want one slot
_NONE = zeros(0)
_AHEAD, _FITS_CACHE = 256, 20_000


class Table:
    """Sums by id, in order of first sight. Sums wrap at 2**64, so adding a two's complement subtracts."""

    def __init__(self, room: int = 256) -> None:
        self.size = 0
        self._id_array = self._sum_array = _NONE
        self._make_room(max(room, 1))

    def _make_room(self, room: int) -> None:
        bits = (2 * room - 1).bit_length()
        self._ids = self._id_array = self._id_array + zeros(room - self.size)
        self._sums = self._sum_array = self._sum_array + zeros(room - self.size)
        self._slots = array("I", [0]) * (1 << bits)
        self._shift = 64 - bits
        for row in range(self.size):
            self._slots[self._slot(self._ids[row])] = row + 1

    def add(self, key: int, amount: int) -> None:
        if self.size == len(self._ids):
            self._make_room(2 * self.size)
        # Whether a key is new cannot be predicted, so there is no branch on it: the next free row is made ready,
        # and an empty slot stands for that row.
        free = self.size + 1
        self._ids[free - 1], self._sums[free - 1] = key, 0
        slot = self._home(key)
        while self._ids[(row := self._slots[slot] + free * (self._slots[slot] == 0)) - 1] != key:
            slot = (slot + 1) & (len(self._slots) - 1)
        self._slots[slot] = row
        self._sums[row - 1] = (self._sums[row - 1] + amount) & _MASK
        self.size += row == free

    def clear(self) -> None:
        self.size = 0
        slots = self._slots
        for slot in range(len(slots)):
            slots[slot] = 0

    def add_each(self, keys: Words, plane: int, amount: int) -> None:
        """Add one amount under each key, with the bits of `plane` set in the key."""
        for at in range(len(keys)):
            if at % _AHEAD == 0:
                self._warm(keys, at, plane)
            self.add(keys[at] | plane, amount)

    def count(self, keys: Words, length: int, most: int) -> int:
        """Add 1 under each of the first keys, stopping once the table holds `most`. Return how many were taken."""
        for at in range(min(length, len(keys))):
            if self.size >= most:
                return at
            self.add(keys[at], 1)
        return length

    def add_repeats(self, keys: Words, repeats: bytes, plane: int, amount: int) -> int:
        """Add the amount for each occurrence of a key after its first. Return the number of all occurrences."""
        uses = 0
        for at in range(same_length(len(keys), len(repeats))):
            uses += repeats[at]
            if repeats[at] > 1:
                self.add(keys[at] | plane, (amount * (repeats[at] - 1)) & _MASK)
        return uses

    def put(self, keys: Words, values: Words) -> None:
        for at in range(same_length(len(keys), len(values))):
            self.add(keys[at], 0)
            self._sums[self._slots[self._slot(keys[at])] - 1] = values[at]

    def get(self, keys: Words) -> Words:
        """Return each key's sum, 0 where it has none."""
        found = view = zeros(len(keys))
        for at in range(len(keys)):
            if at % _AHEAD == 0:
                self._warm(keys, at, 0)
            row = self._slots[self._slot(keys[at])]
            if row:
                view[at] = self._sums[row - 1]
        return found

    def has(self, key: int) -> bool:
        return self._slots[self._slot(key)] != 0

    def ids(self) -> Words:
        return self._id_array[: self.size]

    def sums(self) -> Words:
        return self._sum_array[: self.size]

    def small_sums(self, ceiling: int) -> bytes:
        """Return the sums, a byte each, none above the ceiling."""
        small = view = bytearray(self.size)
        for row in range(self.size):
            view[row] = min(self._sums[row], ceiling)
        return bytes(small)

    def _warm(self, keys: Words, start: int, plane: int) -> None:
        """Read where the next keys belong. Nothing depends on it, so the processor waits for many misses at once."""
        if self.size < _FITS_CACHE:
            return
        end, seen = min(start + _AHEAD, len(keys)), 0
        for at in range(start, end):
            seen ^= self._slots[self._home(keys[at] | plane)]
        for at in range(start, end):
            row = max(self._slots[self._home(keys[at] | plane)], 1) - 1
            seen ^= self._ids[row] ^ self._sums[row]
        self._seen = seen  # or the compiler would drop the reads

    def _home(self, key: int) -> int:
        return ((key * _SPREAD) & _MASK) >> self._shift

    def _slot(self, key: int) -> int:
        """Find the slot that holds the key, or the empty one that would."""
        slot = self._home(key)
        while self._slots[slot] and self._ids[self._slots[slot] - 1] != key:
            slot = (slot + 1) & (len(self._slots) - 1)
        return slot


def with_bits(keys: Words, bits: int) -> Words:
    """Return the keys with the bits set in each."""
    changed = view = zeros(len(keys))
    for at in range(len(keys)):
        view[at] = keys[at] | bits
    return changed


def weighted_sum(first: Words, second: Words, weight: int) -> Words:
    """Return first + weight * second, word by word."""
    total = view = zeros(len(first))
    for at in range(same_length(len(first), len(second))):
        view[at] = (first[at] + weight * second[at]) & _MASK
    return total


def same_length(first: int, second: int) -> int:
    if first != second:
        raise ValueError("the arrays differ in length")
    return first
