"""The page as a person uses it, in Chromium."""

import base64
import os
import re
import shutil
from pathlib import Path

import pytest

from spamfilter import Filter
from tests.helpers.bilingual import letters, written
from tests.helpers.stores import cli, deliver
from tests.helpers.support import ROOT, mail, mails, run, sent_by
from tests.helpers.web import choose, follow, leave, press, said, web

pytestmark = pytest.mark.slow

HAM, SPAM = mail("ham", 900), sent_by(mail("spam", 900), "Shop <news@shop.example>")
SUBJECT = re.search("Subject: (.*)", SPAM.decode())[1]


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
        leave(tab, tab.locator("a.subject").click)
        assert tab.locator(".lead").inner_text().startswith("Spam, mostly for its ")
        assert tab.locator(".shares rect").first.bounding_box()["width"] > 50
        assert press(tab, "Not spam") == f"Learned “{SUBJECT}” as real mail. Did not move it: no account is saved."
        press(tab, "Allow sender")
    following = run("filter", stdin=sent_by(mail("spam", 950), "news@shop.example")).stdout
    assert b"X-Spam-Verdict: ham" in following


def test_each_action_is_undone_at_once_or_after_a_restart(trained, visit):
    deliver(SPAM)
    with visit(java_script_enabled=False) as tab:
        for button, after in {
            "Not spam": (1, 0, []),
            "Spam": (0, 1, []),
            "Allow sender": (0, 1, ["allow news@shop.example"]),
            "Block sender": (0, 1, ["block news@shop.example"]),
        }.items():
            before, named = state(), "news@shop.example" if after[2] else f"“{SUBJECT}”"
            press(tab, button, ".mail")
            assert state() == after
            assert (press(tab, "Undo", ".mail"), state()) == (f"Undone for {named}.", before)
            assert (press(tab, "Redo"), state()) == (f"Redone for {named}.", after)
    with visit() as tab:
        follow(tab, "Lessons")
        undone = [("rule", (0, 1, ["allow news@shop.example"])), ("rule", (0, 1, []))]
        for kind, left in [*undone, ("message", (1, 0, [])), ("message", (0, 0, []))]:
            assert (press(tab, "Undo"), state()) == (f"Undone for 1 {kind}.", left)


def test_a_selection_by_keyboard_across_users(on_each_backend, visit):
    deliver(SPAM, user="ann")
    deliver(mail("spam", 901), user="bob")
    with visit() as tab:
        tab.get_by_label("Select all").press("Space")
        tab.keyboard.press("Enter")
        for _ in range(4):
            tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
        assert said(tab).endswith(", news@shop.example, for ann, bob. No mail was moved.")
        assert (state(), cli("rules", "--user", "ann")) == ((0, 0, []), "block news@shop.example\n")
        press(tab, "Undo", "#said")
        assert "no rules" in cli("rules")
        choose(tab, "bob")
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
        assert press(tab, "Undo") == "Undone for 1 message. Moved it into Junk."
        cli("sync")
        assert (box.holds("INBOX", SPAM), box.holds(box.junk, SPAM), state()) == (0, 1, (0, 0, []))


def test_a_large_undo_asks_first_and_tells_both_counts(trained, visit):
    trained.learn(mails("spam", 60, 900), "spam")
    trained.learn(mail("spam", 900), "ham")
    with visit() as tab:
        follow(tab, "Lessons")
        asked = press(tab, "Undo", "#runs .rows > li:nth-child(2)")
        assert asked == "Undo the changes to 59 messages? 1 message that later runs changed will stay."
        assert state() == (1, 59, [])
        assert press(tab, "Yes, undo").startswith("Undone for 59 messages. Left 1 message alone")
        assert (state(), tab.locator("#runs .facts .badge").all_inner_texts()) == ((1, 0, []), ["Partly undone"])


@pytest.mark.parametrize("is_scripted", [True, False])
def test_the_rules_form_keeps_what_it_refuses_and_never_guesses(trained, visit, is_scripted):
    with visit(java_script_enabled=is_scripted) as tab:
        follow(tab, "Rules")
        box = tab.get_by_label("Addresses or domains")
        box.fill("a@example.org, @co.uk")
        assert "public suffix" in press(tab, "Allow")
        assert (box.input_value(), state()) == ("a@example.org, @co.uk", (0, 0, []))
        box.fill(typed := '"cy@a.example" <cy@a.example>, Example.net')
        box.press("Enter")
        tab.get_by_text("Choose Allow or Block.").wait_for()
        assert (box.input_value(), state()) == (typed, (0, 0, []))
        assert (press(tab, "Block"), box.input_value()) == ("Blocked cy@a.example, @example.net.", "")
        press(tab, "Remove @example.net")
        assert state() == (0, 0, ["block cy@a.example"])
        press(tab, "Undo")
        assert state() == (0, 0, ["block cy@a.example", "block @example.net"])
        box.fill("ann@gmail")
        assert "has no ending such as .com" in press(tab, "Allow")


