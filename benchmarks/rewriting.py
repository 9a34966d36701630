"""Mail made from mail: spam padded with ham words, and reworded copies."""

import base64
import email
import quopri
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from email.generator import BytesGenerator
from email.message import Message
from io import BytesIO
from itertools import count, islice

from benchmarks.corpora import Labelled
from spamfilter.features.extract import extract

REWORDED_SHARE = 0.05
_ENCODERS = {"base64": base64.encodebytes, "quoted-printable": quopri.encodestring}
_WORD = re.compile(rb"(?<= )[A-Za-z]{4,}\b")


def body_words(raw: bytes) -> set[str]:
    return set(extract(raw, "utf-8", spelled=True).tokens().get("body", ()))


def common_ham_words(messages: Sequence[Labelled], size: int, times_commoner: float = 0) -> list[str]:
    """Return the words that most ham holds, of those that are at least so many times commoner in ham than in spam."""
    ham, spam = ([body_words(m.raw) for m in messages if m.is_spam == is_spam] for is_spam in (False, True))
    in_ham, in_spam = (Counter(word for words in side for word in words) for side in (ham, spam))
    fit = [
        word
        for word, holders in in_ham.items()
        if re.fullmatch("[a-z]{3,}", word) and holders * len(spam) >= times_commoner * in_spam[word] * len(ham)
    ]
    return sorted(fit, key=lambda word: (-in_ham[word], word))[:size]


def pad(raw: bytes, words: Sequence[str]) -> bytes:
    """Add the words to the end of each text that a reader is shown, inside its transfer encoding."""
    message = email.message_from_bytes(raw)
    lines = "\n".join(" ".join(words[first : first + 10]) for first in range(0, len(words), 10)).encode()
    for part in filter(_is_shown, message.walk()):
        text = part.get_payload(decode=True)
        assert isinstance(text, bytes)
        closing = re.search(rb"(?i)</(?:body|html)", text) if part.get_content_subtype() == "html" else None
        end = closing.start() if closing else len(text)
        encode = _ENCODERS.get(str(part.get("content-transfer-encoding", "")).lower(), bytes)
        part.set_payload(encode(text[:end] + b"\n" + lines + b"\n" + text[end:]).decode("ascii", "surrogateescape"))
    written = BytesIO()
    try:
        BytesGenerator(written, mangle_from_=False, maxheaderlen=0).flatten(message)
    except UnicodeEncodeError:  # a multipart with no parts and 8-bit text, which is shown as it stands
        return raw + b"\n" + lines + b"\n"
    return written.getvalue()


def _is_shown(part: Message) -> bool:
    readable = part.get_content_maintype() in ("text", "multipart") and not part.is_multipart()
    return readable and part.get_content_disposition() != "attachment"


def reworded_copies(messages: Sequence[Labelled], size: int) -> list[Labelled]:
    """Go through the messages again and again, until there are `size` that all differ."""
    copies: Iterator[Labelled] = (
        Labelled(message.is_spam, _reword(message.raw, copy, place))
        for copy in count()
        for place, message in enumerate(messages)
    )
    return list(islice(copies, size))


def _reword(raw: bytes, copy: int, place: int) -> bytes:
    """Give a share of the words an ending that only this pass uses, so that each pass brings new vocabulary."""
    chance = random.Random(f"{copy} {place}")
    ending = b"q" + bytes(ord("a") + int(digit) for digit in str(copy))
    head, gap, body = raw.partition(b"\n\n")
    body = _WORD.sub(lambda word: word[0] + ending if chance.random() < REWORDED_SHARE else word[0], body)
    return b"Message-ID: <%d.%d@example.com>\n" % (copy, place) + head + gap + body + b"\n%d.%d\n" % (copy, place)
