"""Dovecot's keywords in a Maildir: lower-case letters in file names, which each folder maps to names."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from string import ascii_lowercase

_LIST = "dovecot-keywords"
_LOCK_SECONDS = 10


def read_keywords(folder: str) -> dict[str, str]:
    """Map letters to keywords."""
    try:
        with open(os.path.join(folder, _LIST), encoding="latin-1") as file:
            lines = re.findall(r"(?m)^(\d{1,2}) (.+)", file.read())
    except FileNotFoundError:
        return {}
    return {ascii_lowercase[int(number)]: name for number, name in lines if int(number) < len(ascii_lowercase)}


def flags_in(target: str, flags: str, source: str) -> str:
    """Translate flags from the source folder's letters to the target's, adding keywords that it lacks."""
    known = read_keywords(source)
    names = [known[letter] for letter in flags if letter in known]
    if not names:
        return flags
    letters = _letters(target)
    if any(name.lower() not in letters for name in names):
        with _locked(target):
            _add(target, names)
        letters = _letters(target)
    translated = [letters[name.lower()] for name in names if name.lower() in letters]
    return "".join(sorted([*filter(str.isupper, flags), *translated]))


def _letters(folder: str) -> dict[str, str]:
    return {name.lower(): letter for letter, name in read_keywords(folder).items()}


def _add(folder: str, names: list[str]) -> None:
    known, path = read_keywords(folder), os.path.join(folder, _LIST)
    missing = [name for name in names if name.lower() not in map(str.lower, known.values())]
    known |= zip([letter for letter in ascii_lowercase if letter not in known], missing, strict=False)
    with open(f"{path}.lock", "w", encoding="latin-1") as file:
        file.writelines(f"{ascii_lowercase.index(letter)} {name}\n" for letter, name in sorted(known.items()))
    with suppress(FileNotFoundError):  # Dovecot reads the list again only if its time has risen by a whole second
        later = max(time.time(), os.path.getmtime(path) + 1)
        os.utime(file.name, (later, later))
    os.replace(file.name, path)


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    """Take the lock under which Dovecot changes the list."""
    path, deadline = os.path.join(folder, "dovecot-uidlist.lock"), time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    try:
        yield
    finally:
        os.unlink(path)
