"""Which tokens a message yields, field by field. Compiled; the C types are in extract.pxd."""

import re
import threading

from spamfilter._primitives.memo import Memo
from spamfilter.features.bag import Bag
from spamfilter.features.normalise import normalise
from spamfilter.features.signs import address, signs
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Field, Vector
from spamfilter.mail.headers import Header, unfold
from spamfilter.mail.message import Message

SUBJECT, BODY, _, _, SENDER, ROUTE, HEADER, SHAPE, URL, MARKUP, PARTS, SIGNS = map(int, Field)

_FIELD_OF_HEADER = {
    "from": SENDER,
    "reply-to": SENDER,
    "return-path": SENDER,
    "sender": SENDER,
    "received": ROUTE,
}
# Only the presence of these counts. Their values are dates or signatures, or are read elsewhere.
_UNREAD = frozenset(
    """subject date delivery-date resent-date x-original-date x-originalarrivaltime expires autocrypt face x-face
    dkim-signature domainkey-signature arc-seal arc-message-signature x-google-dkim-signature x-gm-message-state
    thread-index""".split()
)
_LONGEST_HEADER = 2000
_LONGEST_URL = 200
_SHAPED = frozenset({"from", "to", "date", "message-id"})
_TAG_OPENERS = "[*{(【"
_OTHER_FILTERS_TAG = (
    rf"(?i)[{re.escape(_TAG_OPENERS)}]++\s*+(?:suspected |possible |疑似)?(?:spam|junk|垃圾邮件)\b[\s\d.?]*+"
    r"[\]*})】]++\s*+"
)


class Features:
    """A message's vector, and what tells a person which message it is."""

    def __init__(self, message: Message, spelled: bool = False) -> None:
        self.sender = unfold(message.first.get("from", ""))
        self.subject = unfold(message.first.get("subject", ""))
        self.message_id = unfold(message.first.get("message-id", ""))
        bag = _bag(spelled)
        _add_message(bag, message, self.subject)
        self.vector: Vector = bag.vector()
        self.truncated = message.truncated or bag.overflowed
        self.spellings = bag.spellings or {}  # empty unless asked for

    def tokens(self) -> dict[str, list[str]]:
        """List each field's tokens, each as often as it is counted."""
        fields: dict[str, list[str]] = {name: [] for name in FIELD_NAMES}
        for key, repeats in zip(*self.vector, strict=True):
            fields[FIELD_NAMES[key & FIELD_MASK]] += [self.spellings[key]] * repeats
        return fields


def extract(content: bytes | str, default_charset: str = "utf-8", spelled: bool = False) -> Features:
    """Read bytes as mail, or a string as plain text."""
    return Features(Message(content, default_charset), spelled)


def _add_message(bag: Bag, message: Message, subject: str) -> None:
    _add_subject(bag, subject[:_LONGEST_HEADER])
    sender = address(message.first.get("from", ""))
    if sender:
        bag.add(SENDER, "address:", sender)
    for sign in signs(message, sender):
        bag.add(SIGNS, "", sign)
    _add_headers(bag, message.headers)
    _add_parts(bag, message)
    _add_content(bag, message)


_OWN = threading.local()


def _bag(spelled: bool) -> Bag:
    """Each thread reuses one bag: making it costs as much as filling it."""
    bag: Bag | None = getattr(_OWN, "bag", None)
    if bag is None:
        bag = _OWN.bag = Bag()
    bag.reset(spelled)
    return bag


def _add_subject(bag: Bag, subject: str) -> None:
    if subject and subject[0] in _TAG_OPENERS and (tag := re.match(_OTHER_FILTERS_TAG, subject)):
        subject = subject[tag.end() :]
    if subject := normalise(subject):
        bag.add_prose(SUBJECT, subject)
        bag.add_sketch(SHAPE, "subject ", subject[:24])


def _add_headers(bag: Bag, headers: list[Header]) -> None:
    previous = ""
    for name, value in headers:
        bag.add(SHAPE, previous, name)
        previous, field, shaped = _TREATMENTS.get(name)
        if field >= 0:
            bag.add_terms(field, previous, normalise(value[:_LONGEST_HEADER]))
        if shaped and name == "message-id":
            bag.add_outline(SHAPE, "id ", value.partition("@")[0])
        elif shaped:
            bag.add_sketch(SHAPE, name + " ", value)


def _treatment(name: str) -> tuple[str, int, bool]:
    """Return the prefix of a header's tokens, their field or -1 for none, and whether its shape counts."""
    return name + ":", -1 if name in _UNREAD else _FIELD_OF_HEADER.get(name, HEADER), name in _SHAPED


_TREATMENTS = Memo(_treatment)


def _add_parts(bag: Bag, message: Message) -> None:
    for part in message.parts:
        bag.add(PARTS, "type:", part.content_type)
        if part.encoding:
            bag.add(PARTS, "encoding:", part.encoding)
        if charset := part.options.get("charset"):
            bag.add(PARTS, "charset:", charset.lower())
        if boundary := part.options.get("boundary"):
            bag.add_outline(PARTS, "boundary:", boundary)
        if (filename := part.filename(message.charset)) and (filename := normalise(filename[-_LONGEST_HEADER:])):
            stem, _, extension = filename.rpartition(".")
            bag.add(PARTS, "extension:", extension.lower())
            bag.add_terms(PARTS, "file:", stem)


def _add_content(bag: Bag, message: Message) -> None:
    text = normalise(message.text)
    bag.add_prose(BODY, text)
    _add_written_urls(bag, text)
    for page in message.pages:
        bag.add_terms(URL, "", normalise(" ".join([target[:_LONGEST_URL] for target, _ in page.links])))
        bag.add_terms(MARKUP, "", normalise(page.markup))
        bag.add_terms(MARKUP, "hidden:", normalise(page.hidden))


def _add_written_urls(bag: Bag, text: str) -> None:
    end, length = 0, len(text)
    while (colon := text.find(":", end)) >= 0:
        start = end = colon + 1
        if start + 1 < length and text[start] == "/" and text[start + 1] == "/":
            for char in text[start : start + _LONGEST_URL]:
                if char in " \t\n\r<>\"'":
                    break
                end += 1
            bag.add_terms(URL, "", text[start:end])
