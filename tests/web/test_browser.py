"""The page as a person uses it, in Chromium."""

import base64
import shutil

import pytest

from spamfilter import Filter
from tests.helpers.bilingual import letters, written
from tests.helpers.stores import cli, deliver
from tests.helpers.support import ROOT, mail, mails, run, sent_by
from tests.helpers.web import press

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), sent_by(mail("spam", 900), "Shop <news@shop.example>")


def follow(tab, name):
    with tab.expect_navigation():
        tab.get_by_role("link", name=name, exact=True).click()


def state():
    with Filter() as spamfilter:
        rules = [line for line in cli("rules").splitlines() if not line.startswith("spamfilter:")]
        return spamfilter.status().ham - 200, spamfilter.status().spam - 200, rules


def test_finding_reading_rescuing_and_allowing(trained, visit):
    deliver(HAM, SPAM, *mails("spam", 3, 901))
    with visit() as tab:
        assert tab.locator(".mail").count() == 4
        tab.get_by_role("searchbox").fill("SHOP.example")
        press(tab, "Search")
        tab.locator("a.subject").click()
        assert tab.locator(".lead").inner_text().startswith("Spam, mostly for its ")
        assert tab.locator(".shares rect").first.bounding_box()["width"] > 50
        assert press(tab, "Not spam") == "Learned 1 message as not spam. Did not move it: no account is saved."
        press(tab, "Always allow")
    following = run("filter", stdin=sent_by(mail("spam", 950), "news@shop.example")).stdout
    assert b"X-Spam-Verdict: ham" in following


@pytest.mark.parametrize(
    ("button", "after"),
    [
        ("Not spam", (1, 0, [])),
        ("Spam", (0, 1, [])),
        ("Always allow", (0, 0, ["allow news@shop.example"])),
        ("Block", (0, 0, ["block news@shop.example"])),
    ],
)
def test_each_action_is_undone_at_once_or_after_a_restart(trained, visit, button, after):
    deliver(SPAM)
    with visit(java_script_enabled=False) as tab:
        press(tab, button, ".mail")
        assert state() == after
        assert (press(tab, "Undo"), state()) == ("Undone.", (0, 0, []))
        assert (press(tab, "Redo"), state()) == ("Redone.", after)
    with visit() as tab:
        follow(tab, "Lessons")
        assert (press(tab, "Undo"), state()) == ("Undone.", (0, 0, []))


def test_a_selection_by_keyboard_across_users(on_each_backend, visit):
    deliver(SPAM, user="ann")
    deliver(mail("spam", 901), user="bob")
    with visit() as tab:
        tab.get_by_label("Select all").press("Space")
        tab.keyboard.press("Enter")
        for _ in range(4):
            tab.keyboard.press("Tab")
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
        assert tab.locator(".notice").inner_text().startswith("Mail from 2 senders for ann, bob is now blocked.")
        assert (state(), cli("rules", "--user", "ann")) == ((0, 0, []), "block news@shop.example\n")
        press(tab, "Undo")
        assert "no rules" in cli("rules")
        tab.get_by_label("Whose mail").select_option("bob")
        press(tab, "Show", "header")
        assert tab.locator(".mail").count() == 1


def test_a_saved_accounts_message_is_moved_and_sync_takes_that_for_no_drag(box, trained, visit):
    box.save()
    box.deliver("INBOX", SPAM)
    cli("sync")
    with visit() as tab:
        assert press(tab, "Not spam", ".mail").endswith("Moved it out of Junk.")
        assert (box.holds("INBOX", SPAM), box.holds(box.junk, SPAM), state()) == (1, 0, (1, 0, []))
    cli("sync")
    with visit() as tab:
        follow(tab, "Lessons")
        assert press(tab, "Undo") == "Undone. Moved it into Junk."
        cli("sync")
        assert (box.holds("INBOX", SPAM), box.holds(box.junk, SPAM), state()) == (0, 1, (0, 0, []))


