"""The compiled and the interpreted build are one source, and must agree to the last bit."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spamfilter
from tests.helpers.support import ROOT, json_lines, run

pytestmark = pytest.mark.slow

MAIL = [*sorted((ROOT / "tests/mail/cases").glob("*.[em]*")), *sorted((ROOT / "examples").glob("*.mbox"))]
VECTORS = """
import sys, spamfilter
counts, ids = spamfilter.matrix(spamfilter.read_mail(*sys.argv[1:]))
print(ids, counts.indices.tolist(), counts.data.tolist())
"""


@pytest.fixture
def interpreted(tmp_path):
    """A folder whose copy of the package, without compiled modules, is the one that Python finds there."""
    if b"(compiled)" not in run("--version").stdout:
        pytest.skip("needs the compiled build, which needs a C compiler")
    only_source = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(Path(spamfilter.__file__).parent, tmp_path / "plain/spamfilter", ignore=only_source)
    assert b"(interpreted)" in run("--version", cwd=tmp_path / "plain").stdout
    return tmp_path / "plain"


def vectors(sources, folder):
    return subprocess.run([sys.executable, "-c", VECTORS, *sources], cwd=folder, capture_output=True, check=True).stdout


def test_the_same_features(interpreted):
    assert vectors(MAIL, interpreted) == vectors(MAIL, ROOT)
    assert json_lines("tokens", *MAIL, cwd=interpreted) == json_lines("tokens", *MAIL)


def test_the_same_features_on_real_mail(interpreted, corpus):
    sources = sorted((corpus("spamassassin") / "data").glob("*/*"))[::20]
    assert vectors(sources, interpreted) == vectors(sources, ROOT)


def test_each_reads_what_the_other_learned(interpreted):
    run("learn", "--ham", ROOT / "examples/ham.mbox", cwd=interpreted)
    run("learn", "--spam", ROOT / "examples/spam.mbox")
    run("check", cwd=interpreted)
    plain, compiled = ([row["log_odds"] for row in json_lines("score", *MAIL, cwd=cwd)] for cwd in (interpreted, ROOT))
    assert plain == pytest.approx(compiled, abs=1e-9)


def test_every_possessive_group_ends_in_an_alternative_that_fails():
    """Before 3.11.5, as in Debian 12, such a group otherwise keeps what its last, failed repeat consumed."""
    unguarded = re.compile(r"(?<!\\)(?<!\|\(\?!\))\)[*+?]\+")
    assert [
        path.name for path in (ROOT / "spamfilter").rglob("*.py") if unguarded.search(path.read_text("utf-8"))
    ] == []
