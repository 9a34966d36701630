from tests.helpers.support import ROOT

RECIPES = ROOT / "examples" / "recipes"
SIEVE_LEARNING = ROOT / "tests/fixtures/sieve-learning"  # how servers were once told to learn from drags


def delivered(maildir):
    return [path.read_bytes() for path in sorted(maildir.glob("new/*"))]
