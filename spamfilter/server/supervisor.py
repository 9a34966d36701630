"""The first process: it binds the sockets, forks the others, replaces any that dies, and stops them in order.

Signals stay blocked in every process, and only this one takes them. The others stop when its ends of the
lifeline and the inboxes close, which also happens if it is killed.
"""

import ctypes
import multiprocessing
import os
import resource
import signal
import socket
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from spamfilter.actions.status import advice, own_models
from spamfilter.display import printable
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError, StoreError
from spamfilter.presence import serving
from spamfilter.server.inbox import ask, notify
from spamfilter.server.lanes import SLOW_SECONDS, run_slow_lane
from spamfilter.server.learner import Learner
from spamfilter.server.metrics import Metrics, Prometheus, counting
from spamfilter.server.milter import MilterSession
from spamfilter.server.recorder import Recorder
from spamfilter.server.service import Outlets, Service, log
from spamfilter.server.shared import Shared
from spamfilter.server.worker import Connections, Limits, Protocol, Worker
from spamfilter.settings import Settings
from spamfilter.sockets import Address, listening, show
from spamfilter.store import open_store

FINISH_SECONDS = 15  # for the messages in hand
REFIT_SECONDS = 60  # and then for the learner
_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD}
_WORKER, _LEARNER = "worker", "learner"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class Plan(NamedTuple):
    addresses: Sequence[tuple[Protocol, Address]]
    workers: int
    limits: Limits
    per_user: bool
    allow_tell: bool
    metrics: Address | None = None


