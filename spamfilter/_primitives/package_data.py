"""Read a table that another package keeps up to date, without the time that importing the package would take."""

import os
from importlib.util import find_spec


def read_text(package: str, name: str) -> str:
    found = find_spec(package)
    if not found or not found.origin:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    with open(os.path.join(os.path.dirname(found.origin), name), encoding="utf-8") as file:
        return file.read()
