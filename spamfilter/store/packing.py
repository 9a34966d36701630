"""Merge and split blocks of counts. Only writing needs this, so only writing pays for numpy."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from spamfilter.features.vector import Words

Pairs = NDArray[np.uint64]  # rows of (id, count), ascending by id


def as_pairs(ids: Words, counts: Words) -> Pairs:
    return np.column_stack([np.frombuffer(ids, np.uint64), np.frombuffer(counts, np.uint64)])


def from_blocks(blocks: Iterable[bytes]) -> Pairs:
    return np.frombuffer(b"".join(blocks), "<u8").reshape(-1, 2)


def overlay(old: Pairs, new: Pairs) -> Pairs:
    """Let new counts replace old ones, and drop those that are 0."""
    ids = np.concatenate([old[:, 0], new[:, 0]])
    order = np.argsort(ids, kind="stable")
    ids, counts = ids[order], np.concatenate([old[:, 1], new[:, 1]])[order]
    wanted = np.append(ids[:-1] != ids[1:], True) & (counts != 0)
    return np.column_stack([ids[wanted], counts[wanted]])


def _starts(pairs: Pairs, depth: int) -> tuple[list[int], list[int]]:
    numbers = pairs[:, 0] >> np.uint64(32) >> np.uint64(32 - depth)
    starts = np.flatnonzero(np.append(len(pairs) > 0, numbers[1:] != numbers[:-1]))
    return numbers[starts].tolist(), [*starts.tolist(), len(pairs)]


def lots(pairs: Pairs, depth: int, size: int) -> Iterator[tuple[list[int], Pairs]]:
    """Group pairs into lots of whole blocks, each with its blocks' numbers."""
    numbers, starts = _starts(pairs, depth)
    for first in range(0, len(numbers), size):
        yield numbers[first : first + size], pairs[starts[first] : starts[min(first + size, len(numbers))]]


def to_blocks(pairs: Pairs, depth: int) -> dict[int, bytes]:
    numbers, starts = _starts(pairs, depth)
    data = pairs.astype("<u8", copy=False).tobytes()
    return {number: data[16 * start : 16 * end] for number, (start, end) in zip(numbers, pairwise(starts), strict=True)}
