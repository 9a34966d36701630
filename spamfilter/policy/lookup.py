"""Find what a store knows of senders, with one read of each shelf for any number of messages."""

from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.counts import DELIBERATE, HAM, SPAM
from spamfilter.mail.headers import Header
from spamfilter.mail.identity import short_digest
from spamfilter.policy import origin
from spamfilter.policy.decision import CORRESPONDENT, REPLY, RESCUED, STRANGER, Standing
from spamfilter.policy.patterns import patterns_for
from spamfilter.store import records
from spamfilter.store.ledger import Ledger

_Found = list[tuple[Ledger, dict[str, bytes]]]  # each shelf, with those of the wanted records that it has


class _Question(NamedTuple):
    headers: list[Header]
    addresses: list[str]
    patterns: list[str]
    contact_keys: list[str]
    sent_keys: list[str]


def standings(shelves: Sequence[Ledger], messages: Sequence[tuple[list[Header], bool]]) -> list[Standing]:
    """Take the user's shelf before the site's, and each message's headers with whether the model calls it spam."""
    if len(messages) > 1 and not any(shelf.store.keys(records.POLICY, 1) for shelf in shelves):
        return [STRANGER] * len(messages)
    questions = [_question(headers, is_spam) for headers, is_spam in messages]
    keys = list({key for q in questions for key in (*map(records.rule_key, q.patterns), *q.contact_keys, *q.sent_keys)})
    found = [(shelf, held) for shelf in shelves if keys and (held := shelf.present(keys))]
    return [_standing(question, found) if found else STRANGER for question in questions]


def _question(headers: list[Header], is_spam: bool) -> _Question:
    addresses = origin.senders(headers)
    patterns = [pattern for address in addresses for pattern in patterns_for(address)]
    if not is_spam or not addresses:  # a tie would change nothing
        return _Question(headers, addresses, patterns, [], [])
    contact_keys = [records.contact_key(short_digest(addresses[0]))]
    return _Question(headers, addresses, patterns, contact_keys, list(map(records.sent_key, origin.answered(headers))))


def _standing(question: _Question, found: _Found) -> Standing:
    rules = []
    for shelf, held in found:
        with records.decoding(shelf.store.location):
            stored = [(held.get(records.rule_key(pattern)), pattern) for pattern in question.patterns]
            rules += [(records.load_rule(data).action, pattern) for data, pattern in stored if data]
    tie = _tie(question, found)
    return (
        Standing(rules, tie, origin.may_be_forged(question.headers, question.addresses)) if rules or tie else STRANGER
    )


def _tie(question: _Question, found: _Found) -> str:
    """The user's last word about a sender stands: writing to them, rescuing their mail, or calling it spam."""
    words, is_own = [(0, "")], False
    for shelf, held in found:
        with records.decoding(shelf.store.location):
            contacts = [records.load_contact(held[key]) for key in question.contact_keys if key in held]
            words += [(int(held[key]), REPLY) for key in question.sent_keys if key in held]
        for contact in contacts:
            is_own |= contact.own
            words.append((contact.written, CORRESPONDENT if contact.written else ""))
            for entry in shelf.labels(contact.lessons).values() if contact.lessons else ():
                if entry.label == SPAM or (entry.label, entry.basis) == (HAM, DELIBERATE):
                    words.append((entry.time, RESCUED if entry.label == HAM else ""))
    return "" if is_own else max(words)[1]
