"""A notmuch database, through its command. A key is a Message-ID.

Each message is put in one of a few folders that exist only here, by its tags and by the folders that its files lie in.
The `spam` tag does not choose the folder: it is a tag as IMAP's $Junk is, and filing sets it.
The Maildirs under the database are its directories, named `/PATH`; they serve to follow renames.
"""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from spamfilter.accounts.account import Account, Fetched, Folder, Touch, Unreachable, split_name
from spamfilter.accounts.maildir import inode, maildirs_in
from spamfilter.accounts.names import Use, use_of_name
from spamfilter.accounts.tags import JUNK, NOT_JUNK
from spamfilter.errors import SourceError
from spamfilter.mail.sources import read_single

SCHEME = "notmuch:"
# The first that fits a message is its folder. The unsure folder and Archive follow.
_TAGS = {"Trash": "deleted trash", "Junk": "", "Sent": "sent", "Drafts": "draft", "INBOX": "inbox"}
_TAKEN = "deleted trash junk spam ham notspam sent draft drafts inbox archive unread new".split()
_FOLDERS = {Use.JUNK: "Junk", Use.SENT: "Sent", Use.TRASH: "Trash", Use.ASIDE: "Trash"}
_BATCH = 200  # messages in one query


class Notmuch(Account):
    programs_set_tags = False

    def __init__(self, location: str, warn: Callable[[str], object], unsure: str = "") -> None:
        """The location is `notmuch:`, or `notmuch:CONFIG` to name its configuration file. `unsure` is a tag."""
        if unsure.lower() in _TAKEN or unsure != "".join(unsure.split()):
            raise SourceError(f"unsure mail needs a tag of its own, in one word, and {unsure!r} is none")
        self._unsure = unsure
        self._folders = _TAGS | ({unsure: unsure} if unsure else {}) | {"Archive": ""}
        self.location, self._warn = absolute(location), warn
        config = self.location.removeprefix(SCHEME)
        self._command = ["notmuch", *([f"--config={config}"] if config else [])]
        self._revision = self._root = ""
        self._inherited: Mapping[str, Use] = {}
        self._listings: dict[str, dict[str, bool]] = {}
        self._tags: dict[str, str] = {}

    def folders(self) -> list[Folder]:
        if (revision := self._run("count", "--lastmod")) != self._revision:
            self._look()
            self._revision = revision
        return [Folder(name, (name,)) for name in self._folders]

    def directories(self) -> list[Folder]:
        return [Folder(f"/{name}", _path_of(name)) for name in maildirs_in(self._root)]

    def inherit(self, uses: Mapping[str, Use]) -> None:
        if uses != self._inherited:
            self._inherited, self._revision = uses, ""

    def identity(self, directory: Folder) -> str:
        return inode(self._root + directory.name)

    def listing(self, folder: Folder) -> dict[str, bool] | None:
        if folder.name in self._folders:
            return self._listings[folder.name]
        return dict.fromkeys(self._search("messages", _term("folder", folder.name[1:].removesuffix("."))), False)

    def tags(self, folder: Folder) -> dict[str, str]:
        return {key: tag for key, tag in self._tags.items() if key in self._listings[folder.name]}

    def fetch(self, folder: Folder, keys: Sequence[str]) -> Iterator[Fetched]:
        for first in range(0, len(keys), _BATCH):
            query = " or ".join(_term("id", key) for key in keys[first : first + _BATCH])
            shown = self._run("show", "--format=json", "--body=false", "--unthreaded", "--exclude=false", "--", query)
            for message in _messages(json.loads(shown)):
                try:
                    path = next(filter(os.path.exists, message["filename"]), None)
                    if path:
                        yield Fetched(message["id"], read_single(path), int(os.path.getmtime(path)))
                except (SourceError, FileNotFoundError) as error:
                    self._warn(f"skipped {error}")

    def move(self, folder: Folder, key: str, target: Folder, unless: Touch = "read") -> bool:
        terms = [_term("id", key), *["not tag:flagged"] * ("starred" in unless)]
        query = " and ".join(terms + ["tag:unread", *["tag:inbox"] * (folder.name == "INBOX")] * bool(unless))
        changes = "+spam -inbox -ham -notspam" if target.name == "Junk" else "-spam -junk +inbox"
        if self._unsure:
            changes += f" -inbox +{self._unsure}" if target.name == self._unsure else f" -{self._unsure}"
        changes += " +ham" * (folder.name == "Junk" != target.name)  # its file stays in a folder of junk
        if is_there := bool(self._search("messages", query)):
            self._run("tag", *changes.split(), "--", query)
        return is_there

    def append(self, directory: Folder, raw: bytes) -> None:
        self._run("insert", f"--folder={directory.name[1:].removesuffix('.')}", "+inbox", "+unread", given=raw)

    def make_folder(self, name: str) -> None:
        """Do nothing: the virtual folders always exist."""

    def wait(self, inbox: Folder, seconds: float) -> None:
        time.sleep(seconds)

    def _look(self) -> None:
        terms = {name: [_term("tag", tag) for tag in tags.split()] for name, tags in self._folders.items()}
        self._root = self._run("config", "get", "database.mail_root").rstrip("\n")
        for directory in {os.path.dirname(path) for path in self._search("files", "*")}:
            if name := self._folder_of(inside := os.path.relpath(directory, self._root)):
                terms[name].append(_term("path", inside))
        unread, left = set(self._search("messages", "tag:unread")), dict.fromkeys(self._search("messages", "*"))
        for name, wanted in terms.items():
            found = self._search("messages", " or ".join(wanted)) if wanted else list(left) * (name == "Archive")
            self._listings[name] = {key: key not in unread for key in found if left.pop(key, True) is None}
        self._tags = dict.fromkeys(self._search("messages", "tag:ham or tag:notspam"), NOT_JUNK)
        self._tags |= dict.fromkeys(self._search("messages", "tag:spam or tag:junk"), JUNK)

    def _folder_of(self, directory: str) -> str:
        """Return Junk, Sent, Trash or "" for a directory, by a name at any depth or else by a former name."""
        uses = [*map(use_of_name, split_name(directory)), self._inherited.get(f"/{os.path.dirname(directory)}")]
        return next((_FOLDERS[use] for use in uses if use in _FOLDERS), "")

    def _search(self, output: str, query: str) -> list[str]:
        options = f"--output={output}", "--format=text0", "--exclude=false", "--sort=oldest-first"
        found = self._run("search", *options, "--", query).split("\0")[:-1]
        return found if output == "files" else [each.removeprefix("id:") for each in found]

    def _run(self, *arguments: str, given: bytes = b"") -> str:
        try:
            done = subprocess.run([*self._command, *arguments], capture_output=True, input=given)
        except FileNotFoundError as error:
            raise SourceError("the notmuch command is not on the PATH") from error
        if done.returncode:
            raise Unreachable(f"notmuch failed: {' '.join(os.fsdecode(done.stderr).split())[:300]}")
        return os.fsdecode(done.stdout)


def absolute(location: str) -> str:
    config = location[len(SCHEME) :]
    return SCHEME + (config and os.path.abspath(os.path.expanduser(config)))


def _path_of(directory: str) -> tuple[str, ...]:
    """Return a directory's path from its first level of known name, since those above may name accounts."""
    levels = split_name(directory)
    return levels[next((at for at, level in enumerate(levels) if use_of_name(level)), 0) :]


def _term(prefix: str, value: str) -> str:
    return '{}:"{}"'.format(prefix, value.replace('"', '""'))


def _messages(nested: Any) -> Iterator[dict[str, Any]]:
    if isinstance(nested, dict):
        yield nested
    elif nested:
        for each in nested:
            yield from _messages(each)
