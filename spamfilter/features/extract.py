"""Which tokens a message yields, field by field."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from spamfilter.features.bag import Bag
from spamfilter.features.normalise import normalise
from spamfilter.features.signs import address, signs
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Field, Vector
from spamfilter.mail.message import Message, read_message, read_text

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
_OTHER_FILTERS_TAG = re.compile(
    r"[\[*{(]++\s*+(?:suspected |possible )?(?:spam|junk|垃圾邮件)\b[\s\d.?]*+[\]*})]++", re.I
)
_URL_IN_TEXT = re.compile(r"://([^\s<>\"']{1,200})")


class Features(NamedTuple):
    vector: Vector
    sender: str
    subject: str
    message_id: str
    truncated: bool
    spellings: dict[int, str]  # empty unless asked for

    def tokens(self) -> dict[str, list[str]]:
        """List each field's tokens, each as often as it is counted."""
        fields: dict[str, list[str]] = {name: [] for name in FIELD_NAMES}
        for key, repeats in zip(*self.vector, strict=True):
            fields[FIELD_NAMES[key & FIELD_MASK]] += [self.spellings[key]] * repeats
        return fields


def extract(content: bytes | str, default_charset: str = "utf-8", spelled: bool = False) -> Features:
    """Read bytes as mail, or a string as plain text."""
    message = read_text(content) if isinstance(content, str) else read_message(content, default_charset)
    header = message.first.get
    bag = Bag(spelled)
    sender = address(header("from", ""))
    bag.add_prose(SUBJECT, normalise(_OTHER_FILTERS_TAG.sub("", header("subject", "")[:_LONGEST_HEADER])))
    if sender:
        bag.add(SENDER, "address:", sender)
    for sign in signs(message, sender):
        bag.add(SIGNS, "", sign)
    _add_headers(bag, message.headers)
    _add_parts(bag, message)
    _add_content(bag, message)
    return Features(
        bag.vector(),
        header("from", ""),
        header("subject", ""),
        header("message-id", ""),
        message.truncated or bag.overflowed,
        bag.spellings or {},
    )


def _add_headers(bag: Bag, headers: Iterable[tuple[str, str]]) -> None:
    previous = ""
    for name, value in headers:
        bag.add(SHAPE, previous, name)
        previous = name + ":"
        if name not in _UNREAD:
            bag.add_terms(_FIELD_OF_HEADER.get(name, HEADER), previous, normalise(value[:_LONGEST_HEADER]))
        if name == "message-id":
            bag.add_outline(SHAPE, "id ", value.partition("@")[0])


def _add_parts(bag: Bag, message: Message) -> None:
    for part in message.parts:
        bag.add(PARTS, "type:", part.content_type)
        if part.encoding:
            bag.add(PARTS, "encoding:", part.encoding)
        if charset := part.options.get("charset"):
            bag.add(PARTS, "charset:", charset.lower())
        if boundary := part.options.get("boundary"):
            bag.add_outline(PARTS, "boundary:", boundary)
        if filename := normalise(part.filename(message.charset)[-_LONGEST_HEADER:]):
            stem, _, extension = filename.rpartition(".")
            bag.add(PARTS, "extension:", extension.lower())
            bag.add_terms(PARTS, "file:", stem)


def _add_content(bag: Bag, message: Message) -> None:
    text = normalise(message.text)
    bag.add_prose(BODY, text)
    if "://" in text:
        bag.add_terms(URL, "", " ".join(_URL_IN_TEXT.findall(text)))
    for page in message.pages:
        bag.add_terms(URL, "", normalise(" ".join([target[:200] for target, _ in page.links])))
        bag.add_terms(MARKUP, "", normalise(page.markup))
        bag.add_terms(MARKUP, "hidden:", normalise(page.hidden))
