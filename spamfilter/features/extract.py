"""Which tokens a message yields, field by field. Compiled; the C types are in extract.pxd."""

import threading
from collections.abc import Callable
from typing import TypeVar

from spamfilter._primitives.ints import Ints
from spamfilter.features import verdicts
from spamfilter.features.bag import Bag
from spamfilter.features.links import Links
from spamfilter.features.normalise import normalise, plainly
from spamfilter.features.signs import address, signs
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Field, Vector
from spamfilter.mail.budget import Budget
from spamfilter.mail.headers import Header, unfold
from spamfilter.mail.limits import MAX_TEXT
from spamfilter.mail.message import Message

T = TypeVar("T")

SUBJECT, BODY, _, _, SENDER, ROUTE, HEADER, SHAPE, URL, _, PARTS, SIGNS = map(int, Field)

_FIELD_OF_HEADER = {
    **dict.fromkeys(verdicts.SENDER_HEADERS, SENDER),
    **dict.fromkeys(verdicts.ROUTE_HEADERS, ROUTE),
    **dict.fromkeys(verdicts.WORDED_HEADERS, HEADER),
    **dict.fromkeys(verdicts.NOTED_HEADERS, -1),
}
_SHAPED = frozenset({"from", "to", "date", "message-id"})
# For each header that is read: the prefix of its tokens, their field or -1 for none, and whether its shape counts.
_TREATMENTS = {name: (name + ":", field, name in _SHAPED) for name, field in _FIELD_OF_HEADER.items()}
_LONGEST_HEADER = 2000
_SLICE = 1 << 15  # characters that are normalised at a time
_PER_NORMALISED = 30  # steps for a character


class Features:
    """A message's vector, and what tells a person which message it is."""

    def __init__(self, message: Message, spelled: bool = False) -> None:
        self.sender = unfold(message.first.get("from", ""))
        self.subject = unfold(message.first.get("subject", ""))
        self.message_id = unfold(message.first.get("message-id", ""))
        self.returned_ids: list[str] = []  # of the mail that it returns, if it is a bounce
        with message.budget.boundary:
            if message.is_bounce():
                self.returned_ids = message.returned_ids()
        bag = reused_bag(spelled)
        self.headers, self.head = message.arrival_headers, message.head
        self.address_id = add_message(bag, message, self.subject)  # of the sender's address, or 0
        self.vector: Vector = bag.vector()
        self.truncated = message.budget.is_truncated() or bag.overflowed
        self._trail = bag.trail
        bag.shrink()
        self._boundary = message.budget.boundary
        self._boundary.report(self.subject, self.message_id)

    def attempt(self, read: Callable[[], T], otherwise: T) -> T:
        """Read more of the message, such as who sent it, within the same boundary."""
        with self._boundary:
            return read()
        self.truncated = True
        self._boundary.report(self.subject, self.message_id)
        return otherwise

    def spell(self, ids: Ints) -> dict[int, str]:
        """Return the text of some of its tokens. The features must have been made with `spelled`."""
        assert self._trail is not None
        return self._trail.spell(ids)

    @property
    def spellings(self) -> dict[int, str]:
        return self.spell(self.vector.ids)

    def tokens(self) -> dict[str, list[str]]:
        """List each field's tokens, each as often as it is counted."""
        fields: dict[str, list[str]] = {name: [] for name in FIELD_NAMES}
        spellings = self.spellings
        for key, repeats in zip(*self.vector, strict=True):
            fields[FIELD_NAMES[key & FIELD_MASK]] += [spellings[key]] * repeats
        return fields


def extract(content: bytes | str, default_charset: str = "utf-8", spelled: bool = False) -> Features:
    """Read bytes as mail, or a string as plain text."""
    return Features(Message(content, default_charset), spelled)


