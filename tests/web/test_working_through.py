"""Emptying a long list in Chromium, without losing one's place."""

import pytest

from spamfilter import Filter
from tests.helpers.stores import cli, counts, deliver
from tests.helpers.support import doubtful, mail, mails
from tests.helpers.web import follow, idle, leave, press, said

pytestmark = pytest.mark.slow

DESKTOP, PHONE = {"width": 1100, "height": 700}, {"width": 320, "height": 600}


@pytest.fixture
def unsure(db):
    """Return a function that delivers to a store that knows one ham, and so is unsure of everything."""
    with Filter() as spamfilter:
        spamfilter.learn(mail("ham", 0), "ham")
    return deliver


def is_in_view(tab, element):
    box = element.bounding_box()
    return 0 <= box["y"] <= tab.viewport_size["height"] - box["height"]


def focused_row(tab):
    return tab.locator(".mail").evaluate_all("rows => rows.findIndex(row => row.matches(':focus-within'))")


def keys(tab, pressed):
    for key in pressed:
        tab.keyboard.press(key)
    idle(tab)


def test_fifty_in_a_search_are_settled_and_one_is_undone(unsure, visit):
    unsure(*mails("spam", 50), *mails("ham", 5, 1))
    with visit(viewport=PHONE) as tab:
        follow(tab, "Unsure")
        tab.get_by_role("searchbox").fill("<s")
        press(tab, "Search")
        keys(tab, "js" * 50 + "k" * 9)
        assert (counts(), focused_row(tab), tab.locator(".mail.done .undo").count()) == ((1, 50), 40, 50)
        row = tab.locator(".mail").nth(40)
        place, subject = pytest.approx(row.bounding_box(), abs=1), row.locator(".subject").inner_text()
        assert is_in_view(tab, row)
        keys(tab, "uu")
        assert (said(tab), counts()) == (f"Undone for “{subject}”.", (1, 49))
        assert (row.bounding_box(), focused_row(tab), row.locator(".badge").inner_text()) == (place, 40, "Unsure")
        follow(tab, "Hide 49 done")
        assert tab.locator(".subject").all_inner_texts() == [subject]
        assert tab.get_by_role("searchbox").input_value() == "<s"


@pytest.mark.parametrize(("by", "viewport"), [("mouse", PHONE), ("keyboard", DESKTOP)], ids=["mouse", "keyboard"])
def test_two_hundred_messages_are_worked_through(unsure, visit, by, viewport):
    unsure(*mails("spam", 200))
    with visit(viewport=viewport) as tab:
        rows = tab.locator(".mail")
        for page in range(4):
            assert tab.locator("#pager span").inner_text() == f"{50 * page + 1}–{50 * page + 50} of 200"
            if by == "mouse":
                tab.get_by_label("Select all").check()
                rows.nth(40).get_by_role("checkbox").uncheck()
                assert is_in_view(tab, tab.locator(".selection"))
                press(tab, "Spam", ".selection")
                (button := rows.nth(40).get_by_role("button", name="Not spam")).hover()
                place = button.bounding_box()
                press(tab, "Not spam", rows.nth(40))
                assert button.bounding_box() == pytest.approx(place, abs=1)
            else:
                keys(tab, "j" * (page == 0) + "xj" * 40 + "j" + "xj" * 8 + "xs" + "k" * 9 + "n")
            assert (focused_row(tab), counts()) == (40, (2 + page, 49 * (page + 1)))
            assert is_in_view(tab, rows.nth(40).locator(".buttons"))
            assert tab.evaluate("document.documentElement.scrollWidth") == viewport["width"]
            if page < 3:
                leave(tab, tab.locator("[rel=next]").click if by == "mouse" else lambda: tab.keyboard.type("j" * 10))
        follow(tab, "To check")
        assert "Nothing needs a look" in tab.locator("main").inner_text()


