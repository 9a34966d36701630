import pytest

from spamfilter.cli.main import COMMANDS
from tests.store.helpers import cli


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_takes_a_store(name, db):
    assert cli(name, "--db", db, "--help").startswith("Usage:")
