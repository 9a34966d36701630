"""`map` on several cores: the same results and errors in the same order. A small input starts no workers.

`jobs` is the number of workers, and `size` gives an item's bytes. pool.py says what the work may do.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

LARGE_INPUT = 2 << 20  # bytes; below this, workers cost more to start than they save
_BATCH_BYTES = 1 << 18
_PER_ITEM = 1000  # the bytes that take as long to read as an empty message does
_AHEAD = 8 << 20  # bytes of input, which keep the workers busy while the caller writes


def ordered_map(
    work: Callable[[list[T]], Iterable[R]], items: Iterable[T], jobs: int, size: Callable[[T], int]
) -> Generator[R, None, None]:
    """Yield the results of `work` on batches of the items. They are drawn ahead, in the caller's thread."""
    failures: list[Exception] = []
    batches, opening = _batches(items, size, failures), list[tuple[list[T], int]]()
    for batch in batches if jobs > 1 else ():
        opening.append(batch)
        if len(opening) > 1 and sum(weight for _, weight in opening) > LARGE_INPUT:
            batches, opening = chain(opening, batches), []  # so that they are freed once they are done
            yield from _in_workers(work, batches, jobs)
            break
    else:
        yield from chain.from_iterable(work(batch) for batch, _ in chain(opening, batches))
    if failures:
        raise failures[0]


def streaming_map(
    work: Callable[[T], R], items: Iterator[T], jobs: int, size: Callable[[T], int]
) -> Generator[R, None, None]:
    """Map over batches that may be slow to come. A thread draws them, so that no result waits for more input."""
    seen = 0
    for item in items:
        if jobs > 1 and seen > LARGE_INPUT:
            break
        yield work(item)
        seen += size(item)
    else:
        return
    from queue import Queue

    from spamfilter._primitives.pool import Pool

    pending: Queue[Callable[[], R] | BaseException | None] = Queue(2 * jobs)

    def draw() -> None:
        try:
            for each in chain([item], items):
                pending.put(pool.submit(each, work))
            pending.put(None)
        except BaseException as error:
            pending.put(error)

    with closing(Pool(work, jobs)) as pool:
        threading.Thread(target=draw, daemon=True).start()
        while result := pending.get():
            if isinstance(result, BaseException):
                raise result
            yield result()


def _batches(items: Iterable[T], size: Callable[[T], int], failures: list[Exception]) -> Iterator[tuple[list[T], int]]:
    """Yield batches with their sizes. An error ends them, and is kept until the items before it are done."""
    batch, weight = [], 0
    try:
        for item in items:
            batch.append(item)
            if (weight := weight + size(item) + _PER_ITEM) >= _BATCH_BYTES:
                yield batch, weight
                batch, weight = [], 0
    except Exception as error:
        failures.append(error)
    if batch:
        yield batch, weight


def _in_workers(
    work: Callable[[list[T]], Iterable[R]], batches: Iterator[tuple[list[T], int]], jobs: int
) -> Iterator[R]:
    from spamfilter._primitives.pool import Pool

    pending, ahead = deque[tuple[Callable[[], Iterable[R]], int]](), 0
    with closing(Pool[list[T], Iterable[R]](lambda batch: list(work(batch)), jobs)) as pool:
        for batch, weight in batches:
            pending.append((pool.submit(batch, work), weight))
            ahead += weight
            while ahead > _AHEAD and len(pending) > 2 * jobs:
                results, done = pending.popleft()
                ahead -= done
                yield from results()
        while pending:
            yield from pending.popleft()[0]()