@pytest.mark.parametrize("is_scripted", [True, False])
def test_a_row_far_down_keeps_its_place_and_the_ticks(unsure, visit, is_scripted):
    unsure(*mails("spam", 60))
    with visit(java_script_enabled=is_scripted) as tab:
        rows = tab.locator(".mail")
        for at in (38, 39, 40):
            rows.nth(at).get_by_role("checkbox").check()
        unsure(mail("spam", 99))
        press(tab, "Not spam", rows.nth(41))
        assert (focused_row(tab), tab.locator("[name=id]:checked").count(), counts()) == (41, 3, (2, 0))
        assert is_in_view(tab, rows.nth(41)) and is_in_view(tab, tab.locator(".selection"))
        assert press(tab, "Spam", ".selection").startswith("Learned 3 messages as spam.")
        press(tab, "Undo", rows.nth(39))
        assert [rows.nth(at).locator(".badge").inner_text() for at in (38, 39, 40)] == ["✓ Spam", "Unsure", "✓ Spam"]
        assert (counts(), focused_row(tab)) == ((2, 2), 39)
        follow(tab, "Hide 3 done, show 1 new")
        assert tab.locator(".tally").inner_text() == "1–50 of 58"


def test_a_key_marks_no_row_that_is_out_of_sight(unsure, visit):
    unsure(*mails("spam", 30))
    with visit() as tab:
        keys(tab, "j")
        tab.locator(".mail").last.scroll_into_view_if_needed()
        keys(tab, "s")
        assert counts() == (1, 0) and is_in_view(tab, tab.locator(".mail").first)
        keys(tab, "s")
        assert counts() == (1, 1)


def test_a_message_leads_on_to_the_next_and_back_to_its_row(unsure, visit):
    unsure(*mails("spam", 60), *mails("ham", 5, 1))
    with visit() as tab:
        tab.get_by_role("searchbox").fill("<s")
        tab.get_by_label("Period").select_option("7")
        press(tab, "Search")
        tab.locator(".mail").nth(49).focus()
        leave(tab, lambda: tab.keyboard.press("Enter"))
        leave(tab, tab.go_back)
        assert focused_row(tab) == 49 and is_in_view(tab, tab.locator(".mail").nth(49))
        leave(tab, lambda: tab.keyboard.press("o"))
        leave(tab, lambda: tab.keyboard.type("sj"))
        assert (tab.locator(".steps .quiet").inner_text(), counts()) == ("51 of 60", (1, 1))
        leave(tab, lambda: tab.keyboard.press("Escape"))
        assert (tab.locator("#pager span").inner_text(), focused_row(tab)) == ("51–60 of 60", 0)
        assert (tab.get_by_role("searchbox").input_value(), tab.get_by_label("Period").input_value()) == ("<s", "7")


def test_the_list_holds_still_when_sync_judges_mail_again(tree, trained, visit):
    tree.save()
    raw = doubtful(trained, 900)
    tree.deliver("INBOX", *(raw.replace(b"<d900", b"<c%d" % number) + b"Ref %d\n" % number for number in range(3)))
    cli("sync")
    with visit() as tab:
        badges = tab.locator(".mail .badge:first-child")
        follow(tab, "Unsure 3")
        press(tab, "Spam", ".mail")
        cli("sync")  # which files the copies
        press(tab, "Allow sender", ".mail")
        assert badges.all_inner_texts() == ["✓ Spam", "Held", "Held"]
        follow(tab, "Held 2")
        cli("sync")  # which brings them back
        press(tab, "Not spam", ".mail")
        assert (badges.all_inner_texts(), tab.locator(".mail.done").count()) == (["✓ Real mail", "Passed"], 2)
        follow(tab, "Hide 2 done")
        assert "Nothing needs a look" in tab.locator("main").inner_text()


def test_pressing_twice_does_no_harm(tree, trained, visit):
    tree.save()
    tree.deliver("INBOX", held := mail("spam", 900))
    cli("sync")
    with visit() as tab:
        button = tab.locator(".mail").get_by_role("button", name="Not spam")
        button.dblclick()
        assert said(tab).endswith("as real mail. Moved it out of Junk.")
        assert tab.locator(".mail .badge").all_inner_texts() == ["✓ Rescued"]
        tab.locator("#said .undo").dblclick()
        assert (said(tab)[-19:], counts(), tree.holds(tree.junk, held)) == ("Moved it into Junk.", (200, 200), 1)
        button.evaluate("button => { button.click(); button.click() }")  # both are posted, as they are with no script
        assert said(tab).endswith("as real mail. Moved it out of Junk.")
        assert press(tab, "Not spam", ".mail").startswith("Already learned")
        press(tab, "Undo", "#said")
        assert (counts(), tree.holds(tree.junk, held)) == ((200, 200), 1)
        press(tab, "Not spam", ".mail")
        follow(tab, "Held 0")
        assert not tab.locator(".mail").count()
