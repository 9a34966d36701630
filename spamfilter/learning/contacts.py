"""Note whom the user writes to, and which lessons bear on a sender.

A contact points at lessons and does not copy their labels, so undoing or forgetting one takes its effect back too.
"""

import time
from collections.abc import Sequence

from spamfilter.counts import DELIBERATE, HAM
from spamfilter.policy.origin import Sent
from spamfilter.store import records
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Contact, Entry
from spamfilter.store.transaction import Transaction, transact

SENT_DAYS = 365  # for which a reply to a sent message is known as one
_LESSONS_KEPT = 10  # of one sender


def note_sent(ledger: Ledger, messages: Sequence[Sent]) -> None:
    """It is no run, and noting a message twice changes nothing."""
    oldest = int((time.time() - SENT_DAYS * 86_400) * 1e6)

    def note(transaction: Transaction) -> None:
        contacts = ledger.contacts([name for sent in messages for name in (*sent.senders, *sent.recipients)])
        for sent in sorted(messages):
            for name in sent.recipients:  # one may have been taken for the user's own, by a misfiled message
                known = contacts.get(name, Contact())
                contacts[name] = known._replace(written=max(known.written, sent.time), own=False)
            for name in sent.senders:
                contacts[name] = contacts.get(name, Contact())._replace(own=True)
        _put(transaction, contacts)
        recent = {records.sent_key(name): m.time for m in messages if m.time > oldest for name in m.message_ids}
        transaction.records.update(dict.fromkeys(_expired_near(ledger, list(recent), oldest)))
        transaction.records.update({key: b"%d" % when for key, when in recent.items()})

    if messages:
        transact(ledger, note)


def note_lessons(transaction: Transaction, entries: Sequence[Entry]) -> None:
    """Take rescued ham, and spam. Spam that nobody looked at matters only if its sender is known."""
    contacts = transaction.ledger.contacts([entry.contact for entry in entries])
    for entry in entries:
        if entry.basis == DELIBERATE or (entry.label != HAM and entry.contact in contacts):
            known = contacts.get(entry.contact, Contact())
            lessons = [*(digest for digest in known.lessons if digest != entry.digest), entry.digest]
            contacts[entry.contact] = known._replace(lessons=lessons[-_LESSONS_KEPT:])
    _put(transaction, contacts)


def _put(transaction: Transaction, contacts: dict[str, Contact]) -> None:
    transaction.records.update({records.contact_key(name): records.dump_contact(c) for name, c in contacts.items()})


def _expired_near(ledger: Ledger, keys: list[str], oldest: int) -> list[str]:
    """Digests fall at random, so looking at a few records for each new one keeps the expired ones few."""
    near = ledger.store.keys(records.sent_key(), 10 * len(keys), after=keys[0]) if keys else []
    with records.decoding(ledger.store.location):
        return [key for key, when in ledger.present(near).items() if int(when) < oldest]
