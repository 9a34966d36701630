"""The interface that sync uses for IMAP, Maildir and notmuch accounts."""

import base64
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from spamfilter.accounts.names import Use
from spamfilter.errors import SourceError

Touch = Literal["", "read", "read or starred"]  # what keeps a copy from being moved
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


class Unreachable(SourceError):
    """The account cannot be reached now, but may be later."""


class LoginRefused(Unreachable):
    """There is no password to give, or the server does not accept it."""


class Throttled(Unreachable):
    """The server asked for a longer pause than we can wait."""

    def __init__(self, text: str, seconds: int) -> None:
        super().__init__(text)
        self.seconds = seconds  # to wait before trying again


class Refused(SourceError):
    """The server refuses to send a folder's mail, and is not throttling."""


class Folder(NamedTuple):
    name: str  # as the account knows it
    path: tuple[str, ...]  # as the user sees it
    uses: frozenset[str] = frozenset()  # special-use flags in lower case

    @property
    def title(self) -> str:
        return "/".join(self.path)


def split_name(name: str) -> tuple[str, ...]:
    """Split a folder's name on disk at slashes and dots, and decode any modified UTF-7."""
    return tuple(_SHIFTED.sub(_unshift, part) for part in re.split(r"[/.]", name) if part) or ("INBOX",)


def imap_utf7(name: str) -> str:
    """Encode a folder's name as Dovecot keeps it on disk."""

    def shift(run: re.Match[str]) -> str:
        return f"&{base64.b64encode(run[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return re.sub(r"[^\0-\x7f]+", shift, name.replace("&", "&-"))


def _unshift(shifted: re.Match[str]) -> str:
    try:
        return base64.b64decode(shifted[1] + "==", b"+,").decode("utf-16-be") if shifted[1] else "&"
    except ValueError:  # a plain name, such as R&D-notes
        return shifted[0]


class Fetched(NamedTuple):
    key: str
    raw: bytes
    arrived: int  # seconds since the epoch


class Described(NamedTuple):
    server_id: int  # which all of a message's copies share
    arrived: int
    size: int


class Account(ABC):
    """A set of mail folders. A key names one copy of a message in its folder, and survives changes of flags."""

    location: str  # it holds no password
    programs_set_tags = True  # so a junk or not-junk tag may not be the user's
    spares_local_mail = False  # as the milter does: what its own users and programs send is never filed

    @abstractmethod
    def folders(self) -> list[Folder]: ...

    def directories(self) -> list[Folder]:
        """Return the folders that the user can rename. They can be listed and fetched from."""
        return self.folders()

    def inherit(self, uses: Mapping[str, Use]) -> None:  # noqa: B027
        """Record the uses of renamed directories, for accounts that derive their folders from them."""

    @abstractmethod
    def identity(self, directory: Folder) -> str:
        """Return an id that changes when another folder takes this one's name, or "" if there is none."""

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

    def describe(self, folder: Folder, keys: Sequence[str]) -> dict[str, Described]:
        """Say by key which messages these copies are, if the server can without sending them."""
        return {}

    def heads(self, folder: Folder, keys: Sequence[str]) -> Iterator[Fetched]:
        """Fetch like `fetch`, when only the headers are needed."""
        return self.fetch(folder, keys)

    @abstractmethod
    def move(self, folder: Folder, key: str, target: Folder, unless: Touch = "read") -> bool:
        """Move a copy, unchanged and under a new key. Say whether it was still there, and not so touched."""

    def finish_move(self, folder: Folder, key: str) -> None:  # noqa: B027
        """Delete the original that an interrupted `move` left beside its copy, where moves are not atomic."""

    @abstractmethod
    def append(self, directory: Folder, raw: bytes) -> None:
        """Add a message, as new and unread."""

    @abstractmethod
    def make_folder(self, name: str) -> None:
        """Create a folder at the top of the user's own, where mail programs will show it."""

    @abstractmethod
    def wait(self, inbox: Folder, seconds: float) -> None:
        """Sleep for `seconds`, or until new mail is noticed."""

    def close(self) -> None:  # noqa: B027
        """Close the connection. The next use reopens it."""
