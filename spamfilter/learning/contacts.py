"""Note whom the user writes to, and which lessons bear on a sender.

A contact points at lessons and does not copy their labels, so undoing or forgetting one takes its effect back too.
"""

from collections.abc import Sequence

from spamfilter.counts import DELIBERATE, HAM
from spamfilter.history.rows import MICROS_PER_DAY, now
from spamfilter.policy.origin import Sent
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Contact, Entry
from spamfilter.store.transaction import Transaction, transact

SENT_DAYS = 365  # for which a reply to a sent message is known as one
_NEW_FOR = 7 * MICROS_PER_DAY
_LESSONS_KEPT = 10  # of one sender


def note_sent(ledger: Ledger, messages: Sequence[Sent]) -> None:
    """Note the recipients of sent messages as correspondents. This is no run, and cannot be undone."""

    def note(transaction: Transaction) -> None:
        present = now()
        oldest = min(present, transaction.state.clock or present) - SENT_DAYS * MICROS_PER_DAY
        # Once the system's clock has been wrong, the store's stays ahead. New mail must still count as the later word.
        clock = transaction.tick()
        is_ahead = clock > present + MICROS_PER_DAY
        timed = [m._replace(time=clock) if is_ahead and m.time > present - _NEW_FOR else m for m in messages]
        contacts = ledger.contacts([name for sent in messages for name in (*sent.senders, *sent.recipients)])
        for sent in sorted(timed):
            for name in sent.recipients:  # one may have been taken for the user's own, by a misfiled message
                known = contacts.get(name, Contact())
                contacts[name] = known._replace(written=max(known.written, sent.time), own=False)
            for name in sent.senders:
                contacts[name] = contacts.get(name, Contact())._replace(own=True)
        _put(transaction, contacts)
        recent = {records.sent_key(name): m.time for m in timed if m.time > oldest for name in m.message_ids}
        transaction.records.update(dict.fromkeys(_expired_near(ledger, list(recent), oldest)))
        transaction.records.update({key: b"%d" % when for key, when in recent.items()})

    if messages:
        transact(ledger, note)


def note_lessons(transaction: Transaction, entries: Sequence[Entry]) -> None:
    """Link these lessons to their senders. Spam that nobody looked at is linked only if its sender is known."""
    contacts = transaction.ledger.contacts([entry.contact for entry in entries])
    for entry in entries:
        if entry.basis == DELIBERATE or (entry.label != HAM and entry.contact in contacts):
            known = contacts.get(entry.contact, Contact())
            lessons = [*(digest for digest in known.lessons if digest != entry.digest), entry.digest]
            contacts[entry.contact] = known._replace(lessons=lessons[-_LESSONS_KEPT:])
    _put(transaction, contacts)


def _put(transaction: Transaction, contacts: dict[str, Contact]) -> None:
    transaction.records.update({records.contact_key(name): records.dump(c) for name, c in contacts.items()})


def _expired_near(ledger: Ledger, keys: list[str], oldest: int) -> list[str]:
    """List expired Message-IDs near these new ones. Digests fall at random, so that keeps the expired ones few."""
    near = ledger.store.keys(records.sent_key(), 10 * len(keys), after=keys[0]) if keys else []
    with records.decoding(ledger.store.location):
        return [key for key, when in ledger.present(near).items() if int(when) < oldest]