class Supervisor:
    def __init__(self, read_settings: Callable[[], Settings], plan: Plan) -> None:
        self._read_settings, self._plan = read_settings, plan
        self._shared = Shared(read_settings())
        self._presence = ExitStack()
        self._listeners: dict[socket.socket, Protocol] = {}
        self._lifeline, self._workers_lifeline = socket.socketpair()
        self._to_learner, self._learners_inbox = socket.socketpair()
        self._slow_lanes = {seconds: socket.socketpair() for seconds in SLOW_SECONDS}  # the way to each, and its inbox
        self._connections = Connections(plan.workers)
        self._jobs: dict[str, Callable[[], None]] = {}
        for place in range(plan.workers):
            self._jobs[f"{_WORKER} {place + 1}"] = partial(self._work, place)
            for seconds in SLOW_SECONDS:
                self._jobs[f"scorer {place + 1} of the {seconds:g}-second lane"] = partial(self._score_slowly, seconds)
        if plan.allow_tell or any(protocol is MilterSession for protocol, _ in plan.addresses):
            self._jobs[_LEARNER] = self._learn
        self._processes: dict[str, BaseProcess] = {}
        self._metrics = Metrics()
        self._metrics_listeners: list[socket.socket] = []
        self._recorder = Recorder(self._shared, partial(log.warning, "%s"), lambda: self._metrics.failure("history"))

    def run(self) -> None:
        signal.signal(signal.SIGCHLD, lambda *_: None)  # some systems drop a signal that has no handler
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        _return_freed_memory()
        _allow_open_files(3 * self._plan.limits.connections + 100)  # a socket and two spools each
        with ExitStack() as stack:
            if self._plan.metrics:
                self._metrics = metrics = stack.enter_context(counting())
                self._metrics_listeners = stack.enter_context(listening(self._plan.metrics))
                self._jobs["metrics"] = partial(self._report, metrics)
            self._serve()
        log.info("stopped")

    def _serve(self) -> None:
        try:
            with ExitStack() as stack:
                for protocol, address in self._plan.addresses:
                    self._listeners |= dict.fromkeys(stack.enter_context(listening(address)), protocol)
                self._look_at_store()
                for name in self._jobs:
                    self._start(name)
                stack.enter_context(self._presence)
                self._show_presence()
                for listener, protocol in self._listeners.items():
                    log.info("%s listening on %s", protocol.name, show(listener.getsockname()))
                for listener in self._metrics_listeners:
                    log.info("metrics listening on %s", show(listener.getsockname()))
                while (received := signal.sigwait(_SIGNALS)) in (signal.SIGCHLD, signal.SIGHUP):
                    self._replace_dead() if received == signal.SIGCHLD else self._reload()
        finally:
            self._lifeline.close()
            _finish([process for name, process in self._processes.items() if name.startswith(_WORKER)], FINISH_SECONDS)
            self._close_all_but()
            _finish(self._processes.values(), REFIT_SECONDS)

    def _reload(self) -> None:
        try:
            settings = self._read_settings()
        except SpamfilterError as error:
            log.warning("the settings stay as they were: %s", printable(str(error)))
            return
        self._shared.publish(settings)
        self._look_at_store()
        self._show_presence()
        log.info("settings read again")

    def _look_at_store(self) -> None:
        """Log what the store lacks. One that is down only gets a warning, since it may come back."""
        with closing(Engine(settings := self._shared.settings)) as engine:
            try:
                self._shared.check_store(engine)
                if (lacking := advice(engine)) and not (self._plan.per_user and own_models(engine)):
                    log.warning("%s", printable(lacking))
            except StoreError as error:
                outcome = "deferred" if settings.on_failure == "defer" else "unscanned"
                log.warning("%s; until it works, mail is %s", printable(str(error)), outcome)

    def _show_presence(self) -> None:
        places = [(protocol.name, each.getsockname()) for each, protocol in self._listeners.items()]
        addresses = [f"{name} {os.path.abspath(at) if isinstance(at, str) else show(at)}" for name, at in places]
        self._presence.close()
        self._presence.enter_context(serving(open_store(self._shared.settings.db).location, addresses))

    def _start(self, name: str) -> None:
        process = multiprocessing.get_context("fork").Process(target=self._jobs[name], name=name)
        process.start()
        self._processes[name] = process

    def _replace_dead(self) -> None:
        if dead := [process for process in self._processes.values() if not process.is_alive()]:
            for process in dead:
                log.warning("%s died with status %s; starting another", process.name, process.exitcode)
                self._start(process.name)
            time.sleep(0.5)  # one that dies at once must not make this a busy loop

    def _work(self, place: int) -> None:
        to_lanes = [way for way, _ in self._slow_lanes.values()]
        self._close_all_but(self._workers_lifeline, self._to_learner, *to_lanes, *self._listeners)
        self._connections.join(place)
        teach = partial(ask, self._to_learner) if self._plan.allow_tell else None
        outlets = Outlets(self._recorder.add, partial(notify, self._to_learner), self._metrics)
        service = Service(self._shared, self._plan.per_user, teach, outlets, [partial(ask, way) for way in to_lanes])
        with self._recorder:
            Worker(service, self._plan.limits, self._connections, self._listeners).run(self._workers_lifeline)

    def _score_slowly(self, seconds: float) -> None:
        self._close_all_but(inbox := self._slow_lanes[seconds][1])
        run_slow_lane(self._shared, seconds, inbox)

    def _report(self, metrics: Prometheus) -> None:
        self._close_all_but(self._workers_lifeline)
        metrics.serve(self._metrics_listeners, self._workers_lifeline, self._shared)

    def _learn(self) -> None:
        self._close_all_but(self._learners_inbox)
        Learner(self._shared).run(self._learners_inbox)

    def _close_all_but(self, *needed: socket.socket) -> None:
        """Close the sockets that this process has no use for, or those at their other ends would wait for ever."""
        lines = self._lifeline, self._workers_lifeline, self._to_learner, self._learners_inbox
        for each in {*lines, *chain.from_iterable(self._slow_lanes.values()), *self._listeners} - {*needed}:
            each.close()


def _finish(processes: Iterable[BaseProcess], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        if process.is_alive():
            log.warning("%s did not finish within %d seconds", process.name, seconds)
            process.kill()
            process.join()


def _return_freed_memory() -> None:
    """Have glibc give memory back. It would keep for each thread as much as the largest message that it has met."""
    with suppress(AttributeError):  # other C libraries
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 1 << 20), (_M_TRIM_THRESHOLD, 4 << 20)):
            ctypes.CDLL(None).mallopt(option, value)


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard))