def test_a_rule_goes_to_the_user_who_is_shown(trained, visit):
    for user in ("ann", "bob"):
        deliver(SPAM, user=user)
    with visit(java_script_enabled=False) as tab:
        follow(tab, "Rules")
        choose(tab, "ann")
        choose(tab, "bob")
        tab.get_by_label("Addresses or domains").fill("a@example.org")
        assert press(tab, "Block") == "Blocked a@example.org, for bob."
    assert (cli("rules", "--user", "bob"), state()[2]) == ("block a@example.org\n", [])


def test_any_script_is_read_and_found_and_the_search_of_rules_stays(visit):
    cli("rules", "block", "例子.中国", *(f"a{number}@example.org" for number in range(10)))
    blank = re.sub(rb"Subject: .*", "Subject: \u200b\u3164".encode(), SPAM)
    deliver(sent_by(blank, '"Lee, Ann" <ann@xn--fsqu00a.xn--fiqs8s>'), HAM)
    with visit() as tab:
        follow(tab, "All")
        tab.get_by_role("searchbox").fill("例子")
        press(tab, "Search")
        assert tab.locator(".what a, .what bdi.cut").all_inner_texts() == ["(no subject)", "Lee, Ann", "ann@例子.中国"]
        follow(tab, "Rules")
        tab.get_by_role("searchbox").fill("例子")
        press(tab, "Search")
        assert press(tab, "Remove @例子.中国") == "Removed the rule about @例子.中国."
        assert (tab.get_by_role("searchbox").input_value(), tab.locator(".rows li").count()) == ("例子", 0)


def test_a_lesson_is_warned_of_the_rule_that_stands_now_and_a_block_of_real_mail(trained, visit):
    trained.learn(sent_by(HAM, "news@shop.example"), "ham")
    cli("rules", "block", "news@shop.example")
    deliver(SPAM)
    with visit() as tab:
        assert "Nothing needs a look" in tab.locator("main").inner_text()
        follow(tab, "See all the mail")
        press(tab, "Allow sender", ".mail")
        assert "rule" not in press(tab, "Not spam", ".mail")
        assert tab.locator(".mail .badge").all_inner_texts() == ["✓ Rescued", "Sender allowed"]
        assert "“allow news@shop.example” decides the sender's next mail" in press(tab, "Spam", ".mail")
        assert "But it has learned 1 real mail from news@shop.example" in press(tab, "Block sender", ".mail")


def test_lessons_say_whose_they_were_and_whom_they_affect(trained, visit):
    deliver(SPAM, user="ann")
    for user in ("ann", "bob"):
        with Filter(user=user) as own:
            own.learn(mail("ham", 901), "ham")
    with visit() as tab:
        choose(tab, "ann")
        assert f"“{SUBJECT}” as spam, for everyone." in press(tab, "Spam", ".mail")
        follow(tab, "Lessons")
        whose = tab.locator("#runs .facts .badge")
        assert whose.all_inner_texts() == ["For everyone", "For ann", "For everyone", "For everyone"]
        press(tab, "Undo")
        assert all(text in tab.locator("#runs li").first.inner_text() for text in ("Undone", "mail for ann", SUBJECT))
        choose(tab, "Everyone")
        press(tab, "Undo", "#runs li:has-text('For bob')")
    with Filter(user="bob") as own:
        assert own.status().ham == 0


def test_the_overview_is_true_with_no_history_only_users_lessons_and_another_model(visit):
    with Filter(user="ann") as own:
        for label in ("ham", "spam"):
            own.learn(mails(label, 5), label)
    Path(os.environ["SPAMFILTER_CONFIG"]).write_text('history_days = 0\nmodel = "multinomial"')
    with visit() as tab:
        follow(tab, "Overview")
        text = tab.locator("main").inner_text()
        assert "No history is kept" in text and "learned 5 real mails and 5 spam for ann alone" in text
        assert "has a model for each user" in text
        assert "No mail has been filtered" not in text and "spam has been learned" not in text
        choose(tab, "ann")
        for name in ("Mail", "Lessons", "Rules"):  # a page that fails is a fault of the visit
            follow(tab, name)
        tab.get_by_label("Addresses or domains").fill("a@example.org")
        assert press(tab, "Block") == "Blocked a@example.org, for ann."


@pytest.mark.parametrize("more", [0, 400])  # a large store is checked in the background
def test_the_doubts_are_those_of_check_suspects(trained, visit, more):
    def listed(kind):
        tab.locator("[data-waiting]").wait_for(state="detached")
        return tab.locator(f"#{kind} .subject").all_text_contents()

    def checked():
        return sorted(line.split("  ")[-1].strip() for line in cli("check", "--suspects").splitlines()[4:])

    trained.learn([*mails("ham", 60 + more, 200), *mails("spam", 2, 900)], "ham")
    trained.learn(mails("spam", more, 200), "spam")
    with visit() as tab:
        follow(tab, "Lessons")
        first, second = listed("doubted")
        assert sorted([first, second]) == checked()
        assert press(tab, "Spam").startswith(f"Learned “{first}” as spam.")
        press(tab, "Not spam")
        assert (listed("doubted"), listed("confirmed"), checked()) == ([], [second], [second])


