"""The one rule of which label stands, and the one way in which lessons reach the ledger.

- A label that the user gave overrides one that was inferred, which overrides none.
- Between equals the newer stands. Bulk and deliberate labels are equals in this.
- The same label on a firmer basis confirms the old one, and keeps its age.
- Whatever becomes of the label, a vector from an older reader gives way to the new one.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from spamfilter.counts import BASES, HAM, INFERRED, SPAM, UNLABELLED, Basis, Label
from spamfilter.learning.contacts import note_lessons
from spamfilter.store.records import Entry, Run
from spamfilter.store.transaction import Transaction

Lesson = tuple[str, Entry | None]  # a digest, and its new entry or None to forget it
Effect = Literal["new", "relabelled", "confirmed", "known"]


def effect(old: Entry | None, label: Label, basis: Basis) -> Effect:
    """Say what a label does to a message."""
    if not old:
        return "new"
    if old.label != label:
        return "known" if _rank(old.label, old.basis) > _rank(label, basis) else "relabelled"
    return "confirmed" if label != UNLABELLED and BASES.index(basis) > BASES.index(old.basis) else "known"


def apply_lessons(
    transaction: Transaction, lessons: Sequence[Lesson], run: Run | None = None, misjudged: Collection[str] = ()
) -> Counter[str]:
    """Put lessons in the ledger, and count what happened under the names of the fields of `Run` and `Outcome`.

    The model would not give the `misjudged` messages their labels.
    """
    current = transaction.ledger.entries([digest for digest, _ in lessons])
    counts: Counter[str] = Counter()
    telling = []  # the lessons that give or end a sender's favour
    for digest, new in lessons:
        old = current.get(digest)
        if new is None:
            counts["forgotten" if old else "unknown"] += 1
            if old:
                transaction.move(current.pop(digest), None, run)
            continue
        counts[done := effect(old, new.label, new.basis)] += 1
        if old and done in ("known", "confirmed") and old.reader < new.reader:
            old = current[digest] = _reread(transaction, old, new)
            counts["reread"] += 1
        if done == "known":
            continue
        if old and done == "confirmed":
            current[digest] = old._replace(basis=new.basis)
            counts["known"] += 1
        else:
            current[digest] = new._replace(time=transaction.tick())
            counts["overturned"] += bool(old and old.label != UNLABELLED)
            counts["false_alarms" if new.label == HAM else "misses"] += digest in misjudged
        transaction.move(old, current[digest], run)
        was_junked = new.was_held or digest in misjudged or (old and old.label == SPAM)
        if new.contact and (new.label == SPAM or (new.label == HAM and was_junked)):
            telling.append(new)
    note_lessons(transaction, telling)
    return counts


def apply_rereading(transaction: Transaction, readings: Sequence[Entry]) -> Counter[str]:
    """Replace stale vectors, and teach nothing: a message that is not learned stays so."""
    current = transaction.ledger.entries([reading.digest for reading in readings])
    counts: Counter[str] = Counter()
    for reading in readings:
        if (old := current.get(reading.digest)) and old.reader < reading.reader:
            current[old.digest] = _reread(transaction, old, reading)
            counts["reread"] += 1
    return counts


def _reread(transaction: Transaction, old: Entry, reading: Entry) -> Entry:
    """Replace an entry's vector. This is no step of a run, since nobody would want it undone."""
    new = old._replace(vector=reading.vector, reader=reading.reader, alias=reading.alias)
    transaction.move(old, new)
    return new


def _rank(label: Label, basis: Basis) -> int:
    return 0 if label == UNLABELLED else 1 if basis == INFERRED else 2
