import os

import pytest

from spamfilter.cli.main import COMMANDS
from tests.helpers.stores import cli
from tests.helpers.support import run


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_takes_a_store(name, db):
    assert cli(name, "--db", db, "--help").startswith("Usage:")


@pytest.mark.parametrize(("name", "code", "advice"), [("score", 2, b"name a SOURCE"), ("review", 1, b"a terminal")])
def test_a_closed_standard_input_is_explained(name, code, advice):
    assert advice in run(name, code=code, preexec_fn=lambda: os.close(0), start_new_session=True).stderr
