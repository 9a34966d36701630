"""The real `spamfilter web`, on loopback."""

import re
import subprocess
from contextlib import contextmanager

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
            tab.on("request", lambda each: each.url.startswith(link.partition("?")[0]) or faults.append(each.url))
            tab.goto(link)
            yield tab
            assert faults == []

    return open_tab


def press(tab, name, within="main"):
    """Press the first button of that name, and return the notice."""
    with tab.expect_navigation():
        tab.locator(within).get_by_role("button", name=name, exact=True).first.click()
    return " ".join(tab.locator(".notice p").all_inner_texts())
