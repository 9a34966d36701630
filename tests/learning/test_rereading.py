"""A newer reader replaces stale vectors as it meets their messages again."""

import pytest

from spamfilter.engine import digest
from spamfilter.features.vector import READER
from spamfilter.learning.run import Learning
from tests.helpers.stores import audit, cli, engine_on, forget, model, teach, train, undo
from tests.helpers.support import mail, mails

# Another default charset stands in for a better reader: it gives this message other tokens under the same digest.
CHINESE = "Subject: a\n\n发票优惠\n".encode("gb18030")


@pytest.fixture
def newer(db, monkeypatch):
    """An engine of the next revision, on a store that the present one filled."""
    teach(train(db, 3), "spam", [CHINESE])
    monkeypatch.setattr("spamfilter.engine.READER", READER + 1)
    return engine_on(db, default_charset="gb18030")


def entry(engine):
    return engine.ledger.entries([digest(CHINESE)])[digest(CHINESE)]


@pytest.mark.parametrize("label", ["spam", "unlabelled"])
def test_the_vector_is_replaced_and_the_label_and_age_stay(newer, label):
    before, runs = entry(newer), newer.ledger.runs()
    assert "Stale:     7 messages" in cli("status")
    outcome = teach(newer, label, [CHINESE, CHINESE])
    assert (outcome.known, outcome.reread, newer.stale()) == (2, 1, 6)
    assert entry(newer) == before._replace(vector=newer.read(CHINESE).features.vector, reader=READER + 1) != before
    assert (newer.ledger.runs(), audit(newer.ledger)) == (runs, [])
    teach(fresh := engine_on(train(":memory:", 3).site, default_charset="gb18030"), "spam", [CHINESE])
    assert model(newer.site) == model(fresh.site)


@pytest.mark.parametrize("reread", [False, True])
def test_forgetting_and_undoing_stay_exact(newer, reread):
    teach(newer, "spam", [CHINESE] * reread)
    without = model(train(":memory:", 3).site)
    forget(newer, [CHINESE])
    assert model(newer.site) == without
    undo(newer)
    assert entry(newer).reader == READER + reread
    undo(newer)
    assert (model(newer.site), newer.stale(), audit(newer.ledger)) == (without, 6, [])


def test_an_older_reader_leaves_a_newer_vector_alone(newer, db, monkeypatch):
    teach(newer, "spam", [CHINESE])
    before = entry(newer)
    monkeypatch.setattr("spamfilter.engine.READER", READER)
    teach(engine_on(db), "spam", [CHINESE])
    assert entry(newer) == before


def test_rereading_teaches_nothing(newer):
    with Learning(newer, "reread") as learning:
        learning.reread([newer.entry(raw, "ham") for raw in [*mails("spam", 2), mail("ham", 99)]])
    assert (learning.outcome.reread, newer.known()[:2]) == (2, (3, 4))
