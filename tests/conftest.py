import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CORPORA = Path(__file__).resolve().parents[2] / "shared" / "corpora"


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
                tar.extractall(folder, filter="data")
        return folder / name

    return unpack


def pytest_sessionfinish(session):
    """With SPAMFILTER_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("SPAMFILTER_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
