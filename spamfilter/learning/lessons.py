"""The one rule of which label stands, and the one way in which lessons reach the ledger.

- A label that the user gave overrides one that was inferred, which overrides none.
- Between equals the newer stands. Bulk and deliberate labels are equals in this.
- The same label on a firmer basis confirms the old one, and keeps its age.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from spamfilter.counts import BASES, HAM, INFERRED, UNLABELLED, Basis, Label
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
    """Count what happened, under the names of the fields of `Run` and `Outcome`."""
    current = transaction.ledger.entries([digest for digest, _ in lessons])
    counts: Counter[str] = Counter()
    for digest, new in lessons:
        old = current.get(digest)
        if new is None:
            counts["forgotten" if old else "unknown"] += 1
            if old:
                transaction.move(current.pop(digest), None, run)
            continue
        counts[done := effect(old, new.label, new.basis)] += 1
        if done == "known":
            continue
        if old and done == "confirmed":
            current[digest] = old._replace(basis=new.basis)
            counts["known"] += 1
        else:
            current[digest] = new._replace(time=transaction.tick())
            counts["false_alarms" if new.label == HAM else "misses"] += digest in misjudged
        transaction.move(old, current[digest], run)
    return counts


def _rank(label: Label, basis: Basis) -> int:
    return 0 if label == UNLABELLED else 1 if basis == INFERRED else 2
