# cython: boundscheck=False, wraparound=False
"""Blocks of counts: split them, merge them, and look counts up in them. Compiled; the C types are in blocks.pxd.

`pairs` are words that alternate id and count, ascending by id. A block is those whose ids share their first `depth`
bits, which are its number.
"""

from array import array
from collections.abc import Iterable, Iterator

from spamfilter._primitives import native
from spamfilter._primitives.ints import Ints, pack, unpack, zeros
from spamfilter._primitives.loops import same_length

_LOW = 0xFFFFFFFF
_HIGHEST = (1 << 64) - 1
_GAP = array("Q", [_HIGHEST, 0])
_AHEAD = 24  # how many ids ahead to prefetch
_NEAR = 2  # rows past its own that an id is mostly found within; the array always has that many to spare
_SPARE_ROWS = 1 << 19  # kept after unloading, so that a scan reuses its memory


def block_number(key: int, depth: int) -> int:
    return key >> 32 >> (32 - depth)


def from_blocks(blocks: Iterable[bytes]) -> Ints:
    return unpack(b"".join(blocks))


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


class BlockCache:
    """Blocks held in memory, each spread over its own stretch of one array.

    Ids are hashes, so an id's next bits say where it belongs, and it lies there or just after. Gaps hold the highest
    id, and one ends every stretch, so a search always stops.
    """

    def __init__(self, depth: int, spread: float = 1.0) -> None:
        """A wider `spread` takes that many times the memory, and makes searches shorter."""
        self._depth, self._spread = depth, spread
        self._spans = zeros(1 << depth)  # first row << 32 | rows that an id can belong at; 0 while not loaded
        self._pairs, self._rows = _GAP * (2 + _NEAR), 2

    def size(self) -> int:
        """Return the bytes in use."""
        return 16 * self._rows

    def claim(self, ids: Ints) -> list[int]:
        """List the blocks that the ids need and that are not here. They count as empty until loaded."""
        numbers = []
        for at in range(len(ids)):
            number = block_number(ids[at], self._depth)
            if not self._spans[number]:
                self._spans[number] = _LOW + 1
                numbers.append(number)
        return numbers

    def claim_others(self, most: int) -> list[int]:
        """Claim some of the blocks that are not here, whichever they are."""
        numbers: list[int] = []
        for number in range(len(self._spans)):
            if not self._spans[number] and len(numbers) < most:
                self._spans[number] = _LOW + 1
                numbers.append(number)
        return numbers

    def load(self, blocks: list[tuple[int, bytes]]) -> None:
        """Take in claimed blocks, each with its number."""
        new = from_blocks([block for _, block in blocks])
        most = self._rows + int(len(new) // 2 * (self._spread + 1)) + len(blocks) + _NEAR
        self._pairs += _GAP * (most - len(self._pairs) // 2)
        self._lay_out(blocks, new)

    def _lay_out(self, blocks: list[tuple[int, bytes]], new: Ints) -> None:
        pairs, at = self._pairs, 0
        for number, block in blocks:
            length, row = len(block) // 16, self._rows
            span = self._spans[number] = row << 32 | int(length * self._spread)
            end = row + (span & _LOW)
            for gap in range(row, end + length + 1):
                pairs[2 * gap], pairs[2 * gap + 1] = _HIGHEST, 0
            for _ in range(length):
                row = max(row, self._home(new[at], span))
                pairs[2 * row], pairs[2 * row + 1] = new[at], new[at + 1]
                row, at = row + 1, at + 2
            self._rows = max(row, end) + 1

    def unload(self, numbers: list[int], size: int) -> None:
        """Drop the blocks that were loaded last, going back to an earlier size."""
        for number in numbers:
            self._spans[number] = 0
        self._rows = size // 16
        del self._pairs[2 * (self._rows + _SPARE_ROWS) :]

    def get(self, ids: Ints) -> Ints:
        pairs = self._pairs
        counts = view = zeros(len(ids))
        for at in range(len(ids)):
            view[at] = self._home(ids[at], self._spans[block_number(ids[at], self._depth)])
        for at in range(len(ids)):
            ahead = view[min(at + _AHEAD, len(ids) - 1)]
            native.prefetch(pairs[2 * ahead])
            native.prefetch(pairs[2 * (ahead + _NEAR)])
            key, row = ids[at], view[at]
            row += pairs[2 * row] < key  # most searches end within these two steps, which need no branch
            row += pairs[2 * row] < key
            while pairs[2 * row] < key:
                row += 1
            view[at] = pairs[2 * row + 1] * (pairs[2 * row] == key)
        return counts

    def _home(self, key: int, span: int) -> int:
        return (span >> 32) + ((key >> (32 - self._depth) & _LOW) * (span & _LOW) >> 32)
