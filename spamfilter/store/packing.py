# cython: boundscheck=False, wraparound=False
"""Merge and split blocks of counts. Compiled; the C types are in packing.pxd.

`pairs` are words that alternate id and count, ascending by id. A block is those whose ids share their first `depth`
bits, which are its number.
"""

from collections.abc import Iterator

from spamfilter._primitives.ints import Ints, pack, zeros
from spamfilter._primitives.loops import same_length
from spamfilter.store.blocks import block_number


def to_blocks(pairs: Ints, depth: int) -> dict[int, bytes]:
    data, blocks, start = pack(pairs), {}, 0
    view, size = pairs, len(pairs) // 2
    while start < size:
        number, end = block_number(view[2 * start], depth), start + 1
        while end < size and block_number(view[2 * end], depth) == number:
            end += 1
        blocks[number] = data[16 * start : 16 * end]
        start = end
    return blocks


def batches(ids: Ints, counts: Ints, depth: int, size: int) -> Iterator[tuple[list[int], Ints, Ints]]:
    """Cut ascending ids and their counts into batches of whole blocks, each with its blocks' numbers."""
    start = 0
    while start < len(ids):
        numbers: list[int] = []
        end = _take_blocks(ids, start, depth, size, numbers)
        yield numbers, ids[start:end], counts[start:end]
        start = end


def overlay(old: Ints, ids: Ints, counts: Ints) -> Ints:
    """Return the pairs with new counts in place of old ones, and without those that are 0."""
    olds, news = len(old) // 2, same_length(len(ids), len(counts))
    merged = pairs = zeros(2 * (olds + news))
    at = new = kept = 0
    while at < olds or new < news:
        if new == news or (at < olds and old[2 * at] < ids[new]):
            key, count = old[2 * at], old[2 * at + 1]
            at += 1
        else:
            key, count = ids[new], counts[new]
            at += at < olds and old[2 * at] == key
            new += 1
        pairs[2 * kept], pairs[2 * kept + 1] = key, count
        kept += count != 0
    return merged[: 2 * kept]


def _take_blocks(ids: Ints, start: int, depth: int, most: int, numbers: list[int]) -> int:
    """List the numbers of the next blocks, and return where their ids end."""
    for at in range(start, len(ids)):
        if at == start or block_number(ids[at], depth) != block_number(ids[at - 1], depth):
            if len(numbers) == most:
                return at
            numbers.append(block_number(ids[at], depth))
    return len(ids)
