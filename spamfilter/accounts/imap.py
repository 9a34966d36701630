"""An IMAP account, through IMAPClient.

Folders are opened read-only except to move mail, and bodies are fetched with PEEK. Neither CLOSE nor a plain EXPUNGE is
ever sent: both would remove other mail that is marked as deleted. A key is `UIDVALIDITY:UID`.
"""

import re
import ssl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from spamfilter import __version__
from spamfilter.accounts.account import (
    Account,
    Described,
    Fetched,
    Folder,
    LoginRefused,
    Refused,
    Throttled,
    Touch,
    Unreachable,
)
from spamfilter.accounts.login import Login
from spamfilter.accounts.providers import at_host
from spamfilter.accounts.tags import KEYWORDS, tag_of
from spamfilter.accounts.throttling import LONGEST_WAIT, Busy, is_throttling, patiently
from spamfilter.errors import SourceError
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

TIMEOUT = 120
_LONGEST_IDLE = 9 * 60  # servers and routers drop a silent connection
SEARCH_BATCH = 50_000  # imaplib refuses a line of over a megabyte
FETCH_BATCH = 200
_DESCRIBE_BATCH = 500
FETCH_BYTES = 8 << 20
_MOST_REFUSED = 5  # messages in a row; more means that the server is withholding mail
_BARE_WORD = re.compile(r"[\w@.+-]+", re.ASCII)
_STAMP = (b"UIDVALIDITY", b"UIDNEXT", b"EXISTS", b"HIGHESTMODSEQ")

P = ParamSpec("P")
T = TypeVar("T")
_Fetch = tuple[dict[str, dict[bytes, Any]], str]  # the data by key, and why any is missing


