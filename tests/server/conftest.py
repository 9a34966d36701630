import pytest

from spamfilter.server.learner import Learner
from spamfilter.server.service import Service
from spamfilter.server.shared import Shared
from spamfilter.settings import load_settings


@pytest.fixture
def converse():
    """Return a function that plays bytes to a session on the test's store, in pieces, and returns its replies."""

    def play(protocol, data, piece=1 << 16, per_user=False, allow_tell=True, **flags):
        shared = Shared(load_settings(**flags))
        session = protocol(Service(shared, per_user, Learner(shared).teach if allow_tell else None))
        replies = []
        for chunk in [*(data[at : at + piece] for at in range(0, len(data), piece)), b""]:
            if not session.finished:
                replies += session.receive(chunk)
        assert session.finished
        session.close()
        return b"".join(replies)

    return play
