from tests.helpers.support import ROOT

RECIPES = ROOT / "examples" / "recipes"


def delivered(maildir):
    return [path.read_bytes() for path in sorted(maildir.glob("new/*"))]
