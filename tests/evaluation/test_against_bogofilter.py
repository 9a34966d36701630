import json
import os
import re
import sysconfig

import pytest

from spamfilter.evaluation.summary import Summary, conclusion
from tests.helpers.daemon import program
from tests.helpers.support import mails, run, write_mbox

pytestmark = pytest.mark.slow


@pytest.fixture
def sources(tmp_path):
    return [
        word for label in ("ham", "spam") for word in (f"--{label}", write_mbox(tmp_path / label, mails(label, 40)))
    ]


@pytest.mark.parametrize(("method", "learns"), [([], True), (["--folds", 2], True), (["--delay", 100], False)])
def test_it_gets_the_same_feedback_in_a_folder_of_its_own(sources, tmp_path, monkeypatch, method, learns):
    program("bogofilter")
    (tmp_path / "bogofilter").symlink_to(os.path.join(sysconfig.get_path("scripts"), "spamfilter-bogofilter"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    before = set(tmp_path.iterdir())
    found = json.loads(run("eval", *sources, *method, "--against", "bogofilter", "--format", "json").stdout)
    (other,) = found["others"]
    assert (other["name"], other["ham"], set(tmp_path.iterdir())) == ("bogofilter", 40, before)
    assert other["roc_error_percent"] < 10 if learns else other["roc_error_percent"] == 50


def test_the_output_and_the_report_open_with_the_conclusion(sources, tmp_path):
    program("bogofilter")
    text = run("eval", *sources, "--against", "bogofilter", "--report", tmp_path / "r.html").stdout.decode()
    assert re.match(r"(?s)\w+ did better than .*\nspamfilter caught \d+ of 40 spam.*\nbogofilter caught", text)
    assert "bogofilter" not in text.partition("Recommended setting")[2]
    assert max(map(len, text.splitlines())) < 80
    assert " did better than " in (tmp_path / "r.html").read_text().partition("<h2>")[0]


def test_a_missing_bogofilter_is_named(sources, tmp_path):
    done = run("eval", *sources, "--against", "bogofilter", env={**os.environ, "PATH": str(tmp_path)}, code=1)
    assert b"bogofilter is not on the PATH" in done.stderr


@pytest.mark.parametrize(
    ("caught", "lost", "said"),
    [
        (50, 1, "ours did better than theirs: it caught 40 more spam, and lost as many ham."),
        (50, 0, "theirs did better than ours, if one lost ham is as bad as 99 missed spam: it caught 40 fewer spam"),
        (90, 1, "ours and theirs did equally well."),
    ],
)
def test_who_did_better(caught, lost, said):
    def summary(title, caught, lost):
        verdicts = {"ham": {"spam": lost}, "spam": {"spam": caught}}
        return Summary(*[None] * len(Summary._fields))._replace(title=title, ham=100, spam=100, verdicts=verdicts)

    assert conclusion([summary("ours", 90, 1), summary("theirs", caught, lost)], 99)[0].startswith(said)
