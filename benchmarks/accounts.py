"""How long `sync` takes over Maildirs, and how well `setup` forecasts."""

import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import click

from benchmarks.common import Benchmark, heading, sections_argument, table
from benchmarks.corpora import ARRIVAL, Corpora, Labelled, corpora_argument
from spamfilter import scoring
from spamfilter.accounts.job import Job
from spamfilter.accounts.maildir import Maildir
from spamfilter.accounts.sync import sync
from spamfilter.actions import correct
from spamfilter.counts import HAM, SPAM
from spamfilter.engine import Engine
from spamfilter.settings import Settings
from spamfilter.setup.forecast import forecast
from spamfilter.store import IN_MEMORY

LEARNED, UNSURE = 400, 500  # messages, for a second look
SAVED, NEXT = 1500, 500  # for a forecast


def write_maildir(folder: Path, messages: Iterable[bytes], flags: str = "") -> Path:
    for box in ("cur", "new", "tmp"):
        (folder / box).mkdir(parents=True, exist_ok=True)
    for raw in messages:
        (folder / "cur" / f"{os.urandom(8).hex()}:2,{flags}").write_bytes(raw)
    return folder


def _teach(engine: Engine, messages: Iterable[Labelled]) -> None:
    correct.teach(engine, [engine.entry(each.raw, SPAM if each.is_spam else HAM) for each in messages], "learn")


def second_look(corpora: Corpora) -> None:
    heading("A second look", f"A pass after one lesson, with {UNSURE} unsure and unread messages in the inbox.")
    mail = corpora[f"{ARRIVAL} shuffled"].messages

    def row(history_days: int) -> list[str]:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Engine(Settings(db=f"{folder}/store.db", history_days=history_days))) as engine,
        ):
            _teach(engine, mail[:LEARNED])
            unsure = [each for each in mail[LEARNED:] if scoring.score(engine, each.raw).verdict == "unsure"]
            stamp = b"Received: by mx.example.org id %d\nMessage-ID: <%d@example.org>\n"
            inbox = write_maildir(Path(folder), (stamp % (n, n) + unsure[n % len(unsure)].raw for n in range(UNSURE)))
            write_maildir(inbox / ".Junk", [])
            sync(job := Job(engine, Maildir(folder, click.echo), {}, move=True), time.time)
            _teach(engine, [mail[LEARNED]])
            start, report = time.perf_counter(), sync(job, time.time)
            return ["on" if history_days else "off", f"{time.perf_counter() - start:.2f}", str(report.done["file"])]

    table(["History", "Seconds", "Moved"], map(row, (30, 0)))


def forecasts(corpora: Corpora) -> None:
    heading("The forecast", f"The ham of {SAVED:,} messages and their last 150 spam are learned; {NEXT} follow.")

    def row(name: str, end: int) -> list[str]:
        mail, engine = corpora[name].messages, Engine(Settings(db=IN_MEMORY))
        saved = mail[end - SAVED : end]
        _teach(engine, [each for each in saved if not each.is_spam] + [each for each in saved if each.is_spam][-150:])
        said = forecast(engine, {engine.identify(each.raw).digest: at + 1 for at, each in enumerate(saved)}).text
        caught = [scoring.score(engine, each.raw).verdict == "spam" for each in mail[end : end + NEXT] if each.is_spam]
        return [name, f"{end:,}", said.partition("(")[2].partition(")")[0], f"{sum(caught) / max(len(caught), 1):.0%}"]

    names = [name for name in corpora if name == ARRIVAL or name.startswith("enron")]
    rows = (row(name, end) for name in names for end in range(SAVED, len(corpora[name].messages) - NEXT + 1, SAVED))
    table(["Corpus", "Up to message", "Forecast", "Then caught"], rows)


SECTIONS = {"second-look": second_look, "forecast": forecasts}


@click.command(cls=Benchmark)
@corpora_argument
@sections_argument(SECTIONS)
def main(corpora: Corpora, sections: tuple[str, ...]) -> None:
    """Measure the work on accounts.

    \b
      python -m benchmarks.accounts corpora
    """
    for section in sections:
        SECTIONS[section](corpora)


if __name__ == "__main__":
    main()
