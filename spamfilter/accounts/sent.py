"""Learn from the Sent folders whom the user writes to. Nothing in them is learned as ham."""

import hashlib
import os

from spamfilter.accounts.account import Account
from spamfilter.accounts.survey import Listing
from spamfilter.engine import Engine
from spamfilter.learning.contacts import note_sent
from spamfilter.policy.origin import read_sent
from spamfilter.store.transaction import put_notes

_BATCH = 2000  # messages between commits
_MARK = 8  # bytes that stand for a key that has been read


def read_sent_mail(engine: Engine, account: Account, listing: Listing, now: int) -> int:
    """Read the headers of what is new in a folder, and return how many messages that was."""
    note = "sent/" + _mark(f"{account.location}\0{listing.folder.name}").hex()
    stored = engine.ledger.notes(note).get(note, b"")
    marks = {key: _mark(key) for key in listing.read}
    done = {stored[at : at + _MARK] for at in range(0, len(stored), _MARK)} & set(marks.values())
    new, count = [key for key, mark in marks.items() if mark not in done], 0
    for first in range(0, len(new), _BATCH):
        messages = []
        for copy in account.heads(listing.folder, new[first : first + _BATCH]):
            messages.append(read_sent(copy.raw, min(copy.arrived or now, now) * 1_000_000 + 1))
            done.add(marks[copy.key])
        if messages:
            note_sent(engine.ledger, messages)
            put_notes(engine.ledger, {note: b"".join(sorted(done))})
        count += len(messages)
    return count


def _mark(text: str) -> bytes:
    return hashlib.sha256(os.fsencode(text)).digest()[:_MARK]