def test_a_large_undo_asks_first_and_tells_both_counts(trained, visit):
    trained.learn(mails("spam", 60, 900), "spam")
    trained.learn(mail("spam", 900), "ham")
    with visit() as tab:
        follow(tab, "Lessons")
        asked = press(tab, "Undo", ".rows > li:nth-child(2)")
        assert asked == "Undo the changes to 59 messages? 1 message that later runs changed will stay."
        assert state() == (1, 59, [])
        assert press(tab, "Yes, undo").startswith("Undone for 59 messages. Left 1 message alone")
        assert (state(), tab.locator(".subject .badge").all_inner_texts()) == ((1, 0, []), ["Partly undone"])


def test_rules_are_added_refused_and_removed(trained, visit):
    with visit() as tab:
        follow(tab, "Rules")
        for pattern, said in (("@co.uk", "public suffix"), ("@Example.net", "is now blocked")):
            tab.get_by_label("Address or @domain").fill(pattern)
            assert said in press(tab, "Block")
        press(tab, "Remove @example.net")
        assert state() == (0, 0, [])
        press(tab, "Undo")
        assert state() == (0, 0, ["block @example.net"])


def test_a_doubted_label_is_settled(db, visit):
    def listed():
        return tab.get_by_role("group").evaluate_all("groups => groups.map(group => group.ariaLabel)")

    shutil.copy(ROOT / "tests/fixtures/format-3/store.db", db)
    with visit() as tab:
        follow(tab, "Lessons")
        first, _ = listed()
        assert press(tab, "Spam").startswith("Learned 1 message as spam.")
        assert first not in listed()


def test_paging_and_the_overview(trained, visit):
    deliver(*mails("spam", 60, 900), HAM)
    trained.learn(HAM, "spam")
    with visit() as tab:
        follow(tab, "Older →")
        assert tab.locator(".mail").count() == 10
        follow(tab, "Overview")
        assert tab.locator(".weeks td.figure").all_inner_texts() == ["61", "60", "1", "0"]
        assert tab.locator("tr:has(.badge) td").all_inner_texts() == ["60", "0", "1"]


def test_the_page_says_how_little_has_been_learned_in_a_language(trained, visit):
    trained.learn(letters("Russian", "ham", 12), "ham")
    trained.learn(letters("Russian", "spam", 40), "spam")
    deliver(b"Subject: x\n" + written("Russian", "spam", 999))
    with visit() as tab:
        follow(tab, "All")
        tab.locator("a.subject").click()
        assert "Only 12 real mails in this language (Russian) have been learned" in tab.locator(".lead").inner_text()
        follow(tab, "Overview")
        assert "Russian: 12 real mails and about 40 spam; cautious" in tab.locator("main").inner_text()


def test_mail_text_stays_text_and_fits_a_phone(trained, visit):
    hostile = '<img src=//example.net/x onerror=alert(1)><a href="//example.net">\u202e发票' + "W" * 3000
    subject = b"Subject: =?utf-8?b?" + base64.b64encode(hostile.encode()) + b"?=\nX-Was: "
    deliver(sent_by(SPAM.replace(b"Subject: ", subject), f'"<b>" <{"x" * 200}@example.net>'), user="<i>" + "y" * 200)
    with visit(viewport={"width": 320, "height": 600}, color_scheme="dark") as tab:
        steps = [lambda: tab.locator("a.subject").click(), lambda: press(tab, "Not spam"), lambda: press(tab, "Block")]
        for step in [lambda: None, *steps, *(lambda name=name: follow(tab, name) for name in ("Overview", "Lessons"))]:
            step()
            assert tab.locator("img, b, i, a[href*='example.net']").count() == 0
            assert tab.evaluate("document.documentElement.scrollWidth") == 320
        assert '<a href="//example.net"> ' in tab.locator(".steps").first.inner_text()


def test_empty_pages_say_what_to_do(visit, db):
    with visit() as tab:
        for name, advice in {"Mail": "setup", "Overview": "setup", "Rules": "Add one", "Lessons": "setup"}.items():
            follow(tab, name)
            assert advice in tab.locator("main").inner_text()
    assert not db.exists()


def test_the_demo_touches_no_real_store(visit, db):
    with visit("--demo") as tab:
        assert tab.locator("a.subject").first.inner_text() == "A free loaf with your next order"
        assert press(tab, "Not spam", ".mail").startswith("Learned 1 message")
    assert not db.exists()
