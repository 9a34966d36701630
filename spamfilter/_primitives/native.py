"""Primitives that compiled code takes straight from C, through native.pxd. This module itself is never compiled."""


def find_byte(data: bytes, byte: int, start: int, end: int) -> int:
    """Return where the byte first is from `start` on, or `end`, which must not be past the data. It is `memchr`."""
    found = data.find(byte, start, end)
    return end if found < 0 else found


def prefetch(element: int) -> None:
    """Fetch an array's element into the cache, without waiting for it.

    A large table misses the cache at almost every key, and a loop that asks some keys ahead hides that wait.
    """
