"""The letters of a message's tokens, kept so that a few can be spelled later. Compiled; the C types are in trail.pxd.

Making a string of every token would take as long as all the rest of reading.
"""

from array import array

from spamfilter._primitives.ints import Ints, zeros
from spamfilter._primitives.table import Table

_USUAL_TOKENS = 1024


class Trail:
    def __init__(self) -> None:
        self._codes = array("I", [0]) * (8 * _USUAL_TOKENS)
        self._marks = zeros(2 * _USUAL_TOKENS)  # for each token: its id, and where its letters end
        self._length = self._marked = self._start = self._end = self._last_start = self._last_end = 0

    def add_letter(self, code: int) -> None:
        if self._length == len(self._codes):
            self._codes = array("I", bytes(self._codes)) * 2
        self._codes[self._length] = code
        self._length += 1

    def end_token(self, key: int) -> None:
        """Give the letters added since the last token their id."""
        self._start, self._end = self._marks[self._marked - 1] if self._marked else 0, self._length
        self._mark(key)

    def add_pair(self, key: int) -> None:
        """Add the token that began a pair, a space, and the newest token."""
        for at in range(self._last_start, self._last_end):
            self.add_letter(self._codes[at])
        self.add_letter(32)
        for at in range(self._start, self._end):
            self.add_letter(self._codes[at])
        self._mark(key)

    def begin_pair(self) -> None:
        self._last_start, self._last_end = self._start, self._end

    def spell(self, ids: Ints) -> dict[int, str]:
        wanted, found, start = Table(), {}, 0
        wanted.add_each(ids, 1)
        for at in range(0, self._marked, 2):
            key, end = self._marks[at], self._marks[at + 1]
            if wanted.has(key) and key not in found:
                found[key] = "".join([chr(self._codes[place]) for place in range(start, end)])
            start = end
        return found

    def _mark(self, key: int) -> None:
        if self._marked == len(self._marks):
            self._marks = array("Q", bytes(self._marks)) * 2
        self._marks[self._marked], self._marks[self._marked + 1] = key, self._length
        self._marked += 2
