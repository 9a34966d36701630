"""Arrays of unsigned 64-bit integers, which hold ids and counts, and their form as bytes."""

import sys
from array import array
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    Ints: TypeAlias = array[int]
else:
    Ints = array

_ZERO = array("Q", [0])


def zeros(size: int) -> Ints:
    return _ZERO * size


def pack(ints: Ints) -> bytes:
    """Write ints little-endian, so that a store moves between machines."""
    return _little_endian(ints).tobytes()


def unpack(data: bytes | memoryview) -> Ints:
    ints = array("Q")
    ints.frombytes(data)
    return _little_endian(ints)


def _little_endian(ints: Ints) -> Ints:
    if sys.byteorder == "big":
        ints = ints[:]
        ints.byteswap()
    return ints
