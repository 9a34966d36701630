"""Read a table that another package keeps up to date, without the time that importing the package would take."""

import os
from importlib.util import find_spec


def read_bytes(package: str, name: str) -> bytes:
    found = find_spec(package)
    if not found or not found.origin:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    with open(os.path.join(os.path.dirname(found.origin), name), "rb") as file:
        return file.read()
