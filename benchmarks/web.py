"""How long each screen of the web page takes with a full history.

\b
    python -m benchmarks.web

The mail is the sample mail, with new senders and Message-IDs. Before each request a message is delivered and another is
taught, so that no screen is served from what the page remembers alone.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import click

from benchmarks.common import Benchmark, heading, table
from spamfilter import samples, scoring
from spamfilter.actions.correct import teach
from spamfilter.actions.senders import change_rules
from spamfilter.counts import LABELS, Label
from spamfilter.engine import Engine
from spamfilter.history.history import Query
from spamfilter.history.rows import MICROS_PER_DAY
from spamfilter.settings import Settings

USERS, RULES, DAYS = 5, 200, 80


def letters() -> Iterator[tuple[Label, bytes]]:
    """Yield distinct messages without end, half of them spam."""
    chance, models = random.Random(0), [(label, raw) for label in LABELS[:2] for raw in samples.messages(label)]
    for number in range(1 << 62):
        label, raw = chance.choice(models)
        raw = raw.replace(b"Message-ID: <", b"Message-ID: <%d." % number, 1)
        yield label, re.sub(rb"(?m)^From: (.*)", rb"From: Sender <n%d.\1>" % chance.randrange(20_000), raw, count=1)


def deliver(engine: Engine, raw: bytes, user: int, days_ago: float = 0) -> None:
    ((row, detail),) = scoring.score_delivery(engine, raw, "filter", [f"user{user % USERS}"])[1]
    engine.history.add([(row._replace(time=row.time - int(days_ago * MICROS_PER_DAY)), detail)])


def fill(engine: Engine, mail: Iterator[tuple[Label, bytes]], rows: int) -> None:
    """Deliver so many messages, and teach half of them."""
    delivered = [next(mail) for _ in range(rows)]
    teach(engine, (engine.entry(raw, label) for label, raw in delivered[::2]), "learn")
    for number, (_, raw) in enumerate(delivered):
        deliver(engine, raw, number, DAYS * (1 - number / rows))
    change_rules(engine, {f"@shop{number}.example.net": "block" for number in range(RULES)}, "rules import")


def measure(engine: Engine, mail: Iterator[tuple[Label, bytes]], link: str, repeats: int) -> Iterator[list[str]]:
    browser, site = build_opener(ProxyHandler({}), HTTPCookieProcessor()), link.partition("/?")[0]
    token = re.findall('name="token" value="(.*?)"', browser.open(link).read().decode())[0]
    held = (row.id for row in engine.history.search(Query(["spam"])))
    screens = {
        "Mail to check": "/",
        "All mail, last page": "/?view=all&first=1000000",
        "A search of all mail": "/?view=all&q=sender+nowhere",
        "One user's mail": "/?user=user1",
        "A message": f"/mail/{next(held)}",
        "Overview": "/overview",
        "Rules": "/rules",
        "Lessons": "/lessons",
        "Not spam, and the list again": "/act",
    }
    for title, path in screens.items():
        seconds = []
        for number in range(repeats):
            label, raw = next(mail)
            deliver(engine, raw, number)
            teach(engine, [engine.entry(raw, label)], "learn", refit_after=False)
            form = urlencode({"token": token, "do": "ham", "id": next(held)}).encode() if path == "/act" else None
            start = time.perf_counter()
            browser.open(site + path, form).read()
            seconds.append(time.perf_counter() - start)
        yield [title, f"{median(seconds):.2f}", f"{max(seconds):.2f}"]


@click.command(cls=Benchmark, help=__doc__)
@click.option("--rows", type=click.IntRange(200, 50_000), default=50_000, show_default=True)
@click.option("--repeats", type=click.IntRange(1), default=7, show_default=True)
def main(rows: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Engine(Settings(db=f"{folder}/store.db"))) as engine:
        fill(engine, mail := letters(), rows)
        command = [sys.executable, "-m", "spamfilter", "web", "--port", "0", "--db", engine.location]
        start, no_accounts = time.perf_counter(), os.environ | {"SPAMFILTER_CONFIG": os.devnull}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=no_accounts) as page:
            try:
                link = next(line.strip() for line in page.stdout or () if "http://" in line)
                method = f"{rows:,} rows of {USERS} users, half of them taught, and {RULES} rules."
                heading("The web page", f"{method} It started in {time.perf_counter() - start:.1f} s.")
                table(["Screen", "Median seconds", f"Slowest of {repeats}"], measure(engine, mail, link, repeats))
            finally:
                page.terminate()


if __name__ == "__main__":
    main()