def test_the_history_of_an_older_release_is_shown(db, visit):
    for name in ("store.db", "store.db.history"):
        shutil.copy(ROOT / "tests/fixtures/format-4" / name, db.parent)
    Path(os.environ["SPAMFILTER_CONFIG"]).write_text("history_days = 10000")
    with visit() as tab:
        follow(tab, "All")
        leave(tab, tab.locator("a.subject").first.click)
        assert tab.locator(".word").count() and tab.locator(".shares rect").count()


def test_an_action_that_gets_no_answer_says_so_and_keeps_the_selection(trained, chromium):
    deliver(SPAM)
    with chromium.new_context() as context:
        with web() as link:
            (tab := context.new_page()).goto(link)
        tab.get_by_label("Select all").check()
        assert press(tab, "Spam", ".selection") == "The page has stopped, so that may not have been done."
        assert tab.locator("[name=id]").is_checked()


def test_every_screen_leads_with_an_account_that_is_not_synced(tree, trained, visit, db):
    tree.save()
    cli("sync")
    for lock in db.parent.glob("store.db.sync-*"):
        os.utime(lock, (lock.stat().st_mtime - 180_000,) * 2)
    deliver(SPAM)
    with visit() as tab:
        for name in (SUBJECT, "Overview", "Rules", "Lessons", "Mail"):
            follow(tab, name)
            assert "was last synced 2 days ago" in tab.locator("main > :first-child").inner_text()


def test_the_demo_shows_words_and_bars_that_add_up_and_touches_no_real_store(visit, db):
    with visit("--demo") as tab:
        assert tab.locator("a.subject").first.inner_text() == "A free loaf with your next order"
        follow(tab, "A free loaf")
        words = tab.locator(".word").all_inner_texts()
        assert words[:3] == ["Click", "here", "free"] and all(map(str.isalpha, words))
        *parts, total = map(float, tab.locator(".shares .figure").all_inner_texts())
        assert sum(parts) == pytest.approx(total) and max(parts) > -min(parts)
        assert not re.search(r"\bham\b|[Cc]aution", tab.locator("main").inner_text())
        assert press(tab, "Not spam").startswith("Learned “A free loaf with your next order” as real mail")
    assert not db.exists()


def test_paging_and_the_overview(trained, visit):
    deliver(*mails("spam", 60, 900), HAM)
    trained.learn(HAM, "spam")
    with visit(viewport={"width": 320, "height": 600}) as tab:
        follow(tab, "Older →")
        assert (tab.locator(".mail").count(), tab.locator("#pager span").inner_text()) == (10, "51–60 of 60")
        follow(tab, "← Newer")
        assert tab.locator(".mail").count() == 50
        follow(tab, "Overview")
        assert tab.locator(".weeks td.figure").all_inner_texts() == ["61", "60", "1", "0"]
        edges = "cells => cells.map(cell => [cell.getBoundingClientRect().right, cell.scrollWidth - cell.clientWidth])"
        assert tab.locator(".weeks th.figure").evaluate_all(edges) == tab.locator(".weeks td.figure").evaluate_all(
            edges
        )
        assert tab.locator("tr:has(.badge) td").all_inner_texts() == ["60", "0", "1"]


def test_the_page_says_how_little_has_been_learned_in_a_language(trained, visit):
    trained.learn(letters("Russian", "ham", 12), "ham")
    trained.learn(letters("Russian", "spam", 40), "spam")
    deliver(b"Subject: x\n" + written("Russian", "spam", 999))
    with visit() as tab:
        follow(tab, "All")
        leave(tab, tab.locator("a.subject").click)
        assert "Only 12 real mails in this language (Russian) have been learned" in tab.locator(".lead").inner_text()
        follow(tab, "Overview")
        assert "Russian: 12 real mails and about 40 spam; cautious" in tab.locator("main").inner_text()


def test_mail_text_stays_text_and_fits_a_phone(trained, visit):
    hostile = '<img src=//example.net/x onerror=alert(1)><a href="//example.net">\u202e发票' + "W" * 3000
    subject = b"Subject: =?utf-8?b?" + base64.b64encode(hostile.encode()) + b"?=\nX-Was: "
    deliver(sent_by(SPAM.replace(b"Subject: ", subject), f'"<b>" <{"x" * 200}@example.net>'), user="<i>" + "y" * 200)
    with visit(viewport={"width": 320, "height": 600}, color_scheme="dark") as tab:
        steps = [lambda: follow(tab, "发票"), lambda: press(tab, "Not spam"), lambda: press(tab, "Block sender")]
        steps += [lambda name=name: follow(tab, name) for name in ("Back", "Overview", "Lessons")]
        for step in [lambda: None, *steps]:
            step()
            assert tab.locator("img, b, i, a[href*='//']").count() == 0
            assert tab.evaluate("document.documentElement.scrollWidth") == 320
        assert '<a href="//example.net"> ' in tab.locator("#runs").inner_text()


def test_empty_pages_say_what_to_do(visit, db):
    with visit() as tab:
        for name, advice in {"Mail": "setup", "Overview": "setup", "Rules": "Add one", "Lessons": "setup"}.items():
            follow(tab, name)
            assert advice in tab.locator("main").inner_text()
    assert not db.exists()
