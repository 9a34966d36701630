import pytest

from spamfilter.engine import digest
from spamfilter.errors import SourceError, SpamfilterError
from spamfilter.learning.prune import expire, surplus
from spamfilter.learning.run import Learning
from spamfilter.learning.undoing import to_undo
from tests.helpers.stores import audit, content, engine_on, forget, model, teach, train, undo
from tests.helpers.support import mail, mails


def said(outcome):
    return {name: number for name, number in vars(outcome).items() if number}


def held(engine, label):
    return {entry.digest for entry in engine.ledger.all_entries(label)}


def test_the_outcome_counts_each_treatment():
    engine = train(":memory:", 3)
    lessons = [mail("ham", 0), mail("spam", 0), mail("spam", 9), mail("spam", 9)]
    assert said(teach(engine, "spam", lessons)) == {"new": 1, "relabelled": 1, "known": 2}
    assert said(forget(engine, mails("ham", 5))) == {"forgotten": 3, "unknown": 2}


def test_a_run_that_changes_nothing_writes_nothing(db):
    assert said(forget(engine_on(db), mails("ham", 2))) == {"unknown": 2}
    assert not db.exists()
    before = content((engine := train(db, 3)).site)
    teach(engine, "ham", mails("ham", 3))
    assert content(engine.site) == before


def test_a_given_label_outranks_an_implied_one_which_outranks_none():
    engine, raw = engine_on(":memory:"), mail("ham", 0)
    for label, basis, treatment, result in [
        ("unlabelled", "bulk", "new", "unlabelled"),
        ("ham", "inferred", "relabelled", "ham"),
        ("unlabelled", "bulk", "known", "ham"),
        ("spam", "inferred", "relabelled", "spam"),
        ("spam", "bulk", "known", "spam"),
        ("ham", "inferred", "known", "spam"),
        ("ham", "bulk", "relabelled", "ham"),
    ]:
        assert said(teach(engine, label, [raw], basis)) == {treatment: 1}
        assert held(engine, result) == {digest(raw)}
        assert audit(engine.ledger) == []


@pytest.mark.parametrize(("error", "learned"), [(SourceError, 3), (KeyboardInterrupt, 2)])
def test_a_broken_source_keeps_what_was_read_and_an_interrupt_what_was_committed(monkeypatch, error, learned):
    def source():
        yield from mails("ham", 3)
        raise error

    monkeypatch.setattr("spamfilter.learning.run.BATCH_MESSAGES", 2)
    with pytest.raises(error):
        teach(engine := engine_on(":memory:"), "ham", source())
    assert audit(engine.ledger) == []
    assert to_undo(engine.ledger).new == learned
    undo(engine)
    assert content(engine.site)[""][1] == {}


def test_keep_retires_the_oldest_of_each_class_and_undo_brings_them_back():
    engine = engine_on(train(":memory:", 5).site, keep=5)
    before = model(engine.site)
    assert said(teach(engine, "spam", mails("spam", 3, first=5))) == {"new": 3, "retired": 3}
    assert held(engine, "spam") == set(map(digest, mails("spam", 5, first=3)))
    assert len(held(engine, "ham")) == 5
    undo(engine)
    assert model(engine.site) == before


def test_a_run_larger_than_keep_leaves_its_last_and_can_be_undone(monkeypatch):
    monkeypatch.setattr("spamfilter.learning.run.BATCH_MESSAGES", 4)
    monkeypatch.setattr("spamfilter.learning.run.FEW", 0)
    engine = engine_on(train(":memory:", 3).site, keep=3)
    before = model(engine.site)
    teach(engine, "spam", mails("ham", 20))
    assert held(engine, "spam") == set(map(digest, mails("ham", 3, first=17)))
    undo(engine)
    assert model(engine.site) == before


def test_keep_of_zero_is_no_bound():
    assert said(teach(engine_on(":memory:", keep=0), "ham", mails("ham", 3))) == {"new": 3}


def test_a_bounded_store_stops_growing(db):
    engine, sizes = engine_on(db, keep=20), []
    for first in range(0, 600, 20):
        teach(engine, "ham", mails("ham", 20, first))
        sizes.append(db.stat().st_size)
    assert sizes[-1] < 1.2 * sizes[5]
    assert audit(engine.ledger) == []
    undo(engine)
    with pytest.raises(SpamfilterError, match=r"cannot be undone.*`keep`"):
        undo(engine)
    assert held(engine, "ham") == set(map(digest, mails("ham", 20, 560)))


def test_inferred_labels_are_retired_before_older_explicit_ones():
    engine = engine_on(":memory:", keep=5)
    teach(engine, "ham", mails("ham", 3))
    teach(engine, "ham", mails("ham", 10, first=3), "inferred")
    assert held(engine, "ham") == set(map(digest, mails("ham", 3) + mails("ham", 2, first=11)))
    assert surplus(engine.ledger, 2, None)["ham"] == list(map(digest, mails("ham", 1) + mails("ham", 2, first=11)))


def test_a_long_run_that_expires_meanwhile_is_not_half_undone():
    engine = engine_on(":memory:")
    with Learning(engine, "long") as long:
        for raw in mails("ham", 3):
            long.teach(engine.entry(raw, "ham"))
        long.flush()
        expire(engine.ledger, engine.ledger.runs())
        long.teach(engine.entry(mail("ham", 3), "ham"))
    with pytest.raises(SpamfilterError, match="cannot be undone"):
        undo(engine)
    assert (len(held(engine, "ham")), engine.ledger.runs()[0].new) == (4, 4)


def test_a_long_run_that_is_undone_meanwhile_goes_on_as_a_new_one():
    engine = engine_on(":memory:")
    with Learning(engine, "long") as long:
        long.teach(engine.entry(mail("ham", 0), "ham"))
        long.flush()
        undo(engine)
        long.teach(engine.entry(mail("ham", 1), "ham"))
    assert [(run.new, run.undone) for run in engine.ledger.runs()] == [(1, False), (1, True)]


def test_a_class_full_of_bulk_labels_keeps_corrections_and_still_takes_in_inferred_ones():
    engine = engine_on(":memory:", keep=60)
    teach(engine, "ham", mails("ham", 2))
    teach(engine, "ham", mails("ham", 70, first=2))
    teach(engine, "ham", mails("ham", 10, first=100), "inferred")
    assert held(engine, "ham") == set(map(digest, mails("ham", 2) + mails("ham", 52, 20) + mails("ham", 6, 104)))
