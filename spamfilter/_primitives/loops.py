# cython: boundscheck=False, wraparound=False
"""Loops over arrays of 64-bit words, for scoring and learning, which cannot wait for numpy to load.

Compiled; the C types are in loops.pxd.
"""

from spamfilter._primitives.ints import Ints, zeros

_MASK = 0xFFFFFFFFFFFFFFFF
_FEW = 40  # keys that insertion sorts faster than dealing does


def with_bits(keys: Ints, bits: int) -> Ints:
    """Return the keys with the bits set in each."""
    changed = view = zeros(len(keys))
    for at in range(len(keys)):
        view[at] = keys[at] | bits
    return changed


def weighted_sum(first: Ints, second: Ints, weight: int) -> Ints:
    """Return first + weight * second, word by word."""
    total = view = zeros(len(first))
    for at in range(same_length(len(first), len(second))):
        view[at] = (first[at] + weight * second[at]) & _MASK
    return total


def count_nonzero(values: Ints) -> int:
    count = 0
    for at in range(len(values)):
        count += values[at] != 0
    return count


def sort(keys: Ints) -> None:
    """Sort in place, by the highest byte and then each pile by the next, which no choice of keys can slow."""
    _sort(keys, zeros(len(keys)), 0, len(keys), 56)


def _sort(keys: Ints, spare: Ints, start: int, end: int, shift: int) -> None:
    if end - start <= _FEW or shift < 0:
        _insertion_sort(keys, start, end)
        return
    places = [0] * 256
    for at in range(start, end):
        spare[at - start] = keys[at]
        places[keys[at] >> shift & 255] += 1
    place = start
    for byte in range(256):
        places[byte], place = place, place + places[byte]
    for at in range(end - start):
        byte = spare[at] >> shift & 255
        keys[places[byte]] = spare[at]
        places[byte] += 1
    for byte in range(256):  # each place has come to the end of its pile
        _sort(keys, spare, start, places[byte], shift - 8)
        start = places[byte]


def _insertion_sort(keys: Ints, start: int, end: int) -> None:
    for at in range(start + 1, end):
        key, place = keys[at], at
        while place > start and keys[place - 1] > key:
            keys[place] = keys[place - 1]
            place -= 1
        keys[place] = key


def same_length(first: int, second: int) -> int:
    if first != second:
        raise ValueError("the arrays differ in length")
    return first
