"""The history as the page keeps it in memory, and undoing a part of a run."""

from contextlib import closing

import pytest

from spamfilter.actions import undo
from spamfilter.actions.correct import correct_rows, opposing_rules
from spamfilter.actions.identify import with_lessons
from spamfilter.actions.listing import Listing
from spamfilter.actions.moving import Moved
from spamfilter.engine import Engine
from spamfilter.history.history import Query
from spamfilter.settings import load_settings
from tests.helpers.stores import cli, counts, deliver, teach
from tests.helpers.support import mail, mails, sent_by


@pytest.fixture
def engine(on_each_backend):
    with closing(Engine(load_settings())) as opened:
        yield opened


def test_the_listing_follows_every_change(engine, tmp_path):
    def labels(rows):
        return [(row, lesson and lesson.label) for row, lesson in rows]

    def replace():
        row = next(engine.history.search(Query()))
        engine.history.replace(row, (row._replace(verdict="unsure"), engine.history.detail(row)))

    listing, (first, second, third), seen = Listing(), mails("spam", 3, 900), []
    cli("backup", tmp_path / "saved")
    for change in (
        lambda: deliver(first, second, user="ann"),
        lambda: teach(engine, "ham", [b"Received: by a.example\n" + first]),
        lambda: teach(engine.for_user("ann"), "spam", [first]),
        lambda: cli("undo", "--user", "ann"),
        lambda: teach(engine, "spam", [first, second]),
        lambda: cli("undo"),
        lambda: deliver(third, days_ago=-400),
        replace,
        lambda: cli("restore", tmp_path / "saved", "--force"),
        engine.history.clear,
    ):
        change()
        seen.append(labels(listing.read(engine)))
        assert seen[-1] == labels(with_lessons(engine, engine.history.search(Query())))
        assert seen[-1] not in seen[-2:-1] or not seen[-1]


def test_one_message_of_a_run_is_undone_with_its_move(box, trained):
    box.save()
    for raw in (held := mails("spam", 3, 900)):
        box.deliver("INBOX", raw)
    cli("sync")
    with closing(Engine(load_settings())) as engine:
        rows = [engine.history.find([alias := engine.identify(raw).alias])[alias][0] for raw in held]
        run = correct_rows(engine, rows, "ham", "learn", Moved()).run
        for is_undo, ham, in_junk in ((True, 202, [0, 1, 0]), (False, 203, [0, 0, 0]), (True, 202, [0, 1, 0])):
            done = undo.reverse(engine, undo.plan(engine, is_undo, run.id, [rows[1].alias]))
            assert (done.changes, done.spared, counts()[0]) == (1, 0, ham)
            assert [box.holds(box.junk, raw) for raw in held] == in_junk
            assert (rows[1].alias in undo.standing(engine, run)) != is_undo
    assert "(partly undone)" in cli("log", "-n", 1)
    cli("undo")
    assert (counts(), [box.holds(box.junk, raw) for raw in held]) == ((200, 200), [1, 1, 1])


def test_only_a_rule_that_stands_opposes_a_lesson(engine):
    cli("rules", "block", "@shop.example")
    deliver(sent_by(mail("ham", 900), "news@shop.example"), user="ann")
    rows = list(engine.history.search(Query()))
    assert opposing_rules(engine, rows, "ham") == ["block @shop.example"]
    cli("rules", "allow", "news@shop.example", "--user", "ann")
    assert [opposing_rules(engine, rows, label) for label in ("ham", "spam")] == [[], ["allow news@shop.example"]]
