"""Look up what a store knows of a message's sender, and let that overrule the model.

Rules come first, then correspondents, then the model. Nothing here changes the log-odds, or teaches anything.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from spamfilter.counts import DELIBERATE, HAM, SPAM
from spamfilter.features.extract import Features
from spamfilter.mail.identity import short_digest
from spamfilter.policy import origin
from spamfilter.policy.patterns import BLOCK, patterns_for
from spamfilter.results import Verdict
from spamfilter.store import records
from spamfilter.store.ledger import Ledger

# Why a sender's mail is not to be junked.
CORRESPONDENT, REPLY, RESCUED = "correspondent", "reply", "rescued"


class Standing(NamedTuple):
    """What is known of a message's sender."""

    rules: Sequence[tuple[str, str]] = ()  # action and pattern: the user's before the site's, the most exact first
    relationship: str = ""  # CORRESPONDENT, REPLY, RESCUED or none
    may_be_forged: bool = False


STRANGER = Standing()


def overrule(verdict: Verdict, standing: Standing) -> tuple[Verdict, str]:
    """Return the final verdict, and what decided it if the model did not."""
    for action, pattern in standing.rules:
        if action == BLOCK:
            return "spam", f"{action} {pattern}"
        if not standing.may_be_forged:
            return "ham", f"{action} {pattern}"
    if verdict != "ham" and standing.relationship and not standing.may_be_forged:
        return "unsure", standing.relationship
    return verdict, ""


_Found = list[tuple[Ledger, dict[str, bytes]]]  # each namespace, with the records found in it


class _Question(NamedTuple):
    message: Features
    patterns: Sequence[str] = ()
    contact_keys: Sequence[str] = ()
    sent_keys: Sequence[str] = ()
    has_two_spellings: bool = False


def standings(
    namespaces: Sequence[Ledger], messages: Sequence[tuple[Features, bool]], authserv_ids: Sequence[str]
) -> list[Standing]:
    """Look up the senders of messages, with one read of each namespace.

    Give the user's namespace first, and with each message whether it is suspect: spam or unsure.
    """
    if len(messages) > 1 and not any(namespace.store.keys(records.POLICY, 1) for namespace in namespaces):
        return [STRANGER] * len(messages)
    questions = [each.attempt(partial(_question, each, suspect), _Question(each)) for each, suspect in messages]
    keys = list({key for q in questions for key in (*map(records.rule_key, q.patterns), *q.contact_keys, *q.sent_keys)})
    found = [(namespace, held) for namespace in namespaces if keys and (held := namespace.present(keys))]
    return [_standing(question, found, authserv_ids) if found else STRANGER for question in questions]


def _question(message: Features, is_suspect: bool) -> _Question:
    addresses = origin.senders(message.headers)
    former = origin.former_spellings(message.headers, addresses)
    patterns = [pattern for address in addresses + former for pattern in patterns_for(address)]
    if former:
        patterns.sort(key=lambda pattern: (pattern.startswith("@"), -pattern.rpartition("@")[2].count(".")))
    if not is_suspect:  # correspondents do not matter for ham
        return _Question(message, patterns, (), (), bool(former))
    contact_keys = [records.contact_key(short_digest(address)) for address in addresses[:1] + former[:1]]
    sent_keys = list(map(records.sent_key, origin.answered(message)))
    return _Question(message, patterns, contact_keys, sent_keys, bool(former))


def _standing(question: _Question, found: _Found, authserv_ids: Sequence[str]) -> Standing:
    message, rules = question.message, []
    for namespace, held in found:
        with records.decoding(namespace.store.location):
            stored = [(held.get(records.rule_key(pattern)), pattern) for pattern in question.patterns]
            rules += [(records.load_rule(data).action, pattern) for data, pattern in stored if data]
    if question.has_two_spellings:  # they are two domains, so only the one that was proved has favour
        proved = message.attempt(partial(origin.credible_sender, message.headers, message.head, authserv_ids), "")
        rules = [(action, pattern) for action, pattern in rules if action == BLOCK or pattern in patterns_for(proved)]
        question = question._replace(contact_keys=[records.contact_key(short_digest(proved))])
    relationship = _relationship(question, found)
    if not rules and not relationship:
        return STRANGER
    is_believed = origin.contact_of(message, authserv_ids) or message.attempt(
        partial(origin.is_anonymous_bounce, message), False
    )
    return Standing(rules, relationship, may_be_forged=not is_believed)


def _relationship(question: _Question, found: _Found) -> str:
    """Return the relationship from the user's latest action: writing to the sender, a rescue, or a spam label."""
    events, is_own = [(0, "")], False
    for namespace, held in found:
        with records.decoding(namespace.store.location):
            contacts = [records.load_contact(held[key]) for key in question.contact_keys if key in held]
            events += [(int(held[key]), REPLY) for key in question.sent_keys if key in held]
        for contact in contacts:
            is_own |= contact.own
            events.append((contact.written, CORRESPONDENT if contact.written else ""))
            for entry in namespace.labels(contact.lessons).values() if contact.lessons else ():
                if entry.label == SPAM or (entry.label, entry.basis) == (HAM, DELIBERATE):
                    events.append((entry.time, RESCUED if entry.label == HAM else ""))
    return "" if is_own else max(events)[1]
