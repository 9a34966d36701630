"""Look counts up in blocks held in memory. Compiled; the C types are in blocks.pxd.

A block holds the ids that share their first `depth` bits, as (id, count) pairs in ascending order. Blocks are copied
end to end into one array, and since ids are hashes, a lookup starts about where its id must be.
"""

from spamfilter.features.vector import Words, unpack, zeros

_LOW = 0xFFFFFFFF


class BlockCache:
    def __init__(self, depth: int) -> None:
        self.depth = depth
        self._spans = zeros(1 << depth)  # first pair << 32 | number of pairs; 0 while not loaded
        self._pairs = zeros(2)

    def size(self) -> int:
        """Return the bytes held."""
        return 8 * len(self._pairs)

    def claim(self, ids: Words) -> list[int]:
        """List the blocks that the ids need and that are not here. They count as empty until loaded."""
        numbers = []
        for at in range(len(ids)):
            number = ids[at] >> 32 >> (32 - self.depth)
            if not self._spans[number]:
                self._spans[number] = _LOW + 1
                numbers.append(number)
        return numbers

    def load(self, number: int, block: bytes) -> None:
        self._spans[number] = len(self._pairs) // 2 << 32 | len(block) // 16
        self._pairs += unpack(block)

    def unload(self, numbers: list[int], size: int) -> None:
        """Drop the blocks that were loaded last, going back to an earlier size."""
        for number in numbers:
            self._spans[number] = 0
        del self._pairs[size // 8 :]

    def get(self, ids: Words) -> Words:
        pairs = self._pairs
        counts = view = zeros(len(ids))
        for at in range(len(ids)):
            key = ids[at]
            span = self._spans[key >> 32 >> (32 - self.depth)]
            first, length = span >> 32, span & _LOW
            if not length:
                continue
            row = first + ((key >> (32 - self.depth) & _LOW) * length >> 32)
            while row > first and pairs[2 * row] > key:
                row -= 1
            while row < first + length - 1 and pairs[2 * row] < key:
                row += 1
            if pairs[2 * row] == key:
                view[at] = pairs[2 * row + 1]
        return counts
