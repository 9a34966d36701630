import pytest

from spamfilter import __version__
from spamfilter.accounts.marks import is_flagged
from tests.helpers.support import mail


@pytest.mark.parametrize(("version", "ours"), [(__version__, True), ("1.2.5", False)])
def test_the_stand_in_is_told_from_bogofilter_by_its_version(version, ours):
    mark = f"X-Bogosity: Spam, tests=bogofilter, spamicity=1.000000, version={version}\n"
    assert is_flagged(mark.encode() + mail("spam", 0), has_judged=True) == ours
