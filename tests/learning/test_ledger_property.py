"""The model is a function of the set of labelled messages."""

import tempfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamfilter.counts import LABELS
from spamfilter.engine import digest
from spamfilter.errors import SpamfilterError
from spamfilter.learning.history import undo
from spamfilter.store.audit import audit
from tests.store.helpers import engine_on, model
from tests.support import mails

POOL = mails("ham", 4) + mails("spam", 4)
# A run is a list of messages, each with a label or with None to forget it.
lessons = st.lists(st.tuples(st.sampled_from(POOL), st.sampled_from([*LABELS, "ham", "spam", None])), max_size=8)
histories = st.lists(st.one_of(lessons, lessons, st.just("undo")), min_size=2, max_size=8)


def learn(engine, lessons):
    with engine.learning("run") as learning:
        for raw, label in lessons:
            if label:
                learning.teach(engine.entry(raw, label))
            else:
                learning.forget(digest(raw))


def replay(engine, history):
    """Apply the history to the engine and to a plain dictionary, and return that."""
    labels, earlier = {}, []
    for lessons in history:
        if lessons != "undo":
            learn(engine, lessons)
            before, changed = dict(labels), False
            for raw, label in lessons:
                if label != labels.get(raw) and not (label == "unlabelled" and labels.get(raw)):
                    labels[raw], changed = label, True
            earlier += [before] * changed
        elif earlier:
            undo(engine.ledger)
            labels = earlier.pop()
        else:
            with pytest.raises(SpamfilterError, match="nothing to undo"):
                undo(engine.ledger)
    return {raw: label for raw, label in labels.items() if label}


@pytest.mark.parametrize(("backend", "lot"), [("memory", 5000), ("memory", 2), ("sqlite", 3)])
@settings(max_examples=40)
@given(history=histories)
def test_any_history_equals_learning_the_final_set(backend, lot, history):
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setattr("spamfilter.learning.run._LOT_MESSAGES", lot)
        patch.setattr("spamfilter.learning.history._LOT", lot)
        patch.setattr("spamfilter.learning.run.FEW", 0)
        with closing(engine_on(":memory:" if backend == "memory" else f"{folder}/store.db")) as engine:
            labels = replay(engine, history)
            learn(fresh := engine_on(":memory:"), sorted(labels.items()))
            held = {entry.digest: entry.label for entry in engine.ledger.all_entries()}
            assert held == {digest(raw): label for raw, label in labels.items()}
            assert audit(engine.ledger) == []
            assert model(engine.site) == model(fresh.site)
