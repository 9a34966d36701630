"""Carry mail from one file to another so that it comes out whole, whatever fails on the way.

Nothing is written until the verdict is known. A signal cuts the scoring short, but never the copying.
"""

import os
import select
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from spamfilter.errors import SpamfilterError
from spamfilter.mail.exports import rejoined
from spamfilter.mail.headers import Header
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.mail.mbox import Splitter
from spamfilter.mail.stamp import X_SPAM, message_start, replace_headers, stamped

Judge = Callable[[bytes], Sequence[Header]]

_CHUNK_BYTES = 1 << 20
_PATIENCE = 2.0  # seconds that silent input is waited for after a signal


class Passthrough:
    """Takes file descriptors, and takes over the process's signals."""

    def __init__(self, source: int = 0, sink: int = 1) -> None:
        self._source, self._sink = source, sink
        self._interruption: SpamfilterError | None = None
        self._cut_short: SpamfilterError | None = None
        self._scoring = False
        self._input = self._read()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._interrupt)

    def copy(self) -> None:
        """Write the input unchanged."""
        if not os.isatty(self._source):
            self._write(self._input)

    def message(self, judge: Judge, family: bytes = X_SPAM) -> None:
        """Write one message with the headers that `judge` gives it; on any failure, write it unchanged and raise."""
        self._relay(lambda start: stamped(chain(_pieces(start), self._input), judge(start), family), MAX_MESSAGE_BYTES)

    def mbox(self, judge: Judge, family: bytes = X_SPAM) -> None:
        """Do the same for all the messages of an mbox, or for none. It is held in memory."""

        def rewrite(whole: bytes) -> Iterable[bytes]:
            splitter = Splitter(whole)
            pieces = splitter.feed(whole[message_start(whole) :]) + splitter.close()
            messages = list(chain.from_iterable(rejoined([pieces])))
            blank_lines = whole[: len(whole) - sum(map(len, messages))]
            return [blank_lines, *(replace_headers(raw, judge(raw), family) for raw in messages)]

        self._relay(rewrite, float("inf"))

    def _relay(self, rewrite: Callable[[bytes], Iterable[bytes]], enough: float) -> None:
        start = self._read_past(enough)
        try:
            try:
                self._scoring = True
                if self._interruption:
                    raise self._interruption
                output = rewrite(start)
            finally:
                self._scoring = False
        except BaseException:
            self._write(chain([start], self._input))
            raise
        self._write(output)
        if self._cut_short:
            raise self._cut_short

    def _read_past(self, size: float) -> bytes:
        held = bytearray()
        while len(held) <= size and (chunk := next(self._input, b"")):
            held += chunk
        return bytes(held)

    def _read(self) -> Iterator[bytes]:
        while True:
            if select.select([self._source], [], [], _PATIENCE)[0]:
                if not (chunk := os.read(self._source, _CHUNK_BYTES)):
                    return
                yield chunk
            elif self._interruption:
                self._cut_short = self._interruption
                return

    def _write(self, chunks: Iterable[bytes]) -> None:
        with open(self._sink, "wb", closefd=False) as sink:
            sink.writelines(chunks)

    def _interrupt(self, number: int, _: object) -> None:
        self._interruption = SpamfilterError(f"stopped by {signal.Signals(number).name}")
        if self._scoring:
            self._scoring = False
            raise self._interruption


def _pieces(data: bytes) -> Iterator[bytes]:
    return (data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES))
