"""Keep a message that was taught from the history, and then from its file, from counting twice."""

from contextlib import closing

from spamfilter.errors import StoreError
from spamfilter.history.history import History
from spamfilter.learning.lessons import Lesson, effect
from spamfilter.store.ledger import Ledger


def merge_twins(history: History, ledger: Ledger, lessons: list[Lesson]) -> list[Lesson]:
    """The file's digest takes the place of the row's, with whichever label stands."""
    try:
        with closing(history):
            twins = history.note_lessons([entry for _, entry in lessons if entry]) if history.is_on else {}
    except StoreError:  # learning must not depend on the history
        return lessons
    if not twins:
        return lessons
    learned, merged = ledger.labels(list(twins.values())), list[Lesson]()
    for digest, entry in lessons:
        if entry and (twin := learned.pop(twins.get(digest, ""), None)):
            merged.append((twin.digest, None))
            if effect(twin, entry.label, entry.basis) == "known":
                entry = entry._replace(label=twin.label, basis=twin.basis)
        merged.append((digest, entry))
    return merged
