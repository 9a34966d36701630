from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RECIPES = ROOT / "examples" / "recipes"


def delivered(maildir):
    return [path.read_bytes() for path in sorted(maildir.glob("new/*"))]
