# cython: boundscheck=False, wraparound=False
"""A flat hash table from 64-bit ids to 64-bit sums. Compiled; the C types are in table.pxd.

Ids and sums lie in rows, numbered from 1 in order of first sight. A slot holds a row's number, or 0 if it is empty, and
row 0 has a sum of 0. So the loops need not branch on whether a key is new, which the processor could not predict.
"""

import os
from array import array

from spamfilter import native
from spamfilter.features.vector import Words, zeros
from spamfilter.features.words import same_length

_MASK = 0xFFFFFFFFFFFFFFFF
_SPREAD = int.from_bytes(os.urandom(8)) | 1  # secret, or a sender could choose words that all want one slot
_AHEAD = 16  # keys between asking for memory and needing it
_STRETCH = 128  # keys whose memory is asked for together
_FITS_CACHE = 10_000  # a table of no more ids needs no prefetching, and can afford sparse slots
_ANY = 1 << 31  # more ids than any table holds
_NONE, _ONE = zeros(0), array("Q", [1])


class Table:
    """Sums wrap at 2**64, so adding a two's complement subtracts."""

    def __init__(self, room: int = 256) -> None:
        self._room = max(room, 8)
        self._allocate()

    def clear(self) -> None:
        """A table that has grown goes back to its first size, or each later clearing would be slow."""
        if len(self._ids) > self._room:
            self._allocate()
        self.size = 0
        native.wipe(self._slots)

    def add_each(self, keys: Words, amount: int) -> None:
        """Add one amount under each key."""
        self._add(keys, array("Q", [amount]), 0, len(keys), _ANY, _MASK)

    def add_all(self, keys: Words, amounts: Words, length: int) -> None:
        """Add each of the first amounts under its key."""
        self._add(keys, amounts, 1, min(length, len(keys), len(amounts)), _ANY, _MASK)

    def count(self, keys: Words, length: int, most: int) -> int:
        """Add 1 under each of the first keys, stopping once the table holds `most`. Return how many were taken."""
        return self._add(keys, _ONE, 0, min(length, len(keys)), most, _MASK)

    def put(self, keys: Words, values: Words) -> None:
        self._add(keys, values, 1, same_length(len(keys), len(values)), _ANY, 0)

    def get(self, keys: Words) -> Words:
        """Return each key's sum, 0 where it has none."""
        found = view = zeros(len(keys))
        slots, ids, sums, shift = self._slots, self._ids, self._sums, self._shift
        for start in range(0, len(keys), _STRETCH):
            end = min(start + _STRETCH, len(keys))
            self._prefetch(keys, start, end)
            for at in range(start, end):
                view[at] = sums[slots[_find(slots, ids, shift, keys[at])]]
        return found

    def has(self, key: int) -> bool:
        return self._slots[_find(self._slots, self._ids, self._shift, key)] != 0

    def ids(self) -> Words:
        return self._id_array[1 : self.size + 1]

    def nonzero_ids(self) -> Words:
        ids = view = self.ids()
        kept = 0
        for row in range(1, self.size + 1):
            view[kept] = self._ids[row]
            kept += self._sums[row] != 0
        return ids if kept == self.size else ids[:kept]

    def sums(self) -> Words:
        return self._sum_array[1 : self.size + 1]

    def small_sums(self, ceiling: int) -> bytes:
        """Return the sums, a byte each, none above the ceiling."""
        small = view = bytearray(self.size)
        sums, size = self._sums, self.size
        for row in range(size):
            view[row] = min(sums[row + 1], ceiling)
        return bytes(small)

    def _add(self, keys: Words, amounts: Words, step: int, length: int, most: int, kept: int) -> int:
        """Go by stretches of keys that fit even if all are new. `kept` masks the old sum: all of it, or none."""
        done = 0
        while done < length and self.size < most:
            if 8 * self.size >= 7 * len(self._ids):
                self._grow()
            end = min(length, done + _STRETCH, done + min(len(self._ids) - 1, most) - self.size)
            self._add_stretch(keys, amounts, step, done, end, kept)
            done = end
        return done

    def _add_stretch(self, keys: Words, amounts: Words, step: int, start: int, end: int, kept: int) -> None:
        slots, ids, sums, shift, size = self._slots, self._ids, self._sums, self._shift, self.size
        self._prefetch(keys, start, end)
        for at in range(start, end):
            key = keys[at]
            slot = _find(slots, ids, shift, key)
            row = slots[slot]
            total, new = ((sums[row] & kept) + amounts[at * step]) & _MASK, row == 0
            size += new
            row += size * new
            slots[slot], ids[row], sums[row] = row, key, total
        self.size = size

    def _prefetch(self, keys: Words, start: int, end: int) -> None:
        """Ask for the slots that the keys want, and then for the rows that those name."""
        if self.size <= _FITS_CACHE:
            return
        slots, ids, sums, shift = self._slots, self._ids, self._sums, self._shift
        for at in range(start, end):
            native.prefetch(slots[_home(keys[at], shift)])
        for at in range(start, end):
            row = slots[_home(keys[at], shift)]
            native.prefetch(ids[row])
            native.prefetch(sums[row])

    def _allocate(self) -> None:
        self.size, self._id_array, self._sum_array = 0, zeros(self._room), zeros(self._room)
        self._lay_out()

    def _grow(self) -> None:
        self._ids = self._sums = _NONE  # an array cannot be resized while it is viewed
        self._id_array *= 2  # in place, since fresh memory is slow; what the spare rows hold does not matter
        self._sum_array *= 2
        self._lay_out()

    def _lay_out(self) -> None:
        self._ids, self._sums = self._id_array, self._sum_array
        bits = (2 * len(self._id_array) - 1).bit_length() + (len(self._id_array) < _FITS_CACHE)
        self._slots, self._shift = array("I", [0]) * (1 << bits), 64 - bits
        slots, ids, shift = self._slots, self._ids, self._shift
        for row in range(1, self.size + 1):
            native.prefetch(slots[_home(ids[min(row + _AHEAD, self.size)], shift)])
            slot = _home(ids[row], shift)
            while slots[slot]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = row


def _home(key: int, shift: int) -> int:
    return ((key * _SPREAD) & _MASK) >> shift


def _find(slots: "array[int]", ids: Words, shift: int, key: int) -> int:
    """Find the slot that holds the key, or the empty one that would."""
    slot = _home(key, shift)
    while min(slots[slot], ids[slots[slot]] ^ key):  # with `and`, or even `&`, C would branch on whether it is new
        slot = (slot + 1) & (len(slots) - 1)
    return slot
