"""The records that a shelf holds, and their keys. This is the store's format: docs/store.md describes it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from json.encoder import encode_basestring_ascii as _quoted
from typing import NamedTuple

from spamfilter.counts import Label, State, Totals
from spamfilter.errors import StoreError
from spamfilter.features.vector import SCHEME, Vector, zeros
from spamfilter.store.base import DamageError

FORMAT = 1

STATE = "state"
HISTOGRAM = "histogram"
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)
NO_VECTOR = Vector(zeros(0), b"")


class Entry(NamedTuple):
    """One learned message."""

    digest: str
    label: Label
    implied: bool = False  # by the folder it lay in, so any label that the user gives outranks it
    sender: str = ""
    subject: str = ""
    time: int = 0  # when it got this label, in microseconds; no two in a shelf are equal
    spam_shares: int | None = None  # of an unlabelled message, once it has been guessed at
    vector: Vector = NO_VECTOR


class Step(NamedTuple):
    """One message's change in a run, with what it takes to reverse it."""

    before: Entry | None  # with its vector only if the message was removed, or its vector changed
    after: Entry | None  # never with its vector

    @property
    def message(self) -> Entry:
        entry = self.after or self.before
        assert entry
        return entry


class Run(NamedTuple):
    """One command or call that changed labels."""

    time: int
    description: str
    new: int = 0
    relabelled: int = 0
    forgotten: int = 0
    retired: int = 0  # to keep the store within its bound
    false_alarms: int = 0  # taught as ham while the filter called them spam
    misses: int = 0  # taught as spam while it did not
    undone: bool = False
    undoable: bool = True


def entry_key(digest: str = "") -> str:
    return f"entry/{digest}"


def vector_key(label: Label, digest: str = "") -> str:
    return f"vector/{label}/{digest}"


def age_key(label: Label, time: int | None = None) -> str:
    return f"age/{label}/{_sortable(time)}"


def run_key(time: int | None = None) -> str:
    return f"run/{_sortable(time)}"


def step_key(run: int, time: int | None = None) -> str:
    return f"step/{_sortable(run)}/{_sortable(time)}"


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


def _dump(value: object) -> bytes:
    return _COMPACT.encode(value).encode()


def dump_state(state: State) -> bytes:
    return _dump({"format": FORMAT, "scheme": SCHEME, **state._asdict(), "totals": state.totals._asdict()})


def load_state(data: bytes | None, location: str) -> State:
    if data is None:
        return State()
    with decoding(location):
        state = json.loads(data)
        if state["format"] > FORMAT or state["scheme"] != SCHEME:
            named = f"format {state['format']}, features {state['scheme']!r}"
            raise StoreError(f"{location} was written by a newer spamfilter ({named}); upgrade to use it")
        totals, weights = Totals(**state["totals"]), tuple(state["weights"])
        _require(int, *totals, state["revision"], state["clock"])
        _require(float, *weights)
        return State(totals, weights, state["fitted"], state["revision"], state["clock"])


def dump_entry(entry: Entry) -> bytes:
    """Spelled out, because the encoder takes several times as long over a list."""
    digest, label, implied, sender, subject, time, shares, _ = entry
    texts, numbers = f"{_quoted(sender)},{_quoted(subject)}", f"{time},{'null' if shares is None else shares}"
    return f'[{_quoted(digest)},"{label}",{"true" if implied else "false"},{texts},{numbers}]'.encode()


def load_entry(data: bytes) -> Entry:
    entry = Entry(*json.loads(data))
    _require(str, entry.digest, entry.label, entry.sender, entry.subject)
    _require(int, entry.time, entry.spam_shares or 0)
    return entry


def dump_run(run: Run) -> bytes:
    return _dump(run._asdict())


def load_run(data: bytes) -> Run:
    run = Run(**json.loads(data))
    _require(str, run.description)
    _require(int, run.time, *run[2:])
    return run


def dump_step(before: Entry | None, dumped_after: bytes | None, lost: Vector | None) -> bytes:
    """`lost` is the message's old vector, if the ledger no longer has it."""
    entries = dump_entry(before) if before else b"null", dumped_after or b"null"
    return b"[%s,%s]\n%s" % (*entries, lost.to_bytes() if lost else b"")


def load_step(data: bytes) -> Step:
    text, _, vector = data.partition(b"\n")
    before, after = json.loads(text)
    return Step(before and Entry(*before)._replace(vector=Vector.from_bytes(vector)), after and Entry(*after))
