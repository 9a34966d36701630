"""The records that a namespace holds, and their keys. This is the store's format: see docs/reference/storage.md."""

import json
import math
import zlib
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from spamfilter._primitives.ints import zeros
from spamfilter.counts import BASES, BULK, INFERRED, LABELS, Basis, Fit, Label, Language, State, Totals
from spamfilter.errors import StoreError
from spamfilter.features.vector import SCHEME, Vector
from spamfilter.store.base import DamageError

FORMAT = 4

STATE = "state"
HISTOGRAM = "histogram"
POLICY = "policy/"
RECOGNISABLE = 80  # characters of sender and subject that an entry keeps
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)
NO_VECTOR = Vector(zeros(0), b"")
_FORMAT_1_WEIGHTS = """subject body pairs style sender route header shape url markup parts signs overall rarities length
    prior clear_spam""".split()


class Identity(NamedTuple):
    """The two names of a message. Copies that share either are one message."""

    digest: str  # of its content, with the headers that servers have added
    alias: str = ""  # of what those servers leave alone; plain text has none


class Identified(Protocol):
    """Whatever has the fields of an `Identity`: an entry, a row of the history, or a move."""

    @property
    def digest(self) -> str: ...

    @property
    def alias(self) -> str: ...


def time_of(key: str) -> int:
    """Return the time that an age key or a step's key ends in."""
    return int(key.rpartition("/")[2])


def shared_name(message: Identified) -> str:
    """Return the name that all copies of a message share."""
    return message.alias or message.digest


class Entry(NamedTuple):
    """One learned message."""

    digest: str
    label: Label
    basis: Basis = BULK
    sender: str = ""
    subject: str = ""
    time: int = 0  # when it got this label, in microseconds; no two in a namespace are equal
    spam_shares: int | None = None  # of an unlabelled message, once it has been guessed at
    reader: int = 1  # the revision that made the vector; formats 1 and 2 knew only the first
    alias: str = ""  # older releases stored none
    vector: Vector = NO_VECTOR
    # These two go with a lesson, and are not stored.
    contact: str = ""  # the digest of its sender's address
    was_held: bool = False  # as spam


_STORED = Entry._fields.index("vector")


class Step(NamedTuple):
    """One message's change in a run, with what it takes to reverse it."""

    before: Entry | None  # with its vector only if the message was removed, or its vector changed
    after: Entry | None  # never with its vector

    @property
    def message(self) -> Entry:
        entry = self.after or self.before
        assert entry
        return entry


class Rule(NamedTuple):
    action: str  # allow or block
    time: int


class RuleStep(NamedTuple):
    pattern: str
    before: Rule | None
    after: Rule | None


class Contact(NamedTuple):
    """What is known of one address."""

    written: int = 0  # when the user last wrote to it
    own: bool = False  # the user writes from it
    lessons: Sequence[str] = ()  # digests of its last messages that were rescued, or taught as spam


class Run(NamedTuple):
    """One command or call that changed labels or moved mail, or else changed rules."""

    time: int
    description: str
    new: int = 0
    relabelled: int = 0
    forgotten: int = 0
    retired: int = 0  # to keep the store within its bound
    false_alarms: int = 0  # taught as ham while the filter called them spam
    misses: int = 0  # taught as spam while it did not
    undone: bool = False
    undoable: bool = True  # or, if it is undone, redoable
    unfinished: bool = False  # its undoing or redoing has begun, and not ended
    rules: int = 0

    @property
    def id(self) -> str:
        """A short name for the user to type."""
        return f"{zlib.crc32(str(self.time).encode()):08x}"

    @property
    def size(self) -> int:
        return self.new + self.relabelled + self.forgotten + self.retired


def entry_key(digest: str = "") -> str:
    return f"entry/{digest}"


def vector_key(label: Label, digest: str = "") -> str:
    return f"vector/{label}/{digest}"


def age_key(label: Label, time: int | None = None) -> str:
    return f"age/{label}/{_sortable(time)}"


def alias_key(alias: str = "") -> str:
    return f"alias/{alias}"


def run_key(time: int | None = None) -> str:
    return f"run/{_sortable(time)}"


def step_key(run: int, time: int | None = None, undone: bool = False) -> str:
    """Return the key of a run's step, or of a step that undid it and is kept for redoing it."""
    return f"{'undo' if undone else 'step'}/{_sortable(run)}/{_sortable(time)}"


def move_key(run: int, time: int | None = None, undone: bool = False) -> str:
    """Do the same for a move of mail."""
    return f"move/{step_key(run, time, undone)}"


def rule_key(pattern: str = "") -> str:
    return f"{POLICY}rule/{pattern}"


def contact_key(digest: str = "") -> str:
    return f"{POLICY}contact/{digest}"


def sent_key(digest: str = "") -> str:
    return f"{POLICY}sent/{digest}"


def note_key(name: str) -> str:
    """Spell the name by its bytes, since one taken from a file's name may not be valid Unicode."""
    return "note/" + name.encode("utf-8", "surrogatepass").decode("latin-1")


def note_name(key: str) -> str:
    return key.removeprefix("note/").encode("latin-1").decode("utf-8", "surrogatepass")


def _sortable(time: int | None) -> str:
    return "" if time is None else str(time).zfill(17)


