# cython: boundscheck=False, wraparound=False
"""Loops over arrays of 64-bit words, for scoring and learning, which cannot wait for numpy to load.

Compiled; the C types are in words.pxd.
"""

from spamfilter.features.vector import Words, zeros

_MASK = 0xFFFFFFFFFFFFFFFF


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


def count_nonzero(values: Words) -> int:
    count = 0
    for at in range(len(values)):
        count += values[at] != 0
    return count


def sort(keys: Words) -> None:
    """Sort in place, a byte at a time, which no choice of keys can slow."""
    spare = zeros(len(keys))
    for shift in range(0, 64, 16):
        _deal(keys, spare, shift)
        _deal(spare, keys, shift + 8)


def _deal(source: Words, target: Words, shift: int) -> None:
    places = [0] * 256
    for at in range(len(source)):
        places[source[at] >> shift & 255] += 1
    start = 0
    for byte in range(256):
        places[byte], start = start, start + places[byte]
    for at in range(len(source)):
        byte = source[at] >> shift & 255
        target[places[byte]] = source[at]
        places[byte] += 1


def same_length(first: int, second: int) -> int:
    if first != second:
        raise ValueError("the arrays differ in length")
    return first
