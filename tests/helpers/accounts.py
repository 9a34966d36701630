import shutil
import tempfile
from contextlib import ExitStack, suppress
from functools import cache

import pytest

from tests.helpers.dovecot import PASSWORD, PROGRAM, Dovecot
from tests.helpers.mailboxes import Hosted, Indexed, Tree


@pytest.fixture(scope="session")
def dovecot():
    """Return a function that gives a running server with the capabilities asked for."""
    if not PROGRAM or not shutil.which("openssl"):
        pytest.skip("needs dovecot (Debian: dovecot-imapd) and openssl")
    with ExitStack() as stack:

        @cache
        def server(capabilities="", tls=True):
            # Not under pytest's folder, which is closed to other users and too deep for a socket.
            started = Dovecot(stack.enter_context(tempfile.TemporaryDirectory(prefix="dovecot-")), capabilities, tls)
            stack.callback(started.stop)
            started.start()
            return started

        yield server


@pytest.fixture
def host(dovecot, monkeypatch):
    """Return a function that opens a new account."""
    monkeypatch.setenv("SPAMFILTER_IMAP_PASSWORD", PASSWORD)
    accounts = []

    def open_account(capabilities=""):
        accounts.append(Hosted(dovecot(capabilities)))
        return accounts[-1]

    yield open_account
    for account in accounts:
        with suppress(OSError):
            account.client.shutdown()


@pytest.fixture
def hosted(host):
    return host()


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path / "Maildir")


@pytest.fixture
def indexed(tmp_path):
    if not shutil.which("notmuch"):
        pytest.skip("needs notmuch")
    return Indexed(tmp_path / "Mail")


@pytest.fixture(params=["tree", "hosted", "indexed"])
def any_box(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["tree", "hosted"])
def box(request):
    return request.getfixturevalue(request.param)