@contextmanager
def decoding(location: str) -> Iterator[None]:
    """Report a record that cannot be decoded as damage to the store."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise DamageError(location, f"a record cannot be read ({error})") from error


def _require(kind: type, *values: object) -> None:
    if not all(isinstance(value, kind) for value in values):
        raise TypeError("a value is of the wrong type")


def dump(value: object) -> bytes:
    """Encode a value as compact JSON. A rule, a rule's step and a contact need no more than that."""
    return _COMPACT.encode(value).encode()


def dump_state(state: State) -> bytes:
    languages = [
        (name, b2a_base64(words, newline=False).decode(), *rest[:4]) for name, words, *rest in state.fit.languages
    ]
    return dump(
        {
            "format": FORMAT,
            "scheme": SCHEME,
            "totals": state.totals._asdict(),
            **state.fit._asdict(),
            "checksum": _checksum(state.fit.weights),
            "languages": languages,
            "languages_checksum": _checksum(languages),
            "fitted": state.fitted,
            "revision": state.revision,
            "clock": state.clock,
            "read_by": sorted(state.read_by.items()),
        }
    )


def load_state(data: bytes | None, location: str) -> State:
    if data is None:
        return State()
    with decoding(location):
        stored = json.loads(data)
        if stored["format"] > FORMAT or stored["scheme"] != SCHEME:
            named = f"format {stored['format']}, features {stored['scheme']!r}"
            raise StoreError(f"{location} was written by a newer spamfilter ({named}); upgrade to use it")
        totals, fit = Totals(**stored["totals"]), _fit(stored)
        _require(int, *totals, stored["revision"], stored["clock"])
        read_by = dict(stored["read_by"]) if stored["format"] > 2 else {1: totals.messages} if totals.messages else {}
        _require(int, *read_by, *read_by.values())
        return State(
            totals,
            fit or Fit(),
            fitted=stored["fitted"] and fit is not None,
            revision=stored["revision"],
            clock=stored["clock"],
            read_by=read_by,
            fit_damaged=fit is None,
            upgraded=stored["format"] > 1,
        )


def _fit(stored: dict[str, Any]) -> Fit | None:
    """Return None if it is damaged. That need not stop the filter, since a fit can be made again."""
    try:
        weights = stored["weights"]
        if stored["format"] == 1:
            fit = Fit(dict(zip(_FORMAT_1_WEIGHTS, weights, strict=True)) if weights else {})
        elif stored["checksum"] == _checksum(weights):
            fit = Fit(weights, tuple(stored["doubted_ham"]), tuple(stored["doubted_spam"]), _languages(stored))
        else:
            return None
        _require(str, *fit.doubted)
        return fit if all(map(math.isfinite, fit.weights.values())) else None
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


def _languages(stored: dict[str, Any]) -> tuple[Language, ...]:
    """A release that knows no languages ignores them, and leaves them out when it writes."""
    if "languages" not in stored:
        return ()
    if stored["languages_checksum"] != _checksum(stored["languages"]):
        raise ValueError("the languages have been altered")
    return tuple(Language(name, a2b_base64(words), *rest) for name, words, *rest in stored["languages"])


def _checksum(value: object) -> int:
    return zlib.crc32(dump(value))


def dump_entry(entry: Entry) -> bytes:
    return dump(entry[:_STORED])


def load_entry(data: bytes) -> Entry:
    return _entry(json.loads(data))


def _entry(fields: list[Any]) -> Entry:
    if isinstance(fields[2], bool):  # format 1 says only whether a folder implied the label
        fields[2] = INFERRED if fields[2] else BULK
    entry = Entry(*fields)
    _require(str, entry.digest, entry.sender, entry.subject, entry.alias)
    _require(int, entry.time, entry.spam_shares or 0, entry.reader)
    if entry.label not in LABELS or entry.basis not in BASES:
        raise ValueError("a label is of no known kind")
    return entry


def dump_run(run: Run) -> bytes:
    return dump(run._asdict())


def load_run(data: bytes) -> Run:
    run = Run(**json.loads(data))
    _require(str, run.description)
    _require(int, run.time, *run[2:])
    return run


def dump_step(before: Entry | None, after: Entry | None) -> bytes:
    """Encode a step. The old vector is kept only if the ledger no longer has it."""
    lost = before.vector if before and (not after or after.vector != before.vector) else NO_VECTOR
    return dump([entry and entry[:_STORED] for entry in (before, after)]) + b"\n" + lost.to_bytes()


def load_step(data: bytes) -> Step:
    text, _, vector = data.partition(b"\n")
    before, after = json.loads(text)
    return Step(before and _entry(before)._replace(vector=Vector.from_bytes(vector)), after and _entry(after))


def load_rule(data: bytes) -> Rule:
    return _rule(json.loads(data))


def _rule(fields: list[Any]) -> Rule:
    rule = Rule(*fields)
    _require(int, rule.time)
    if rule.action not in ("allow", "block"):
        raise ValueError("a rule is of no known kind")
    return rule


def load_rule_step(data: bytes) -> RuleStep:
    pattern, before, after = json.loads(data)
    _require(str, pattern)
    return RuleStep(pattern, before and _rule(before), after and _rule(after))


def load_contact(data: bytes) -> Contact:
    contact = Contact(*json.loads(data))
    _require(int, contact.written, contact.own)
    _require(str, *contact.lessons)
    return contact
