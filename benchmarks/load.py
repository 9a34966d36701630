"""Hold many spamd clients against the daemon, with learning mixed in. Everything is made up, and stays on loopback.

python -m benchmarks.load
python -m benchmarks.load --clients 50 --seconds 10 --lessons 0
"""

import asyncio
import itertools
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import click

from benchmarks.common import Benchmark, table
from benchmarks.programs import daemon, use_default_settings
from spamfilter import Filter
from spamfilter.counts import HAM, SPAM, Label

TRAINING = 1000  # messages of each class
PATIENCE = 30  # seconds after which a request counts as failed
_VOCABULARY = 30_000
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))


def message(label: Label, number: int) -> bytes:
    """Return about 2.5 kB of words with natural frequencies, a third of which belong to the class."""
    chance = random.Random(f"{label}{number}")
    ranks = chance.choices(range(_VOCABULARY), cum_weights=_ZIPF, k=400)
    words = ["".join(chr(97 + int(digit)) for digit in str(rank)) + ("word" if rank % 3 else label) for rank in ranks]
    head = f"From: {words[0]}@example.com\nSubject: {' '.join(words[:5])}\nMessage-ID: <{number}@{label}.example>\n\n"
    return (head + "\n".join(" ".join(words[at : at + 10]) for at in range(0, len(words), 10)) + "\n").encode()


def request(verb: str, raw: bytes, headers: str = "") -> bytes:
    return f"{verb} SPAMC/1.5\r\n{headers}Content-length: {len(raw)}\r\n\r\n".encode() + raw


class Load:
    """Each request has a connection of its own, as with spamc. A wrong answer counts as a failure."""

    def __init__(self, port: int, seconds: float) -> None:
        self._port = port
        self._checks = [
            (request("CHECK", message(label, -number)), f"Spam: {label == SPAM} ".encode())
            for label in (HAM, SPAM)
            for number in range(1, 251)
        ]
        self._deadline = time.monotonic() + seconds
        self.latencies: dict[str, list[float]] = defaultdict(list)
        self.failures: Counter[str] = Counter()

    async def run(self, clients: int, lessons: float) -> None:
        await asyncio.gather(self._teach(lessons), *(self._check(random.Random(seed)) for seed in range(clients)))

    async def _check(self, chance: random.Random) -> None:
        while time.monotonic() < self._deadline:
            await self._ask("CHECK", *chance.choice(self._checks))

    async def _teach(self, rate: float) -> None:
        """Send lessons at a steady rate, whether or not earlier ones have been answered."""
        async with asyncio.TaskGroup() as lessons:
            for number in itertools.count(TRAINING):
                if not rate or time.monotonic() >= self._deadline:
                    break
                label: Label = SPAM if number % 2 else HAM
                data = request("TELL", message(label, number), f"Message-class: {label}\r\nSet: local\r\n")
                lessons.create_task(self._ask("TELL", data, b"DidSet: local"))
                await asyncio.sleep(1 / rate)

    async def _ask(self, verb: str, data: bytes, expected: bytes) -> None:
        started = time.monotonic()
        try:
            reply = await asyncio.wait_for(self._exchange(data), PATIENCE)
        except OSError as error:
            reply = type(error).__name__.encode()
        if expected in reply:
            self.latencies[verb].append(time.monotonic() - started)
        else:
            self.failures[f"{verb}: {reply[:60]!r}"] += 1

    async def _exchange(self, data: bytes) -> bytes:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        try:
            writer.write(data)
            return await reader.read()
        finally:
            writer.close()


def report(load: Load, elapsed: float) -> None:
    rows = []
    for verb, latencies in sorted(load.latencies.items()):
        ranked = sorted(latencies)
        quantiles = (f"{1000 * ranked[int(share * (len(ranked) - 1))]:.1f}" for share in (0.5, 0.99, 1))
        rows.append([verb, len(ranked), f"{len(ranked) / elapsed:.1f}", *quantiles])
    table(["Request", "Answered", "A second", "p50 ms", "p99 ms", "Most ms"], rows)
    click.echo(f"failures: {load.failures.total()}")
    for failure, count in load.failures.most_common(5):
        click.echo(f"{count:8} {failure}")


@click.command(cls=Benchmark, help=__doc__.splitlines()[0])
@click.option("--clients", type=click.IntRange(1, 900), default=200, show_default=True)
@click.option("--seconds", type=click.FloatRange(1, 3600), default=60, show_default=True)
@click.option("--lessons", type=click.FloatRange(0, 100), default=2, show_default=True, help="TELLs a second.")
def main(clients: int, seconds: float, lessons: float) -> None:
    with tempfile.TemporaryDirectory() as folder, Filter(db := Path(folder, "store.db")) as spamfilter:
        use_default_settings(Path(folder))
        for label in (HAM, SPAM):
            spamfilter.learn((message(label, number) for number in range(TRAINING)), label)
        with daemon(db, db.with_name("log"), "--allow-tell") as port:
            load, started = Load(port, seconds), time.monotonic()
            asyncio.run(load.run(clients, lessons))
            report(load, time.monotonic() - started)
        status = spamfilter.status()
        whole = not spamfilter.check() and status.ham + status.spam == 2 * TRAINING + len(load.latencies["TELL"])
    click.echo(f"store: {'whole, with every lesson in it' if whole else 'WRONG'}")
    sys.exit(0 if whole and not load.failures else 1)


if __name__ == "__main__":
    main()
