import os
import signal
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from spamfilter._primitives.parallel import LARGE_INPUT, ordered_map, streaming_map

# These tests fork the test runner, which has threads of its own.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning")


def in_batches(work, *rest):
    return ordered_map(lambda batch: map(work, batch), *rest)


both = pytest.mark.parametrize("mapped", [in_batches, streaming_map])


def large(_):
    return LARGE_INPUT // 20


def with_pid(item):
    return item, os.getpid()


def is_gone(pid):
    return not os.path.exists(f"/proc/{pid}")


@both
def test_a_large_input_is_shared_out_and_keeps_its_order(mapped):
    items, pids = zip(*mapped(with_pid, iter(range(500)), 3, large), strict=True)
    workers = set(pids) - {os.getpid()}
    assert items == tuple(range(500))
    assert 1 <= len(workers) <= 3
    assert all(map(is_gone, workers))


@both
@pytest.mark.parametrize(("count", "jobs", "size"), [(15, 3, large), (500, 1, large), (1, 3, lambda _: 1 << 30)])
def test_a_small_input_or_one_job_starts_no_worker(mapped, count, jobs, size):
    assert {pid for _, pid in mapped(with_pid, iter(range(count)), jobs, size)} == {os.getpid()}


@both
@pytest.mark.parametrize("fatal", [{100}, range(100, 500)], ids=["one", "all"])
def test_killed_workers_lose_nothing(mapped, fatal):
    caller = os.getpid()

    def work(item):
        if item in fatal and os.getpid() != caller:
            os.kill(os.getpid(), signal.SIGKILL)
        return with_pid(item)

    items, pids = zip(*mapped(work, iter(range(500)), 3, large), strict=True)
    assert items == tuple(range(500))
    assert pids[100] == caller
    assert (pids[-1] == caller) == (499 in fatal)


@both
@pytest.mark.parametrize("at", [5, 200])
@pytest.mark.parametrize("in_input", [False, True])
def test_an_error_comes_after_all_the_results_before_it(mapped, at, in_input):
    def check(item):
        if item == at:
            raise ValueError(item)
        return item

    found = []
    results = mapped(int, map(check, range(500)), 2, large) if in_input else mapped(check, iter(range(500)), 2, large)
    with pytest.raises(ValueError, match=str(at)):
        found.extend(results)
    assert found == list(range(at))


@both
def test_the_caller_does_the_work_if_no_process_can_be_started(mapped, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(mapped(str, iter(range(100)), 2, large)) == list(map(str, range(100)))


def test_input_is_drawn_by_the_caller_and_not_far_ahead_and_closing_leaves_nothing():
    drawn, threads = [], threading.active_count()
    items = (drawn.append(threading.current_thread()) for _ in range(10_000))
    with closing(in_batches(with_pid, items, 2, large)) as results:
        _, worker = next(results)
    assert set(drawn) == {threading.current_thread()}
    assert len(drawn) < 200
    assert is_gone(worker)
    assert threading.active_count() <= threads


def test_workers_end_with_a_caller_that_is_killed():
    script = """
import os
from spamfilter._primitives.parallel import ordered_map
for _ in ordered_map(list, range(100), 3, lambda _: 1 << 20):
    os.kill(os.getpid(), 9)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)  # a worker holds the pipes
    assert (done.returncode, done.stderr) == (-9, b"")
