# cython: boundscheck=False, wraparound=False
"""A flat hash table from 64-bit ids to 64-bit sums. Compiled; the C types are in table.pxd.

A slot is two words, a tag and a sum, so that a key costs one read from memory. An empty slot is two zeros. The loops
need not branch on whether a key is new, which the processor could not predict.
"""

import os
from array import array

from spamfilter._primitives import native
from spamfilter._primitives.ints import Ints, zeros
from spamfilter._primitives.loops import same_length

_MASK = 0xFFFFFFFFFFFFFFFF
# Both are secret, or a sender could choose words that all want one slot, or one whose tag is 0.
_SPREAD = int.from_bytes(os.urandom(8)) | 1
_SALT = int.from_bytes(os.urandom(8))  # a tag is its key with these bits flipped
_AHEAD = 48  # keys between asking for memory and needing it
_ANY = 1 << 40  # more ids than any table holds
_ONE = array("Q", [1])


class Table:
    """Sums wrap at 2**64, so adding a two's complement subtracts."""

    def __init__(self, room: int = 256) -> None:
        self._first_bits = (2 * max(room, 8) - 1).bit_length()
        self._allocate(self._first_bits)

    def _allocate(self, bits: int) -> None:
        order = array("I", [0]) * ((5 << bits) // 8)  # the slots in use, as they were taken
        self.size, self._bits, self._slots, self._order = 0, bits, zeros(2 << bits), order

    def clear(self) -> None:
        """A table that has grown goes back to its first size, or each later clearing would be slow."""
        if self._bits > self._first_bits:
            self._allocate(self._first_bits)
        slots, order = self._slots, self._order
        for at in range(self.size):
            slots[order[at]] = slots[order[at] + 1] = 0
        self.size = 0

    def add_each(self, keys: Ints, amount: int) -> None:
        """Add one amount under each key."""
        self._add(keys, array("Q", [amount]), 0, len(keys), _ANY, _MASK)

    def add_all(self, keys: Ints, amounts: Ints, length: int) -> None:
        """Add each of the first amounts under its key."""
        self._add(keys, amounts, 1, min(length, len(keys), len(amounts)), _ANY, _MASK)

    def count(self, keys: Ints, length: int, most: int) -> int:
        """Add 1 under each of the first keys, stopping once the table holds `most`. Return how many were taken."""
        return self._add(keys, _ONE, 0, min(length, len(keys)), most, _MASK)

    def put(self, keys: Ints, values: Ints) -> None:
        self._add(keys, values, 1, same_length(len(keys), len(values)), _ANY, 0)

    def get(self, keys: Ints) -> Ints:
        """Return each key's sum, 0 where it has none."""
        found = view = zeros(len(keys))
        slots, bits = self._slots, self._bits
        for at in range(-_AHEAD, len(keys)):
            if at + _AHEAD < len(keys):
                native.prefetch(slots[_home(keys[at + _AHEAD] ^ _SALT, bits)])
            if at >= 0:
                view[at] = slots[_find(slots, bits, keys[at] ^ _SALT) + 1]
        return found

    def has(self, key: int) -> bool:
        return self._slots[_find(self._slots, self._bits, key ^ _SALT)] != 0

    def ids(self) -> Ints:
        """Return the keys in order of first sight."""
        ids = view = zeros(self.size)
        slots, order = self._slots, self._order
        for at in range(self.size):
            view[at] = slots[order[at]] ^ _SALT
        return ids

    def nonzero_ids(self) -> Ints:
        """Return the keys whose sum is not 0, in no order."""
        ids = view = zeros(self.size + 1)
        slots, kept = self._slots, 0
        for slot in range(0, len(slots), 2):
            view[kept] = slots[slot] ^ _SALT
            kept += slots[slot + 1] != 0
        return ids[:kept]

    def sums(self) -> Ints:
        return self.get(self.ids())

    def small_sums(self, ceiling: int) -> bytes:
        """Return the sums, a byte each, none above the ceiling."""
        small = view = bytearray(self.size)
        slots, order = self._slots, self._order
        for at in range(self.size):
            view[at] = min(slots[order[at] + 1], ceiling)
        return bytes(small)

    def _add(self, keys: Ints, amounts: Ints, step: int, length: int, most: int, kept: int) -> int:
        """Go by stretches of keys that fit even if all are new. `kept` masks the old sum: all of it, or none."""
        done = 0
        while done < length and self.size < most:
            if 8 * self.size >= 7 * len(self._order):
                self._grow()
            end = min(length, done + min(len(self._order), most) - self.size)
            self._add_stretch(keys, amounts, step, done, end, kept)
            done = end
        return done

    def _add_stretch(self, keys: Ints, amounts: Ints, step: int, start: int, end: int, kept: int) -> None:
        slots, order, bits, size = self._slots, self._order, self._bits, self.size
        try:
            for at in range(start - _AHEAD, end):
                if at + _AHEAD < end:
                    native.prefetch(slots[_home(keys[at + _AHEAD] ^ _SALT, bits)])
                if at >= start:
                    tag = keys[at] ^ _SALT
                    slot = order[size] = _find(slots, bits, tag)
                    size += slots[slot] == 0
                    slots[slot] = tag
                    slots[slot + 1] = ((slots[slot + 1] & kept) + amounts[at * step]) & _MASK
        finally:  # or after Ctrl-C, in interpreted code, `clear` would leave keys behind
            self.size = size

    def _grow(self) -> None:
        old, old_order, size = self._slots, self._order, self.size
        self._allocate(self._bits + 1)
        slots, order, bits, self.size = self._slots, self._order, self._bits, size
        # In the order of the slots, each array is gone through once. Moving an empty slot changes nothing.
        for at in range(0, len(old), 2):
            slot = _find(slots, bits, old[at])
            slots[slot], slots[slot + 1] = old[at], old[at + 1]
            old[at] = slot  # where it has gone
        for at in range(size):
            order[at] = old[old_order[at]]


def _home(tag: int, bits: int) -> int:
    return 2 * (((tag * _SPREAD) & _MASK) >> (64 - bits))


def _find(slots: Ints, bits: int, tag: int) -> int:
    """Find the slot that holds the tag, or the empty one that would."""
    slot = _home(tag, bits)
    while min(slots[slot], slots[slot] ^ tag):  # with `and`, or even `&`, C would branch on whether it is new
        slot = (slot + 2) & (len(slots) - 1)
    return slot
