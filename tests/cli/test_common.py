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


def test_help_groups_the_commands_and_keeps_rare_options_and_other_models_apart():
    assert cli("--help").index("Every day:") < cli("--help").index("  undo ") < cli("--help").index("Study:")
    usual, _, rare = cli("learn", "--help").partition("Rarely needed:")
    assert ("--row" in usual, "--text-column" in usual, "--text-column" in rare) == (True, False, True)
    assert "  remove " in cli("rules", "--help")
    assert [name for name in COMMANDS if "multinomial" in cli(name, "--help")] == ["eval"]
