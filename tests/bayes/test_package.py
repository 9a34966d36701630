import doctest
import subprocess
import sys
from pathlib import Path

from spamfilter import bayes

ROOT = Path(__file__).resolve().parents[2]
MANUAL = ROOT / "docs/reference/bayes.md"


def test_logistic_regression_imports_no_scipy_and_no_other_estimator():
    program = "import sys; from spamfilter.bayes import LogisticRegression; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True)
    modules = run.stdout.split()
    assert "scipy" not in modules
    ours = {name.rpartition(".")[2] for name in modules if name.startswith("spamfilter.bayes.")}
    assert {name for name in ours if not name.startswith("_")} == {"logistic"}
    assert len(ours) <= 4  # with the helpers that every estimator needs


def test_every_public_name_is_importable_and_documented():
    for name in bayes.__all__:
        assert getattr(bayes, name).__name__ == name
        assert name in dir(bayes)
        assert f"`{name}" in MANUAL.read_text(encoding="utf-8")
    assert not hasattr(bayes, "Perceptron")


def test_the_example_in_the_manual():
    result = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert result.attempted
    assert not result.failed
