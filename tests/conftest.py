import os
import shutil
import signal
import tarfile
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from spamfilter import Filter
from spamfilter.store import open_store
from tests.helpers.redis import RedisServer, redis_cluster
from tests.helpers.support import ROOT, mails

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.helpers.accounts", "tests.helpers.web"]

CORPORA = ROOT.parent / "shared" / "corpora"


@pytest.fixture(autouse=True)
def db(tmp_path, monkeypatch):
    """Keep every test from the user's own store and settings, and return the path of its store."""
    for name in [name for name in os.environ if name.startswith("SPAMFILTER_") and name != "SPAMFILTER_NO_SKIPS"]:
        monkeypatch.delenv(name)
    (tmp_path / "config.toml").touch()
    monkeypatch.setenv("SPAMFILTER_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("SPAMFILTER_DB", str(tmp_path / "store.db"))
    return tmp_path / "store.db"


@pytest.fixture(autouse=True)
def own_signals():
    """Commands that run in this process may set handlers, which would outlive the test."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(autouse=True)
def no_hidden_faults(request, caplog):
    """The boundary around reading would hide a bug in a reader from most tests, so what it stops fails them."""
    yield
    faults = [record.message for record in caplog.get_records("call") if record.name == "spamfilter.mail"]
    assert not faults or request.node.get_closest_marker("with_faults")


@pytest.fixture
def trained(db):
    """Teach the test's store `mails("ham", 200)` and `mails("spam", 200)`, and return a filter on it."""
    with Filter(db) as spamfilter:
        for label in ("ham", "spam"):
            spamfilter.learn(mails(label, 200), label)
        yield spamfilter


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with redis_cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield nodes


@pytest.fixture
def server(shared_server):
    shared_server.call("FLUSHALL")
    return shared_server


@pytest.fixture
def cluster(shared_cluster):
    for node in shared_cluster:
        node.call("FLUSHALL")
    return shared_cluster


@pytest.fixture(params=["sqlite", "redis"])
def on_each_backend(request, db, monkeypatch):
    """Teach a store as `trained` does, on a file and on Redis in turn, and make it the commands' store."""
    if request.param == "redis":
        monkeypatch.setenv("SPAMFILTER_DB", request.getfixturevalue("server").url)
    with Filter() as spamfilter:
        for label in ("ham", "spam"):
            spamfilter.learn(mails(label, 200), label)
        yield spamfilter


@pytest.fixture(params=["memory", "sqlite", "redis", "cluster"])
def location(request, db):
    match request.param:
        case "redis":
            return request.getfixturevalue("server").url
        case "cluster":
            return request.getfixturevalue("cluster")[0].url
    return ":memory:" if request.param == "memory" else str(db)


@pytest.fixture
def store(location):
    with closing(open_store(location)) as store:
        yield store


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Unpack a public corpus by name and return its folder; skip the test where the archive is absent."""
    folder = tmp_path_factory.mktemp("corpora")

    def unpack(name):
        archive = CORPORA / f"{name}.tar.xz"
        if not archive.exists():
            pytest.skip(f"needs the public corpus ../shared/corpora/{archive.name}")
        if not (folder / name).exists():
            with tarfile.open(archive) as tar:
                tar.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian's 3.11.2 has no filters
                tar.extractall(folder)
        return folder / name

    return unpack


@pytest.fixture(scope="module")
def chromium():
    """Start the system's Chromium, which can resolve no name; skip the test where it is absent."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[no_names])


def pytest_sessionfinish(session):
    """With SPAMFILTER_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("SPAMFILTER_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
