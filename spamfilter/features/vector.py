"""The sparse vector, and how a feature's id is laid out.

An id is 58 bits of hash, then 2 bits that a store uses to keep several kinds of count apart, then 4 bits of field.
"""

from enum import IntEnum
from typing import NamedTuple, Self

from spamfilter._primitives.ints import Ints, pack, unpack

# Stores hold ids, not tokens. So the id space is frozen: the hash, the fields' numbers and how a token is spelled.
SCHEME = "words-1"
BASIS, PRIME = 0xCBF29CE484222325, 0x100000001B3  # FNV-1a, over code points
SCRAMBLE = 0xFF51AFD7ED558CCD  # mixes its bits afterwards
# Which tokens a message yields may improve. Each such change raises this, so that stores know which vectors are stale.
READER = 3

FIELD_MASK = 0b1111
MAX_REPEATS = 255
MAX_FEATURES = 50_000  # distinct ones, from the text
MAX_FIELD_TOKENS = 3000  # in each field of names and terms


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
    MARKUP = 9  # only mail that was learned by reader 1 has it
    PARTS = 10
    SIGNS = 11


FIELD_NAMES = tuple(field.name.lower() for field in Field)


class Vector(NamedTuple):
    ids: Ints  # distinct
    repeats: bytes  # how often each occurs

    def to_bytes(self) -> bytes:
        return pack(self.ids) + self.repeats

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        size, rest = divmod(len(data), 9)
        if rest:
            raise ValueError("a vector is cut short")
        return cls(unpack(memoryview(data)[: 8 * size]), data[8 * size :])
