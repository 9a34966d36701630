"""A hint to the processor. This module is never compiled: compiled code gets the macro in cpu.pxd in its place."""


def prefetch(element: int) -> None:
    """Fetch an array's element into the cache, without waiting for it.

    A large table misses the cache at almost every key, and a loop that asks some keys ahead hides that wait.
    """
