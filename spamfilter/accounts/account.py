"""What sync needs of a place where mail is kept."""

import base64
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spamfilter.accounts.names import Use
from spamfilter.errors import SourceError

_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


class Unreachable(SourceError):
    """The account cannot be reached now, but may be later."""


class Throttled(Unreachable):
    """The server has asked for more of a pause than there was time for."""

    def __init__(self, text: str, seconds: int) -> None:
        super().__init__(text)
        self.seconds = seconds  # to leave it alone for


class Refused(SourceError):
    """The server will not send a folder's mail, and gives no reason to wait for."""


class Folder(NamedTuple):
    name: str  # as the account knows it
    path: tuple[str, ...]  # as its owner reads it
    uses: frozenset[str] = frozenset()  # special-use flags in lower case

    @property
    def title(self) -> str:
        return "/".join(self.path)


def split_name(name: str) -> tuple[str, ...]:
    """Read a folder's name on disk, where a slash or a dot parts the levels and text may be in modified UTF-7."""
    return tuple(_SHIFTED.sub(_unshift, part) for part in re.split(r"[/.]", name) if part) or ("INBOX",)


def _unshift(shifted: re.Match[str]) -> str:
    try:
        return base64.b64decode(shifted[1] + "==", b"+,").decode("utf-16-be") if shifted[1] else "&"
    except ValueError:  # a plain name, such as R&D-notes
        return shifted[0]


class Fetched(NamedTuple):
    key: str
    raw: bytes
    arrived: int  # seconds since the epoch


class Account(ABC):
    """A key names one copy of a message within its folder, and stays the same when the copy's flags change."""

    location: str  # it holds no password
    programs_set_tags = True  # so a junk or not-junk tag may not be the user's

    @abstractmethod
    def folders(self) -> list[Folder]: ...

    def directories(self) -> list[Folder]:
        """Return the folders that the user can rename. They can be listed and fetched from."""
        return self.folders()

    def inherit(self, uses: Mapping[str, Use]) -> None:  # noqa: B027
        """Take note of what renamed directories are for, if the folders are made from them."""

    @abstractmethod
    def identity(self, directory: Folder) -> str:
        """Return something that changes when another folder takes this one's name; empty if there is no telling."""

    @abstractmethod
    def listing(self, folder: Folder) -> dict[str, bool] | None:
        """Map each key, oldest first, to whether it has been read; None if the folder cannot be opened.

        Copies that are marked as deleted are left out.
        """

    @abstractmethod
    def tags(self, folder: Folder) -> dict[str, str]:
        """Return the junk and not-junk tags, by key, of the folder that was listed last."""

    @abstractmethod
    def fetch(self, folder: Folder, keys: Sequence[str]) -> Iterator[Fetched]:
        """Yield those of the listed copies that are still there, without marking them read."""

    def heads(self, folder: Folder, keys: Sequence[str]) -> Iterator[Fetched]:
        """Do the same where only the headers are wanted."""
        return self.fetch(folder, keys)

    @abstractmethod
    def move(self, folder: Folder, key: str, target: Folder, even_if_read: bool = False) -> bool:
        """Move a copy, unchanged and under a new key. Say whether it was still there to be moved."""

    def finish_move(self, folder: Folder, key: str) -> None:  # noqa: B027
        """Delete the original that an interrupted `move` left beside its copy, where moves are not atomic."""

    @abstractmethod
    def make_junk(self) -> None:
        """Make a folder named Junk."""

    @abstractmethod
    def wait(self, inbox: Folder, seconds: float) -> None:
        """Let time pass, but no more of it once mail is known to have come."""

    def close(self) -> None:  # noqa: B027
        """Let go of the connection. The next use opens it again."""