def add_message(bag: Bag, message: Message, subject: str) -> int:
    """Add every field, each within the boundary, and return the id of the sender's address."""
    budget, boundary = message.budget, message.budget.boundary
    tricks: dict[str, None] = {}
    links, text, sender, address_id = Links(budget), message.text, "", 0
    with boundary:
        _add_subject(bag, subject, tricks, budget)
    with boundary:
        sender = address(message.first.get("from", ""))
        address_id = bag.add(SENDER, "address:", sender) if sender else 0
        _add_headers(bag, message.headers, tricks, budget)
    with boundary:
        _add_parts(bag, message)
    with boundary:
        for target, shown in message.content.links:
            links.add(target, shown)
        text = links.add_written(text)
    with boundary:
        text = _normal(text, tricks, budget)
    with boundary:
        for terms in (links.hosts, links.paths):  # the hosts first, in case the room runs out
            bag.add_terms(URL, "", _normal(" ".join(terms), None, budget))
    with boundary:
        for sign in [*signs(message, sender), *tricks, *links.signs]:
            bag.add(SIGNS, "", sign)
    with boundary:
        bag.add_prose(BODY, text)
        if bag.met_spaced_letters:
            bag.add(SIGNS, "", "spaced-letters")
    return address_id


def _normal(text: str, tricks: dict[str, None] | None, budget: Budget) -> str:
    """Normalise a text, and given `tricks` see through its disguises. Past its first slice, the budget must pay."""
    if text.isascii():
        return text
    pieces: list[str] = []
    length, size = 0, _SLICE // 8 if budget.ran_out else _SLICE
    for at in range(0, len(text), size):
        piece = text[at : at + size]
        pieces.append(normalise(piece) if tricks is None else plainly(piece, tricks))
        length += len(pieces[-1])  # one character may turn into eighteen
        budget.note_limit(length > MAX_TEXT)
        if length > MAX_TEXT or not budget.spend(_PER_NORMALISED * len(piece)):
            break
    return "".join(pieces)


_OWN = threading.local()


def reused_bag(spelled: bool) -> Bag:
    """Return this thread's bag, emptied. Making one costs as much as filling it."""
    bag: Bag | None = getattr(_OWN, "bag", None)
    if bag is None:
        bag = _OWN.bag = Bag()
    bag.reset(spelled)
    return bag


def _add_subject(bag: Bag, subject: str, tricks: dict[str, None], budget: Budget) -> None:
    if len(subject) > _LONGEST_HEADER:
        subject = " ".join(_normal(subject, None, budget).split())[:_LONGEST_HEADER]
    if subject := plainly(verdicts.without_tags(subject), tricks).strip():
        bag.add_prose(SUBJECT, subject)
        bag.add_sketch(SHAPE, "subject ", subject[:24])


def _add_headers(bag: Bag, headers: list[Header], tricks: dict[str, None], budget: Budget) -> None:
    previous = ""
    for name, value in headers:
        if (treatment := _TREATMENTS.get(name)) is None:
            continue
        bag.add(SHAPE, previous, name)
        previous, field, shaped = treatment
        if field >= 0 and (value.isascii() or budget.spend(_PER_NORMALISED * len(value))):
            terms = (" ".join(value.split()) if len(value) > _LONGEST_HEADER else value)[:_LONGEST_HEADER]
            bag.add_terms(field, previous, plainly(terms, tricks) if name == "from" else normalise(terms))
        if shaped and name == "message-id":
            bag.add_outline(SHAPE, "id ", value.partition("@")[0])
        elif shaped:
            bag.add_sketch(SHAPE, name + " ", value)


def _add_parts(bag: Bag, message: Message) -> None:
    for part in message.parts:
        bag.add(PARTS, "type:", part.content_type)
        if part.encoding:
            bag.add(PARTS, "encoding:", part.encoding)
        if charset := part.options.get("charset"):
            bag.add(PARTS, "charset:", charset.lower())
        if boundary := part.options.get("boundary"):
            bag.add_outline(PARTS, "boundary:", boundary)
        _add_filename(bag, part.filename(message.charset)[-_LONGEST_HEADER:], message.budget)
    for name in message.content.archived:
        _add_filename(bag, name, message.budget)


def _add_filename(bag: Bag, name: str, budget: Budget) -> None:
    if name and budget.spend(_PER_NORMALISED * len(name)) and (name := normalise(name)):
        stem, _, extension = name.rpartition(".")
        bag.add(PARTS, "extension:", extension.lower())
        bag.add_terms(PARTS, "file:", stem)