def _patient(method: Callable[Concatenate["Imap", P], T]) -> Callable[Concatenate["Imap", P], T]:
    """Make a method retry on a new connection while the server is throttling."""

    @wraps(method)
    def repeated(self: "Imap", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return patiently(lambda: method(self, *args, **kwargs), self.location, self._warn, self._longest_wait)

    return repeated


class Imap(Account):
    def __init__(self, login: Login, warn: Callable[[str], object], waits: bool = True) -> None:
        self.location, self._login, self._warn = login.location, login, warn
        self._longest_wait = LONGEST_WAIT if waits else 0
        self._client: Any = None
        self._listed: dict[str, tuple[list[int | None], dict[str, bool]]] = {}  # by folder: its stamp and listing
        self._tags: dict[str, dict[str, str]] = {}

    @_patient
    def folders(self) -> list[Folder]:
        with self._session() as client:
            spaces = client.namespace() if client.has_capability("NAMESPACE") else ()
            foreign = tuple(prefix for space in spaces[1:] for prefix, _ in space or () if prefix)
            listed = client.list_folders()
        folders = [
            Folder(
                name,
                tuple(name.split(separator.decode())) if separator else (name,),
                frozenset(flag.decode("latin-1").lower() for flag in flags),
            )
            for flags, separator, name in listed
            if not name.startswith(foreign)
        ]
        return [folder for folder in folders if folder.uses.isdisjoint({"\\noselect", "\\nonexistent"})]

    @_patient
    def identity(self, directory: Folder) -> str:
        with self._session() as client:
            try:
                return _validity(client.folder_status(directory.name, [b"UIDVALIDITY"]))
            except IMAPClientError as error:
                _raise_unless_refusal(error)
                return ""

    @_patient
    def listing(self, folder: Folder) -> dict[str, bool] | None:
        with self._session() as client:
            if not (status := self._select(folder)):
                return None
            stamp = [status.get(name) for name in _STAMP]
            if not all(stamp) or stamp != self._listed.get(folder.name, [None])[0]:
                live, read = (_search(client, status[b"EXISTS"], flag) for flag in ("UNDELETED", "SEEN"))
                validity = _validity(status)
                self._listed[folder.name] = stamp, {f"{validity}:{uid}": uid in read for uid in sorted(live)}
                self._tags[folder.name] = _tags(client, status)
            return self._listed[folder.name][1]

    def tags(self, folder: Folder) -> dict[str, str]:
        return self._tags[folder.name]

    def fetch(self, folder: Folder, keys: Sequence[str]) -> Iterator[Fetched]:
        for first in range(0, len(keys), FETCH_BATCH):
            facts, refusal = self._fetch(folder, keys[first : first + FETCH_BATCH], ["RFC822.SIZE", "INTERNALDATE"])
            for batch, size in _by_size({key: fact.get(b"RFC822.SIZE") or 0 for key, fact in facts.items()}):
                part = f"<0.{MAX_MESSAGE_BYTES + 1}>" if size > MAX_MESSAGE_BYTES else ""
                bodies, reason = self._fetch(folder, batch, [f"BODY.PEEK[]{part}"])
                for key, data in bodies.items():
                    if (raw := data.get(b"BODY[]<0>" if part else b"BODY[]")) is not None:
                        yield Fetched(key, raw, _arrival(facts[key]))
                self._give_up_if(reason, folder)
            self._give_up_if(refusal, folder)

    def describe(self, folder: Folder, keys: Sequence[str]) -> dict[str, Described]:
        described: dict[str, Described] = {}
        is_gmail = self._request(lambda client: client.has_capability("X-GM-EXT-1"))
        for first in range(0, len(keys) * is_gmail, _DESCRIBE_BATCH):
            batch = keys[first : first + _DESCRIBE_BATCH]
            facts, refusal = self._fetch(folder, batch, ["X-GM-MSGID", "RFC822.SIZE", "INTERNALDATE"])
            self._give_up_if(refusal, folder)
            described |= {
                key: Described(fact[b"X-GM-MSGID"], _arrival(fact), fact.get(b"RFC822.SIZE") or 0)
                for key, fact in facts.items()
                if fact.get(b"X-GM-MSGID")
            }
        return described

    def heads(self, folder: Folder, keys: Sequence[str]) -> Iterator[Fetched]:
        for first in range(0, len(keys), FETCH_BATCH):
            batch, refusal = self._fetch(
                folder, keys[first : first + FETCH_BATCH], ["BODY.PEEK[HEADER]", "INTERNALDATE"]
            )
            yield from (Fetched(key, data.get(b"BODY[HEADER]") or b"", _arrival(data)) for key, data in batch.items())
            self._give_up_if(refusal, folder)

    @_patient
    def move(self, folder: Folder, key: str, target: Folder, unless: Touch = "read") -> bool:
        with self._session() as client:
            uids = list(self._uids(folder, [key], writable=True))
            untouched = ["UNSEEN"] * ("read" in unless) + ["UNFLAGGED"] * ("starred" in unless)
            if not uids or not client.search(["UID", uids[0], "UNDELETED", *untouched]):
                return False
            if client.has_capability("MOVE"):
                client.move(uids, target.name)
            else:
                client.copy(uids, target.name)
                self.finish_move(folder, key)
            return True

    @_patient
    def finish_move(self, folder: Folder, key: str) -> None:
        with self._session() as client:
            if uids := list(self._uids(folder, [key], writable=True)):
                client.add_flags(uids, [b"\\Deleted"], silent=True)
                if client.has_capability("UIDPLUS"):
                    client.uid_expunge(uids)

    def append(self, directory: Folder, raw: bytes) -> None:
        self._request(lambda client: client.append(directory.name, raw))

    def make_folder(self, name: str) -> None:
        own = self._request(lambda client: client.has_capability("NAMESPACE") and client.namespace().personal)
        prefix, separator = own[0] if own else ("", "/")
        name = prefix + name.removeprefix(prefix).replace("/", separator or "/")
        self._request(lambda client: client.create_folder(name))
        self._request(lambda client: client.subscribe_folder(name))

    @_patient
    def wait(self, inbox: Folder, seconds: float) -> None:
        with self._session() as client:
            if not client.has_capability("IDLE") or not (status := self._select(inbox)):
                time.sleep(seconds)
            elif status.get(b"UIDNEXT") == self._listed[inbox.name][0][1]:  # else mail came during the pass
                client.idle()
                for kind, *words in client.idle_check(min(seconds, _LONGEST_IDLE)):
                    if kind == b"BYE":
                        raise IMAPClientAbortError(b" ".join(words).decode("latin-1"))
                client.idle_done()

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            if not client.stream:
                client.socket().settimeout(2)
            for step in (client.logout, client.shutdown):
                with suppress(OSError, IMAPClientError):
                    step()

    @_patient
    def _request(self, command: Callable[[Any], T]) -> T:
        with self._session() as client:
            return command(client)

    @contextmanager
    def _session(self) -> Iterator[Any]:
        """Yield the client, connecting if needed, and turn failures into errors fit for the user."""
        try:
            if not self._client:
                self._connect()
            yield self._client
        except ssl.SSLCertVerificationError as error:
            self._drop()
            reason = f"its certificate is not trusted ({error.verify_message}); for a private one, give --ca-file"
            raise SourceError(f"{self.location}: {reason}") from error
        except (OSError, IMAPClientError, UnicodeError) as error:
            self._drop()
            reason = str(getattr(error, "strerror", None) or error)
            if is_throttling(reason):
                raise Busy(reason) from error
            if isinstance(error, LoginError):  # the library gives the server's words as the repr of bytes
                reason = reason.removeprefix("b'").removesuffix("'")
                needs = f" ({provider.name} needs {provider.secret})" if (provider := at_host(self._login.host)) else ""
                raise LoginRefused(f"{self.location}: the login was refused: {reason}{needs}") from error
            raise Unreachable(f"{self.location}: {reason}") from error
        except BaseException:
            self._drop()
            raise

    def _drop(self) -> None:
        """Disconnect without LOGOUT, since a command may be half done."""
        client, self._client = self._client, None
        if client:
            with suppress(OSError):
                client.shutdown()

    def _connect(self) -> None:
        login = self._login
        secret, tls = login.secret(), login.tls()
        client = IMAPClient(login.host, login.port, ssl=login.scheme == "imaps", ssl_context=tls, timeout=TIMEOUT)
        self._client = client
        if login.scheme == "imap":
            if not client.has_capability("STARTTLS"):
                raise SourceError(f"{self.location} offers no STARTTLS, and no password is sent in the clear")
            client.starttls(tls)
        if login.oauth2:
            client.oauth2_login(login.user, secret)
        elif _BARE_WORD.fullmatch(login.user) and secret.isascii() and secret.isprintable():
            client.login(login.user, secret)
        else:
            client.plain_login(login.user, secret)  # LOGIN, which every server has, cannot carry these
        self._greet()

    def _greet(self) -> None:
        client = self._client
        client.normalise_times = False
        if client.has_capability("ID"):  # NetEase opens no folder without it
            client.id_({"name": "spamfilter", "version": __version__})
        if client.has_capability("ENABLE") and client.has_capability("CONDSTORE"):
            client.enable("CONDSTORE")  # for HIGHESTMODSEQ, which spares an unchanged folder its search

    def _select(self, folder: Folder, writable: bool = False) -> dict[bytes, Any] | None:
        try:
            status: dict[bytes, Any] = self._client.select_folder(folder.name, readonly=not writable)
        except IMAPClientError as error:
            if writable:
                raise
            _raise_unless_refusal(error)
            self._warn(f"skipped {folder.title}: {error}")
            return None
        return status

    def _uids(self, folder: Folder, keys: Sequence[str], writable: bool = False) -> dict[int, str]:
        """Select a folder, and map UIDs to the keys whose UIDVALIDITY still matches."""
        status = self._select(folder, writable)
        parts = {key: key.split(":") for key in keys}
        return {int(uid): key for key, (validity, uid) in parts.items() if status and validity == _validity(status)}

    def _fetch(self, folder: Folder, keys: Sequence[str], items: list[str]) -> _Fetch:
        """Fetch as many of the messages as possible, with the server's reason if it refused several in a row.

        One damaged message fails a whole fetch. They are then tried singly, the newest first.
        """
        fetched, refusal = self._fetch_or_reconnect(folder, keys, items)
        in_a_row, given_up = 0, ""
        for key in [key for key in reversed(keys) if key not in fetched] if refusal else ():
            single, reason = self._fetch_or_reconnect(folder, [key], items) if len(keys) > 1 else ({}, refusal)
            fetched |= single
            if (in_a_row := in_a_row + 1 if reason else 0) >= _MOST_REFUSED:
                given_up = reason
                break
            if reason:
                self._warn(f"skipped a message in {folder.title}: {reason}")
        return {key: fetched[key] for key in keys if key in fetched}, given_up

    def _fetch_or_reconnect(self, folder: Folder, keys: Sequence[str], items: list[str]) -> _Fetch:
        """Fetch, reconnecting once on failure, since servers hang up on long downloads."""
        try:
            return self._fetch_once(folder, keys, items)
        except Throttled:
            raise
        except Unreachable:
            return self._fetch_once(folder, keys, items)

    @_patient
    def _fetch_once(self, folder: Folder, keys: Sequence[str], items: list[str]) -> _Fetch:
        with self._session() as client:
            uids = self._uids(folder, keys)
            try:
                fetched = {uids[uid]: data for uid, data in client.fetch(list(uids), items).items() if uid in uids}
            except IMAPClientError as error:
                _raise_unless_refusal(error)
                return {}, str(error)
            absent = ",".join(str(uid) for uid, key in uids.items() if key not in fetched)
            return fetched, "it was left out of the reply" if absent and client.search(["UID", absent]) else ""

    def _give_up_if(self, reason: str, folder: Folder) -> None:
        if reason:
            raise Refused(f"{self.location} would not send all the mail in {folder.title}: {reason}")


def _raise_unless_refusal(error: IMAPClientError) -> None:
    """Re-raise an error unless it concerns just one folder or message, which can be skipped."""
    if isinstance(error, IMAPClientAbortError) or is_throttling(str(error)):
        raise error


def _arrival(facts: dict[bytes, Any]) -> int:
    return int(arrived.timestamp()) if (arrived := facts.get(b"INTERNALDATE")) else 0


def _validity(status: dict[bytes, Any]) -> str:
    return str(status.get(b"UIDVALIDITY", 0))


def _tags(client: Any, status: dict[bytes, Any]) -> dict[str, str]:
    """Return the junk and not-junk tags by key, searching only for keywords that the folder lists."""
    found: dict[int, list[str]] = {}
    for keyword in (flag.decode("latin-1") for flag in status.get(b"FLAGS", ())):
        for uid in _search(client, status[b"EXISTS"], "KEYWORD", keyword) if keyword.lower() in KEYWORDS else ():
            found.setdefault(uid, []).append(KEYWORDS[keyword.lower()])
    return {f"{_validity(status)}:{uid}": tag_of(tags) for uid, tags in found.items()}


def _search(client: Any, exists: int, *criteria: str) -> set[int]:
    if exists <= SEARCH_BATCH:
        return set(client.search(list(criteria)))
    spans = (f"{first}:{min(first + SEARCH_BATCH - 1, exists)}" for first in range(1, exists + 1, SEARCH_BATCH))
    return {uid for span in spans for uid in client.search([span, *criteria])}


def _by_size(sizes: dict[str, int]) -> Iterator[tuple[list[str], int]]:
    """Group messages so that no fetch holds much more than its largest one. Yield each group with its size."""
    batch: list[str] = []
    total = 0
    for key, size in sizes.items():
        if batch and total + size > FETCH_BYTES:
            yield batch, total
            batch, total = [], 0
        batch.append(key)
        total += size
    if batch:
        yield batch, total
