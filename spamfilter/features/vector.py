"""The sparse vector, and how a feature's id is laid out.

An id is 58 bits of hash, then 2 bits that a store uses to keep several kinds of count apart, then 4 bits of field.
"""

import sys
from array import array
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

# Stores hold ids, not tokens. Any change to what a message yields is a new scheme, and this one must stay.
SCHEME = "words-1"

FIELD_MASK = 0b1111
MAX_REPEATS = 255
MAX_FEATURES = 50_000
_ZERO = array("Q", [0])

if TYPE_CHECKING:
    Words: TypeAlias = array[int]  # unsigned, of 64 bits
else:
    Words = array


class Field(IntEnum):
    SUBJECT = 0
    BODY = 1
    PAIRS = 2
    STYLE = 3
    SENDER = 4
    ROUTE = 5
    HEADER = 6
    SHAPE = 7
    URL = 8
    MARKUP = 9
    PARTS = 10
    SIGNS = 11


FIELD_NAMES = tuple(field.name.lower() for field in Field)


class Vector(NamedTuple):
    ids: Words  # distinct
    repeats: bytes  # how often each occurs

    def to_bytes(self) -> bytes:
        return b"".join((_little_endian(self.ids), self.repeats))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        size, rest = divmod(len(data), 9)
        if rest:
            raise ValueError("a vector is cut short")
        return cls(unpack(memoryview(data)[: 8 * size]), data[8 * size :])


def zeros(size: int) -> Words:
    return _ZERO * size


def pack(words: Words) -> bytes:
    """Write words little-endian, so that a store moves between machines."""
    return _little_endian(words).tobytes()


def unpack(data: bytes | memoryview) -> Words:
    words = array("Q")
    words.frombytes(data)
    return _little_endian(words)


def _little_endian(words: Words) -> Words:
    if sys.byteorder == "big":
        words = words[:]
        words.byteswap()
    return words
