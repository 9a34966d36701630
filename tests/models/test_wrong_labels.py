"""Labels given in bulk or inferred may be doubted; deliberate ones never are."""

import json

import pytest

from spamfilter import scoring
from spamfilter.counts import FEW
from spamfilter.engine import digest
from spamfilter.learning.run import Learning
from spamfilter.store import records
from tests.helpers.stores import audit, cli, engine_on, forget, model, put, teach, undo
from tests.helpers.support import mail, mails

LEFT_IN_INBOX, LEFT_IN_JUNK = mails("spam", 6, first=500), mails("ham", 4, first=500)


@pytest.fixture
def engine(db):
    engine = engine_on(db)
    teach(engine, "ham", mails("ham", 200) + LEFT_IN_INBOX)
    teach(engine, "spam", mails("spam", 200) + LEFT_IN_JUNK, "inferred")
    return engine


def doubted(engine):
    return set(engine.ledger.state().fit.doubted)


def test_wrong_labels_are_doubted_counted_and_listed(engine):
    assert doubted(engine) == set(map(digest, LEFT_IN_INBOX + LEFT_IN_JUNK))
    assert json.loads(cli("status", "--format", "json"))["doubted"] == 10
    assert "Doubted:   10 labels" in cli("status")
    listing = cli("check", "--suspects")
    assert listing.count("  yes  ") == 10
    assert all(scoring.score(engine, raw).subject in listing for raw in LEFT_IN_INBOX + LEFT_IN_JUNK)


def test_they_do_not_stop_spam_being_caught(engine):
    assert {scoring.score(engine, raw).verdict for raw in mails("spam", 30, first=900)} == {"spam"}
    assert {scoring.score(engine, raw).verdict for raw in mails("ham", 30, first=900)} == {"ham"}


@pytest.mark.parametrize("user", ["", "ann"])
def test_ham_left_in_junk_does_not_count_against_its_words(engine, user):
    receipt = mail("ham", 700) + b"zeppelin\n"
    teach(engine, "spam", [receipt], "inferred")

    def clues(**settings):
        return {
            clue.token: clue.spam
            for clue in scoring.explain(engine_on(engine.site, user, **settings), "zeppelin").clues
        }

    assert clues() == {}
    assert scoring.score(engine_on(engine.site, model="multinomial"), "zeppelin").log_odds > 0.5
    teach(engine, "spam", [receipt])
    assert clues() == {"zeppelin": 1}


@pytest.mark.parametrize(("label", "raw"), [("ham", LEFT_IN_INBOX[0]), ("spam", LEFT_IN_JUNK[0])], ids=["ham", "spam"])
def test_teaching_a_message_by_itself_ends_the_doubt_and_undo_brings_it_back(engine, label, raw):
    before = model(engine.site)
    assert teach(engine, label, [raw]).known == 1
    assert digest(raw) not in doubted(engine)
    undo(engine)
    assert model(engine.site) == before


def test_teaching_the_whole_mailbox_again_keeps_a_label_deliberate(engine):
    teach(engine, "ham", LEFT_IN_INBOX[:1])
    teach(engine, "ham", mails("ham", 200) + LEFT_IN_INBOX)
    assert digest(LEFT_IN_INBOX[0]) not in doubted(engine)


@pytest.mark.parametrize(("count", "basis"), [(FEW, "deliberate"), (FEW + 1, "bulk")])
def test_the_size_of_a_run_decides_the_basis(count, basis):
    teach(engine := engine_on(":memory:"), "ham", mails("ham", count))
    assert {entry.basis for entry in engine.ledger.all_entries()} == {basis}


def test_forgetting_doubted_mail_is_exact_even_before_the_refit(engine):
    with Learning(engine, "forget", refit_after=False) as learning:
        learning.forget(engine.identify(LEFT_IN_JUNK[0]))
    assert digest(LEFT_IN_JUNK[0]) not in doubted(engine)
    assert scoring.score(engine, LEFT_IN_JUNK[0]).verdict == "ham"
    forget(engine, LEFT_IN_INBOX + LEFT_IN_JUNK)
    teach(clean := engine_on(":memory:"), "ham", mails("ham", 200))
    teach(clean, "spam", mails("spam", 200))
    assert model(engine.site) == model(clean.site)
    assert audit(engine.ledger) == []


@pytest.mark.parametrize("change", [{"rarities": None}, {"unheard of": 50.0}], ids=["fewer", "more"])
def test_a_fit_with_other_terms_scores_soundly_and_any_lesson_replaces_it(engine, change):
    before, state = model(engine.site), engine.ledger.state()
    weights = {name: weight for name, weight in (state.fit.weights | change).items() if weight is not None}
    put(engine.site, {records.STATE: records.dump_state(state._replace(fit=state.fit._replace(weights=weights)))})
    assert scoring.score(engine, mail("ham", 900)).log_odds < 0 < scoring.score(engine, mail("spam", 900)).log_odds
    teach(engine, "ham", mails("ham", 200))
    assert model(engine.site) == before
