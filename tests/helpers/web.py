"""The real `spamfilter web`, on loopback."""

import re
import subprocess
from contextlib import contextmanager, nullcontext

import pytest

from tests.helpers.support import command


@contextmanager
def web(*flags):
    """Yield the link that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command("web", "--port", 0, *flags), text=True, **pipes) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            process.terminate()
        log = process.stderr.read()
        assert "Error" not in log, log


@pytest.fixture
def visit(chromium):
    """Return a context manager that starts the page, and yields a tab. Nothing may fail, or load from elsewhere."""

    @contextmanager
    def open_tab(*flags, **options):
        with web(*flags) as link, chromium.new_context(**options) as context:
            tab, faults = context.new_page(), []
            tab.on("console", lambda message: faults.append(message.text))
            tab.on("pageerror", faults.append)
            tab.on("request", lambda each: each.url.startswith(link.partition("?")[0]) or faults.append(each.url))
            tab.goto(link)
            yield tab
            assert faults == []

    return open_tab


def idle(tab):
    """Wait until every action that was asked for has been answered."""
    tab.wait_for_selector("body:not([aria-busy=true])")


def press(tab, name, within="body"):
    """Press the first button of that name, and return what the page then says."""
    scope = tab.locator(within) if isinstance(within, str) else within
    stays = name != "Search" and tab.locator("html.scripted").count()
    with nullcontext() if stays else tab.expect_navigation():
        scope.get_by_role("button", name=name, exact=True).first.click()
    return said(tab)


def said(tab):
    idle(tab)
    return " ".join(tab.locator("#said p, #refusal").all_inner_texts()).strip()


def leave(tab, action):
    """Do something that leads to another screen, and wait for that. The address alone also changes before then."""
    with tab.expect_event("load"):
        action()
    tab.wait_for_load_state()


def follow(tab, name):
    """Follow the first link whose name has that text."""
    leave(tab, tab.get_by_role("link", name=name).first.click)


def choose(tab, user):
    tab.get_by_title("Whose mail").click()
    leave(tab, tab.locator(".whose").get_by_role("link", name=user, exact=True).click)
