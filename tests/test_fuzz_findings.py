"""Input that once crashed the readers, or cost them far more than its size. See fuzz/run."""

import itertools
import random
import runpy
import tracemalloc
from array import array
from pathlib import Path

import pytest

import spamfilter
from spamfilter.features.extract import extract
from spamfilter.mail.limits import MAX_HEADER_BYTES
from spamfilter.mail.mime import Walk

ENCLOSED = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
MULTIPART = b"Content-Type: multipart/mixed; boundary=b\n\n"


def peak_bytes(function, *args):
    tracemalloc.start()
    try:
        function(*args)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("head", "unit"),
    [
        pytest.param(ENCLOSED, b"AA=", id="padding throughout base64"),
        pytest.param(b"Subject: a\n\n", b"x\r\r\n", id="stray carriage returns"),
        pytest.param(b"Subject: a\n\n", b"\n>From ", id="escaped From lines"),
    ],
)
def test_many_small_repairs_take_no_memory_each(head, unit):
    raw = head + unit * 30_000
    assert peak_bytes(Walk, raw) < 8 * len(raw)


def test_the_header_limit_holds_for_all_parts_together():
    header = b"X-Filler: " + b"a" * 89 + b"\n"
    raw = MULTIPART + (b"--b\n" + header * 40 + b"\n") * 1000 + b"--b\n\nclosing words"
    assert sum(len(part.headers) for part in Walk(raw).parts) * len(header) < 1.1 * MAX_HEADER_BYTES
    features = extract(raw, spelled=True)
    assert features.truncated
    assert "closing" in features.tokens()["body"]


def test_ids_chosen_to_collide_in_one_process_are_spread_in_the_next():
    """A sender knows the id of every word, and ids that crowd one stretch of the table take quadratic time."""
    source = str(Path(spamfilter.__file__).parent / "_primitives/table.py")  # each run is like a new process
    studied, attacked = (runpy.run_path(source)["Table"] for _ in range(2))
    chance = random.Random(0)
    keys = [chance.getrandbits(64) for _ in range(32_000)]

    def in_slot_order(kind):
        table = kind(len(keys))
        table.add_each(array("Q", chance.sample(keys, len(keys))), 1)
        return table.nonzero_ids()

    def longest_crowd(kind):
        return max(len(list(run)) for hit, run in itertools.groupby(in_slot_order(kind), chosen.__contains__) if hit)

    chosen = set(in_slot_order(studied)[:500])
    assert longest_crowd(studied) > 400
    assert longest_crowd(attacked) < 100
