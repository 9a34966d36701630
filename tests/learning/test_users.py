"""Each user's learning lies on top of the site's."""

from spamfilter import scoring
from tests.helpers.stores import cli, content, engine_on, forget, teach, train
from tests.helpers.support import mail, mails

PROBES = mails("ham", 3, first=500) + mails("spam", 3, first=500)


def test_a_new_user_is_protected_at_once(trained, db):
    site = engine_on(db)
    scores = scoring.score_batch(site.for_user("ann"), PROBES)
    assert scores == scoring.score_batch(site, PROBES)
    assert [score.verdict for score in scores] == ["ham"] * 3 + ["spam"] * 3
    assert site.site.users() == [""]


def test_one_users_learning_never_changes_anothers_scores(db):
    site = train(db)
    ann, bob = site.for_user("ann"), site.for_user("bob")
    teach(bob, "ham", mails("ham", 1, first=40))
    before = [scoring.score_batch(engine, PROBES) for engine in (site, bob)]
    teach(ann, "ham", mails("spam", 30))
    teach(ann, "spam", mails("ham", 30))
    assert scoring.score_batch(ann, PROBES) != before[0]
    assert [scoring.score_batch(engine, PROBES) for engine in (site, bob)] == before


def test_a_correction_moves_the_score_and_forgetting_it_moves_it_back(db):
    ann, raw = train(db).for_user("ann"), mail("spam", 0)
    before = scoring.score(ann, raw)
    teach(ann, "ham", [raw])
    assert scoring.score(ann, raw).log_odds < before.log_odds
    forget(ann, [raw])
    assert scoring.score(ann, raw) == before


def test_a_user_sees_what_the_site_learns_later(db):
    ann = engine_on(db, "ann")
    assert scoring.score(ann, PROBES[0]).verdict == "unsure"
    train(db)
    assert scoring.score(ann, PROBES[0]).verdict == "ham"


def test_forget_undo_and_prune_stay_on_the_users_namespace(db):
    site = train(db, 3)
    before = content(site.site)[""]
    assert forget(site.for_user("ann"), mails("ham", 3)).unknown == 3
    assert "nothing to undo" in cli("undo", "--user", "ann", code=1)
    ann = train(db, 3, "ann")
    cli("undo", "--user", "ann")
    cli("prune", "--keep", 1, "--user", "ann")
    assert ann.ledger.state().totals[:2] == (1, 0)
    assert content(site.site)[""] == before
