"""A tree of Maildirs: Maildir++ (`.Junk` inside the inbox), or a directory for each folder as mbsync keeps them."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from spamfilter._primitives.owner import give_to_owner
from spamfilter.accounts.account import Account, Fetched, Folder, Touch, Unreachable, imap_utf7, split_name
from spamfilter.accounts.keywords import flags_in, read_keywords
from spamfilter.accounts.roles import Role, usual_role
from spamfilter.accounts.tags import KEYWORDS, tag_of
from spamfilter.errors import SourceError
from spamfilter.mail.sources import read_single

_BOXES = ("new", "cur")  # mail moves from the first to the second, so in this order none is missed
_FILE_NAME = re.compile(r"(?P<key>.*?)(?P<info>[:;!]2,(?P<flags>[A-Za-z]*))?", re.DOTALL)
_SIZES = re.compile(r",[SW]=\d+")


class Maildir(Account):
    def __init__(self, root: str, warn: Callable[[str], object]) -> None:
        self.location, self._warn = os.path.realpath(root), warn
        self._files: dict[str, dict[str, str]] = {}  # by folder and key, as last listed
        if not os.path.isdir(root):
            raise SourceError(f"{root}: {'not a Maildir' if os.path.exists(root) else 'no such folder'}")
        name = os.path.basename(self.location)
        subfolder = name.startswith(".") and _is_maildir(os.path.dirname(self.location))
        if _is_maildir(root) and (subfolder or usual_role(split_name(name)) in (Role.JUNK, Role.ASIDE)):
            raise SourceError(f"{root} is one folder, and would be taken for the inbox; give the tree that holds it")

    def folders(self) -> list[Folder]:
        if not os.path.isdir(self.location):
            raise Unreachable(f"{self.location}: no such folder")
        return [Folder(name, split_name(name)) for name in maildirs_in(self.location)]

    def identity(self, directory: Folder) -> str:
        return inode(self._path(directory))

    def listing(self, folder: Folder) -> dict[str, bool] | None:
        files, read = {}, {}
        boxes = [box for box in _BOXES if os.path.isdir(self._path(folder, box))]
        try:
            names = sorted((name, box) for box in boxes for name in os.listdir(self._path(folder, box)))
        except OSError as error:
            self._warn(f"skipped {error.filename}: {error.strerror}")
            return None
        for name, box in names:
            key, _, flags = _parse(name)
            if not name.startswith(".") and "T" not in flags:
                files[key], read[key] = f"{box}/{name}", "S" in flags
        self._files[folder.name] = files
        return read if boxes else None

    def tags(self, folder: Folder) -> dict[str, str]:
        meanings = {
            letter: KEYWORDS.get(name.lower(), "") for letter, name in read_keywords(self._path(folder)).items()
        }
        files = self._files[folder.name] if any(meanings.values()) else {}
        tags = {key: tag_of(meanings.get(flag, "") for flag in _parse(file)[2]) for key, file in files.items()}
        return {key: tag for key, tag in tags.items() if tag}

    def fetch(self, folder: Folder, keys: Sequence[str]) -> Iterator[Fetched]:
        for key in keys:
            path = self._path(folder, self._files[folder.name][key])
            try:
                yield Fetched(key, read_single(path), int(os.path.getmtime(path)))
            except (SourceError, FileNotFoundError) as error:
                if os.path.exists(path):
                    self._warn(f"skipped {error}")

    def move(self, folder: Folder, key: str, target: Folder, unless: Touch = "read") -> bool:
        """Move the file under a new name. The old one may hold mbsync's UID, which is valid only in its folder."""
        file = self._files[folder.name][key]
        box, name = os.path.split(file)
        unique = _unique_name() + "".join(_SIZES.findall(key))
        if os.path.isdir(self._path(target)):
            self._make(self._path(target, box))
        _, info, flags = _parse(name)
        if ("read" in unless and "S" in flags) or ("starred" in unless and "F" in flags):
            return False
        info = info.removesuffix(flags) + flags_in(self._path(target), flags, self._path(folder))
        try:
            os.rename(self._path(folder, file), self._path(target, f"{box}/{unique}{info}"))
        except FileNotFoundError:
            return False
        return True

    def append(self, directory: Folder, raw: bytes) -> None:
        for box in ("tmp", "new"):
            self._make(self._path(directory, box))
        name = _unique_name()
        Path(self._path(directory, f"tmp/{name}")).write_bytes(raw)
        give_to_owner(self._path(directory, f"tmp/{name}"))
        os.rename(self._path(directory, f"tmp/{name}"), self._path(directory, f"new/{name}"))

    def make_folder(self, name: str) -> None:
        levels = split_name(name)
        path = f".{imap_utf7('.'.join(levels))}" if _is_maildir(self.location) else "/".join(levels)
        for box in (*_BOXES, "tmp"):
            self._make(os.path.join(self.location, path, box))
        if os.path.exists(subscribed := os.path.join(self.location, "subscriptions")):  # Dovecot's list
            with open(subscribed, "ab") as file:
                file.write(imap_utf7("\t".join(levels)).encode() + b"\n")

    def wait(self, inbox: Folder, seconds: float) -> None:
        """Poll the modification time of `new`, which each delivery changes."""
        end, before = time.monotonic() + seconds, self._delivered(inbox)
        while (left := end - time.monotonic()) > 0 and self._delivered(inbox) == before:
            time.sleep(min(left, 1))

    def _make(self, directory: str) -> None:
        if not os.path.isdir(directory):
            self._make(os.path.dirname(directory))
            os.mkdir(directory, 0o700)
            give_to_owner(directory)

    def _delivered(self, inbox: Folder) -> float | None:
        with suppress(OSError):
            return os.path.getmtime(self._path(inbox, "new"))
        return None

    def _path(self, folder: Folder, inside: str = "") -> str:
        return os.path.join(self.location, folder.name, inside)


def maildirs_in(root: str) -> list[str]:
    """Return the relative paths of the Maildirs in a tree."""
    paths = [root]
    for parent, children, _ in os.walk(root):
        children[:] = sorted(set(children) - {*_BOXES, "tmp"})
        paths += [os.path.join(parent, child) for child in children]
    names: dict[str, str] = {}
    for path in sorted(filter(_is_maildir, paths), key=os.path.islink):  # prefer a folder to a symlink to it
        names.setdefault(os.path.realpath(path), os.path.relpath(path, root))
    return list(names.values())


def inode(path: str) -> str:
    with suppress(OSError):
        return str(os.stat(path).st_ino)
    return ""


def _unique_name() -> str:
    return f"{int(time.time())}.R{os.urandom(8).hex()}.spamfilter"


def _is_maildir(path: str) -> bool:
    return any(os.path.isdir(os.path.join(path, box)) for box in _BOXES)


def _parse(name: str) -> tuple[str, str, str]:
    """Split a file's name into its key, its info suffix, and the flags in that."""
    match = _FILE_NAME.fullmatch(name)
    assert match
    return match["key"], match["info"] or "", match["flags"] or ""
