"""Whatever is done to a store, and wherever it is interrupted, it holds what a plain dictionary does."""

import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from spamfilter.actions import maintain
from spamfilter.counts import LABELS
from spamfilter.engine import digest
from spamfilter.errors import SpamfilterError
from spamfilter.learning.refit import refit
from spamfilter.learning.run import Learning
from spamfilter.store.records import Identity
from tests.helpers.stores import audit, engine_on, model, redo, undo
from tests.helpers.support import mails

POOL = {digest(raw): raw for raw in mails("ham", 4) + mails("spam", 4)}
KINDS = [("ham", "inferred"), ("ham", "deliberate"), ("spam", "inferred"), ("spam", "deliberate")]
# A run is a list of messages, each with a label and its basis, or with None to forget it.
runs = st.lists(st.tuples(st.sampled_from(list(POOL)), st.sampled_from([*KINDS, None])), min_size=1, max_size=6)
commits = st.none() | st.integers(0, 5)  # that succeed before an interruption


class Held(NamedTuple):
    label: str
    basis: str
    age: int


@dataclass
class Past:
    before: dict
    after: dict


class Ledgers(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.held, self.done, self.undone, self.clock = {}, [], [], count()
        self.stack = ExitStack()

    @initialize(backend=st.sampled_from(["memory", "sqlite"]), keep=st.sampled_from([0, 3]))
    def begin(self, backend, keep):
        self.patch = self.stack.enter_context(pytest.MonkeyPatch.context())
        self.patch.setattr("spamfilter.learning.undoing.BATCH", 2)
        self.patch.setattr("spamfilter.learning.prune.BATCH", 2)
        folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        location = ":memory:" if backend == "memory" else f"{folder}/store.db"
        self.keep, self.engine = keep, self.stack.enter_context(closing(engine_on(location, keep=keep)))

    def teardown(self):
        self.stack.close()

    def resumed(self, action, commits):
        """Interrupt an action before one of its commits, and then repeat it, as a user would."""
        with suppress(KeyboardInterrupt), self.interrupted(commits):
            return action()
        assert audit(self.engine.ledger) == []
        return action()

    @contextmanager
    def interrupted(self, commits):
        write, made = self.engine.ledger.store.write, count()

        def write_or_stop(plan):
            if next(made) == commits:
                raise KeyboardInterrupt
            write(plan)

        with self.patch.context() as patch:
            patch.setattr(self.engine.ledger.store, "write", write_or_stop)
            yield

    def retire(self, keep):
        for label in LABELS:
            # With so small a `keep`, every label that was given is protected.
            given = {name: h.basis != "inferred" and h.label != "unlabelled" for name, h in self.held.items()}
            order = sorted((given[name], h.age, name) for name, h in self.held.items() if h.label == label)
            for *_, name in order[:-keep]:
                del self.held[name]

    def expect(self, name, kind):
        """Apply a lesson to the dictionary, and say whether it changed."""
        old = self.held.get(name)
        if not kind:
            self.held.pop(name, None)
        elif old and old.label == kind[0]:
            self.held[name] = old._replace(basis=min(old.basis, kind[1]))  # deliberate sorts first
        elif not (old and old.basis == "deliberate" and kind[1] == "inferred"):
            self.held[name] = Held(*kind, next(self.clock))
        return self.held.get(name) != old

    @rule(lessons=runs, commits=commits)
    def learn(self, lessons, commits):
        """The first commit holds the lessons, and later ones retire and refit."""
        before = dict(self.held)
        runs_before = len(self.engine.ledger.runs())
        commits = commits if not self.keep else commits and None  # with a bound, stop at the start or not at all
        with suppress(KeyboardInterrupt), self.interrupted(commits), Learning(self.engine, "run") as learning:
            for name, kind in lessons:
                learning.teach(self.engine.entry(POOL[name], *kind)) if kind else learning.forget(Identity(name))
        refit(self.engine.ledger)
        changed = commits != 0 and any([self.expect(*lesson) for lesson in lessons])  # noqa: C419
        assert len(self.engine.ledger.runs()) == runs_before + changed
        if changed:
            if self.keep:
                self.retire(self.keep)
            self.done.append(Past(before, dict(self.held)))
            self.undone.clear()  # they can still be redone, but then what changed since is spared

    @rule(commits=commits)
    def undo(self, commits):
        if self.reverses(lambda: undo(self.engine), self.done, commits):
            self.undone.append(self.done.pop())
            self.held = dict(self.undone[-1].before)

    @precondition(lambda self: self.undone)
    @rule(commits=commits)
    def redo(self, commits):
        if self.reverses(lambda: redo(self.engine), self.undone, commits):
            self.done.append(self.undone.pop())
            self.held = dict(self.done[-1].after)

    def reverses(self, action, pasts, commits):
        try:
            self.resumed(action, commits)
        except SpamfilterError as error:
            assert not pasts or (self.keep and "`keep`" in str(error))
            return False
        assert pasts
        return True

    @rule(keep=st.integers(1, 3), commits=commits)
    def prune(self, keep, commits):
        before = dict(self.held)
        self.resumed(lambda: maintain.prune(self.engine, keep, None, force=True), commits)
        self.retire(keep)
        if self.held != before:
            self.done, self.undone = [], []

    @invariant()
    def it_holds_the_dictionary(self):
        entries = sorted(self.engine.ledger.all_entries(), key=lambda entry: entry.time)
        expected = sorted(self.held.items(), key=lambda item: item[1].age)
        assert [entry[:3] for entry in entries] == [(name, held.label, held.basis) for name, held in expected]
        assert audit(self.engine.ledger) == []

    @invariant()
    def the_model_is_that_of_the_set(self):
        with Learning(fresh := engine_on(":memory:"), "all") as learning:
            for name, held in self.held.items():
                learning.teach(fresh.entry(POOL[name], held.label, held.basis))
        assert model(self.engine.site) == model(fresh.site)

    @rule(name=st.sampled_from(list(POOL)))
    def learn_unlabelled(self, name):
        if name not in self.held and not self.keep:
            before = dict(self.held)
            with Learning(self.engine, "run") as learning:
                learning.teach(self.engine.entry(POOL[name], "unlabelled", "inferred"))
            self.held[name] = Held("unlabelled", "inferred", next(self.clock))
            self.done.append(Past(before, dict(self.held)))
            self.undone.clear()


TestLedgers = Ledgers.TestCase
TestLedgers.settings = settings(max_examples=60, stateful_step_count=15)
