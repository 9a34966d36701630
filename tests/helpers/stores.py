"""Ways to fill a store, and to read back all that it holds."""

import json
import resource
from array import array
from contextlib import closing

import pytest
from click.testing import CliRunner

from spamfilter import Filter, scoring
from spamfilter.actions.undo import plan, reverse
from spamfilter.cli import main
from spamfilter.engine import Engine, digest
from spamfilter.history.rows import MICROS_PER_DAY
from spamfilter.learning.run import Learning
from spamfilter.settings import Settings, load_settings
from spamfilter.store import open_store, records
from spamfilter.store.audit import examine
from spamfilter.store.base import Change
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Identity
from tests.helpers.support import mails


def words(numbers):
    return array("Q", numbers)


def change(values=None, counts=None):
    ids = sorted(counts or {})
    return Change(values or {}, words(ids), words(counts[key] for key in ids))


def put(store, values=None, counts=None):
    store.write(lambda: change(values, counts))


def counts_of(store):
    return {key: count for ids, counts in store.all_counts() for key, count in zip(ids, counts, strict=True)}


def content(store):
    """Return each user's records and counts."""
    namespaces = map(store.for_user, store.users())
    return {
        s.user: ({key: value for page in s.scan("") for key, value in page.items()}, counts_of(s)) for s in namespaces
    }


def model(store):
    """Return what scoring depends on, leaving out times and the log."""
    state = Ledger(store).state()
    return state.totals, state.fit, counts_of(store), store.get([records.HISTOGRAM])[0] or b""


def audit(ledger):
    """List what is wrong with a ledger."""
    return examine(ledger).problems


def engine_on(store, user="", **settings):
    return Engine(Settings(**settings), user, store if hasattr(store, "fetch") else open_store(str(store)))


def teach(engine, label, messages, basis="bulk"):
    with Learning(engine, f"learn --{label}") as learning:
        for raw in messages:
            learning.teach(engine.entry(raw, label, basis))
    return learning.outcome


def forget(engine, messages):
    with Learning(engine, "forget") as learning:
        for raw in messages:
            learning.forget(Identity(digest(raw)))
    return learning.outcome


def undo(engine, is_undo=True):
    return reverse(engine, plan(engine, is_undo))


def redo(engine):
    return undo(engine, is_undo=False)


def deliver(*messages, user="", days_ago=0):
    """Put the verdicts on messages in the history of the commands' store, as delivery would."""
    with closing(Engine(load_settings())) as engine:
        judged = [each for raw in messages for each in scoring.score_delivery(engine, raw, "filter", [user])[1]]
        earlier = [(row._replace(time=row.time - days_ago * MICROS_PER_DAY), detail) for row, detail in judged]
        scoring.record(engine, earlier, pytest.fail)


def train(store, count=20, user=""):
    engine = engine_on(store, user)
    for label in ("ham", "spam"):
        teach(engine, label, mails(label, count))
    return engine


def cli(*args, code=0, stdin=None):
    """Run a command in this process, which is far quicker than `run`, and return stdout and stderr together."""
    result = CliRunner().invoke(main.cli, list(map(str, args)), stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def rows(*args):
    """Return what `history` lists."""
    return [json.loads(line) for line in cli("history", *args, "--format", "jsonl").splitlines()]


def counts():
    """Return the ham and spam that the commands' store has learned."""
    with Filter() as spamfilter:
        return spamfilter.status().ham, spamfilter.status().spam


def file_size_limit(size):
    """Return a `preexec_fn` under which the disk seems full once a file has this size."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
