"""Whole-process times, each taken in turn with its peer's so that both meet the same load. Needs Linux."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import cycle
from pathlib import Path
from statistics import median

import click

from benchmarks.bogofilter import Bogofilter
from benchmarks.common import Benchmark, heading, sections_argument, table
from benchmarks.corpora import ARRIVAL, SHUFFLED, Corpora, Labelled, corpora_argument, split, write_classes, write_mbox
from benchmarks.programs import SPAMFILTER, daemon, installed, run, use_default_settings
from benchmarks.rewriting import REWORDED_SHARE, reworded_copies

SHORT_RUNS = 5  # a job of one message is run this many times more often
TIMES = 10  # large input is this many times the usual


class Store:
    """The command line, on one store."""

    def __init__(self, db: Path) -> None:
        self.db = db

    def __call__(self, *arguments: object, stdin: bytes = b"") -> bytes:
        return run([*SPAMFILTER, *arguments, "--db", self.db], stdin).stdout

    def learn(self, mboxes: dict[str, Path]) -> None:
        for label, mbox in mboxes.items():
            self("learn", f"--{label}", mbox)

    def learn_one(self, messages: Iterator[Labelled]) -> None:
        message = next(messages)
        self("learn", "--spam" if message.is_spam else "--ham", stdin=message.raw)

    def score(self, mbox: Path, rows: int, jobs: int = 1) -> None:
        _expect(rows, self("score", mbox, "--format", "tsv", "--jobs", jobs).count(b"\n") - 1)

    def sizes(self) -> tuple[int, int]:
        """Return the numbers of messages and of features."""
        status = json.loads(self("status", "--format", "json"))
        return status["ham"] + status["spam"], status["features"]


class Bench:
    """Each public method prints one section."""

    def __init__(self, corpora: Corpora, scratch: Path, runs: int, most: int | None) -> None:
        self._corpora, self._scratch, self._runs, self._most = corpora, scratch, runs, most
        self._mail = corpora[SHUFFLED].messages[:most]
        self._training, self._test = split(self._mail)

    def score(self) -> None:
        heading("Scoring", f"An mbox of {len(self._mail):,} messages, after learning half of them.")
        store, bogofilter, mbox, size = self._store, self._bogofilter, self._mbox, len(self._mail)
        self._against_bogofilter(
            "score",
            lambda: store.score(mbox, size, jobs=0),
            lambda: _expect(size, bogofilter("-M", "-T", "-I", mbox).stdout.count(b"\n")),
        )

    def learn(self) -> None:
        heading("Learning", f"{len(self._mail):,} messages into an empty store, ham and then spam.")
        mboxes = write_classes(self._folder() / "mail", self._mail)
        self._against_bogofilter(
            "learn",
            lambda: Store(self._folder() / "db").learn(mboxes),
            lambda: Bogofilter(self._folder()).learn_mboxes(mboxes),
        )

    def start(self) -> None:
        heading("One message", "From start to exit, against an interpreter that only imports two libraries.")
        store, messages = self._store, cycle(self._test)
        self._compare(
            ('`python -c "import click, sqlite3"`', lambda: run([sys.executable, "-c", "import click, sqlite3"])),
            ("`spamfilter score`", lambda: store("score", stdin=next(messages).raw)),
            more=SHORT_RUNS,
        )

    def correct(self) -> None:
        heading("Correcting one message", f"A new label for one of {len(self._training):,} learned, with the refit.")
        store = Store(shutil.copytree(self._store.db.parent, self._folder() / "copy") / "db")
        raw = self._training[0].raw
        labels = cycle([Labelled(not self._training[0].is_spam, raw), self._training[0]])
        self._compare(("`spamfilter learn`", lambda: store.learn_one(labels)), more=SHORT_RUNS)

    def jobs(self) -> None:
        size = TIMES * len(self._mail)
        heading("Two cores", f"Scoring an mbox of {size:,} messages; {len(os.sched_getaffinity(0))} cores are on hand.")
        self._compare(*((f"`--jobs {n}`", partial(self._store.score, self._large_mbox, size, n)) for n in (2, 1)))

    def scale(self) -> None:
        heading("Ten times the mail", "Scoring through a pipe with `--jobs 1`. The large input repeats the small.")
        report = self._folder() / "peak"
        command = [installed("time"), "-f", "%M", "-o", report, *SPAMFILTER, "score", "--format", "tsv", "--jobs", 1]
        command += ["--db", self._store.db]
        peaks: dict[int, list[float]] = {1: [], TIMES: []}

        def score(copies: int, stdin: bytes) -> None:
            _expect(copies * len(self._mail), run(command, stdin).stdout.count(b"\n") - 1)
            peaks[copies].append(int(report.read_text()) / 1024)

        times = in_turn([partial(score, copies, self._mbox.read_bytes() * copies) for copies in peaks], self._runs)
        (short, long), (small, large) = map(median, times), map(median, peaks.values())
        rows = [
            [f"{len(self._mail):,}", f"{short:.2f}", f"{small:.1f}"],
            [f"{TIMES * len(self._mail):,}", f"{long:.2f}", f"{large:.1f}"],
            ["ratio", f"{long / short:.2f}", f"{large / small:.2f}"],
        ]
        table(["Messages", "Seconds", "Peak MiB"], rows)

    def store(self) -> None:
        heading(
            "A large store",
            f"The corpus is copied again and again. Each copy has its own Message-ID, and {REWORDED_SHARE:.0%} of the "
            "words of four letters or more in its body get an ending that only that pass uses, so the vocabulary "
            "grows too. One message that neither store holds is scored or learned.",
        )
        small, runs = self._most or 6000, SHORT_RUNS * self._runs
        copies = reworded_copies(self._mail, TIMES * small + runs)
        stores = [self._taught(copies[:size]) for size in (small, TIMES * small)]
        figures: list[list[float]] = []
        for store, size in zip(stores, (small, TIMES * small), strict=True):
            messages, features = store.sizes()
            _expect(size, messages)
            figures.append([messages, features, sum(f.stat().st_size for f in store.db.parent.iterdir()) / messages])
        for job in (lambda store, new: store("score", stdin=next(new).raw)), Store.learn_one:
            times = in_turn([partial(job, store, iter(copies[-runs:])) for store in stores], runs)
            for row, seconds in zip(figures, times, strict=True):
                row.append(1000 * median(seconds))
        rows = [[f"{figure:,.0f}" for figure in row] for row in figures]
        ratios = [f"× {large / little:.2f}" for little, large in zip(*figures, strict=True)]
        table(["Messages", "Features", "Bytes a message", "Score one, ms", "Learn one, ms"], [*rows, ratios], labels=0)

    def eval(self) -> None:
        heading("Evaluation", "All of SpamAssassin in order of arrival, each message scored and then learned.")
        self._compare(("`spamfilter eval`", lambda: run([*SPAMFILTER, "eval", self._corpora[ARRIVAL].index])))

    def spamc(self) -> None:
        heading("Through the daemon", "A process for each message, which it reads from a pipe. Both get the same mail.")
        spamc, bogofilter, ours, theirs = installed("spamc"), self._bogofilter, cycle(self._test), cycle(self._test)
        with daemon(self._store.db, self._store.db.with_name("log")) as port:

            def ask() -> None:
                command = [spamc, "-F", os.devnull, "-x", "-c", "-d", "127.0.0.1", "-p", port]
                if run(command, next(ours).raw, codes=(0, 1)).stdout.strip() in (b"", b"0/0"):
                    raise click.ClickException("spamc got no score")

            self._compare(
                ("spamc and `spamfilter serve`", ask),
                ("bogofilter", lambda: bogofilter("-T", stdin=next(theirs).raw)),
                more=10 * SHORT_RUNS,
            )

    def _against_bogofilter(self, name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
        self._compare(
            ("bogofilter", one_core()(theirs)),
            (f"`spamfilter {name}` on one core", one_core()(ours)),
            (f"`spamfilter {name}` at default flags, on {len(os.sched_getaffinity(0))} cores", ours),
        )

    def _compare(self, *jobs: tuple[str, Callable[[], object]], more: int = 1) -> None:
        times = in_turn([job for _, job in jobs], more * self._runs)
        rows = (
            [
                name,
                *(f"{1000 * pick(own):,.1f}" for pick in (median, min, max)),
                f"{median(a / b for a, b in zip(own, times[0], strict=True)):.2f}",
            ]
            for (name, _), own in zip(jobs, times, strict=True)
        )
        table([f"{more * self._runs} runs", "Median, ms", "Least", "Most", "Times the first"], rows)

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def _taught(self, messages: Sequence[Labelled]) -> Store:
        store = Store(self._folder() / "db")
        store.learn(write_classes(self._scratch / "lessons", messages))
        return store

    @cached_property
    def _store(self) -> Store:
        return self._taught(self._training)

    @cached_property
    def _bogofilter(self) -> Bogofilter:
        bogofilter = Bogofilter(self._folder())
        bogofilter.learn_mboxes(write_classes(self._scratch / "lessons", self._training))
        return bogofilter

    @cached_property
    def _mbox(self) -> Path:
        return write_mbox(self._scratch / "all", self._mail)

    @cached_property
    def _large_mbox(self) -> Path:
        return write_mbox(self._scratch / "large", self._mail * TIMES)


def in_turn(jobs: Sequence[Callable[[], object]], runs: int) -> list[list[float]]:
    """Return each job's times in seconds."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(runs):
        for job, own in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            own.append(time.perf_counter() - start)
    return times


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this process, and so those that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _expect(expected: int, found: int) -> None:
    if found != expected:
        raise click.ClickException(f"{found:,} messages came out where {expected:,} went in, so the time means nothing")


SECTIONS = {
    section.__name__: section
    for section in (
        *(Bench.score, Bench.learn, Bench.start, Bench.correct, Bench.jobs),
        *(Bench.scale, Bench.store, Bench.eval, Bench.spamc),
    )
}


@click.command(cls=Benchmark)
@corpora_argument
@sections_argument(SECTIONS)
@click.option("--runs", type=click.IntRange(1), default=5, show_default=True, help="Of long jobs; short ones get more.")
@click.option("--messages", type=click.IntRange(10), help="Use only so many, for a quick try. `eval` takes them all.")
def main(corpora: Corpora, sections: Sequence[str], runs: int, messages: int | None) -> None:
    """Time `python -m spamfilter` on SpamAssassin, beside its peers. Name sections to run only those.

    Stores are made in TMPDIR, which should be on a real disk.

    \b
      python -m benchmarks.speed corpora
      python -m benchmarks.speed corpora score learn --runs 9
    """
    with tempfile.TemporaryDirectory() as scratch:
        use_default_settings(Path(scratch))
        bench = Bench(corpora, Path(scratch), runs, messages)
        click.echo(run([*SPAMFILTER, "--version"]).stdout.decode())
        for name in sections:
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
