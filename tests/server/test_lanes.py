import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from spamfilter.errors import SpamfilterError, StoreError
from spamfilter.server.lanes import Lanes
from spamfilter.server.session import Spool
from spamfilter.server.shared import Shared
from spamfilter.settings import load_settings
from tests.helpers.attachments import attached, pdf
from tests.helpers.daemon import points, request, serving
from tests.helpers.support import json_lines, mail

pytestmark = pytest.mark.slow

_STYLES = "".join(f'<p style="background:{number} {"red " * 450}">x' for number in range(120))
SLOW = {
    "styles": f"Content-Type: text/html\n\n{_STYLES}".encode(),
    "a document": attached(pdf(pages=30_000)),
    "size": mail("ham", 1) + b"more words\n" * 400_000,
}


@contextmanager
def stopped(processes):
    try:
        for process in processes:
            os.kill(process, signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            os.kill(process, signal.SIGCONT)


@pytest.mark.parametrize("kind", SLOW)
def test_plain_mail_is_answered_while_slow_mail_waits(trained, kind):
    with serving("-j1") as daemon, ThreadPoolExecutor() as pool:
        _worker, *scorers = daemon.children()[:3]
        with stopped(scorers):
            slow = [pool.submit(daemon.send, request("CHECK", SLOW[kind])) for _ in range(2)]
            for number in range(30):
                assert b"Spam: True" in daemon.send(request("CHECK", mail("spam", number)))
            assert not any(reply.done() for reply in slow)
        assert all(b"EX_OK" in reply.result() for reply in slow)


def test_mail_with_photos_is_answered_while_slower_mail_waits(trained):
    with serving("-j1") as daemon, ThreadPoolExecutor() as pool:
        with stopped(daemon.children()[2:3]):
            slow = pool.submit(daemon.send, request("CHECK", SLOW["a document"]))
            for _ in range(10):
                assert b"EX_OK" in daemon.send(request("CHECK", attached(b"\x89PNG" + bytes(4_000_000))))
            assert not slow.done()
        assert b"EX_OK" in slow.result()


@pytest.mark.parametrize(("error", "tried"), [(SpamfilterError("its process died"), 2), (StoreError("timed out"), 1)])
def test_only_a_slow_failure_of_the_store_defers_the_whole_queue(trained, error, tried):
    jobs = []

    def failing(job):
        jobs.append(job)
        time.sleep(1.5)
        raise error

    def judge():
        with closing(Spool()) as message, pytest.raises(SpamfilterError):
            message.write(SLOW["size"])
            lanes.judge(message, "", [], "spamd")

    lanes = Lanes(Shared(load_settings()), [failing])
    with ThreadPoolExecutor() as pool:
        for done in [pool.submit(judge) for _ in range(2)]:
            done.result()
    assert len(jobs) == tried


def test_mail_that_moves_on_is_read_whole_and_recorded_once(trained):
    raw = b"Subject: the bill\n" + attached(pdf())
    with serving("-j1") as daemon:
        reply = daemon.send(request("SYMBOLS", raw))
    (row,) = json_lines("history")
    assert (row["log_odds"], row["truncated"]) == (pytest.approx(trained.score(raw).log_odds), False)
    assert points(reply) < 5
