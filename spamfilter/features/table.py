# cython: boundscheck=False, wraparound=False
"""A flat hash table from 64-bit ids to 64-bit sums. Compiled; the C types are in table.pxd."""

import os
from array import array

from spamfilter.features import cpu
from spamfilter.features.vector import Words, zeros
from spamfilter.features.words import same_length

_MASK = 0xFFFFFFFFFFFFFFFF
_SPREAD = int.from_bytes(os.urandom(8)) | 1  # secret, or a sender could choose words that all want one slot
_NONE = zeros(0)
_AHEAD = 16


class Table:
    """Sums by id, in order of first sight. Sums wrap at 2**64, so adding a two's complement subtracts."""

    def __init__(self, room: int = 256) -> None:
        self.size = 0
        self._id_array, self._sum_array = zeros(max(room, 1)), zeros(max(room, 1))
        self._lay_out()

    def _grow(self) -> None:
        self._ids = self._sums = _NONE  # an array cannot be resized while it is viewed
        self._id_array *= 2  # in place, since fresh memory is slow; what the spare rows hold does not matter
        self._sum_array *= 2
        self._lay_out()

    def _lay_out(self) -> None:
        self._ids, self._sums = self._id_array, self._sum_array
        bits = (2 * len(self._id_array) - 1).bit_length()
        self._slots, self._shift = array("I", [0]) * (1 << bits), 64 - bits
        for row in range(self.size):
            cpu.prefetch(self._slots[self._home(self._ids[min(row + _AHEAD, self.size - 1)])])
            slot = self._home(self._ids[row])
            while self._slots[slot]:
                slot = (slot + 1) & (len(self._slots) - 1)
            self._slots[slot] = row + 1

    def add(self, key: int, amount: int) -> None:
        if self.size == len(self._ids):
            self._grow()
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

    def add_each(self, keys: Words, amount: int) -> None:
        """Add one amount under each key."""
        for at in range(len(keys)):
            self._look_ahead(keys, at, len(keys))
            self.add(keys[at], amount)

    def add_all(self, keys: Words, amounts: Words, length: int) -> None:
        """Add each of the first amounts under its key."""
        for at in range(length):
            self._look_ahead(keys, at, length)
            self.add(keys[at], amounts[at])

    def count(self, keys: Words, length: int, most: int) -> int:
        """Add 1 under each of the first keys, stopping once the table holds `most`. Return how many were taken."""
        for at in range(min(length, len(keys))):
            if self.size >= most:
                return at
            self.add(keys[at], 1)
        return length

    def put(self, keys: Words, values: Words) -> None:
        for at in range(same_length(len(keys), len(values))):
            self._look_ahead(keys, at, len(keys))
            self.add(keys[at], 0)
            self._sums[self._slots[self._slot(keys[at])] - 1] = values[at]

    def get(self, keys: Words) -> Words:
        """Return each key's sum, 0 where it has none."""
        found = view = zeros(len(keys))
        for at in range(len(keys)):
            self._look_ahead(keys, at, len(keys))
            row = self._slots[self._slot(keys[at])]
            if row:
                view[at] = self._sums[row - 1]
        return found

    def has(self, key: int) -> bool:
        return self._slots[self._slot(key)] != 0

    def ids(self) -> Words:
        return self._id_array[: self.size]

    def nonzero_ids(self) -> Words:
        ids = view = self.ids()
        kept = 0
        for row in range(self.size):
            view[kept] = self._ids[row]
            kept += self._sums[row] != 0
        return ids if kept == self.size else ids[:kept]

    def sums(self) -> Words:
        return self._sum_array[: self.size]

    def small_sums(self, ceiling: int) -> bytes:
        """Return the sums, a byte each, none above the ceiling."""
        small = view = bytearray(self.size)
        for row in range(self.size):
            view[row] = min(self._sums[row], ceiling)
        return bytes(small)

    def _look_ahead(self, keys: Words, at: int, length: int) -> None:
        """Ask for a far key's slot, and for the row in a nearer key's slot."""
        if at + 2 * _AHEAD < length:
            cpu.prefetch(self._slots[self._home(keys[at + 2 * _AHEAD])])
            row = max(self._slots[self._home(keys[at + _AHEAD])], 1) - 1
            cpu.prefetch(self._ids[row])
            cpu.prefetch(self._sums[row])

    def _home(self, key: int) -> int:
        return ((key * _SPREAD) & _MASK) >> self._shift

    def _slot(self, key: int) -> int:
        """Find the slot that holds the key, or the empty one that would."""
        slot = self._home(key)
        while self._slots[slot] and self._ids[self._slots[slot] - 1] != key:
            slot = (slot + 1) & (len(self._slots) - 1)
        return slot
