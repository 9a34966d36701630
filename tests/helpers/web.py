"""The real `spamfilter web`, on loopback."""

import re
import subprocess
from contextlib import closing, contextmanager

import pytest

from spamfilter.engine import Engine
from spamfilter.settings import load_settings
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


def deliver(*messages, user=""):
    with closing(Engine(load_settings())) as engine:
        engine.record([each for raw in messages for each in engine.judge(raw, "filter", [user])[1]], pytest.fail)
