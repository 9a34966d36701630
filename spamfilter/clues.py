"""Pick from a message's strongest tokens those that a person can read, and spell them as they stood in the mail."""

import re
from collections.abc import Iterable

from spamfilter.features.domains import registered
from spamfilter.features.vector import Field
from spamfilter.mail.message import Message

StoredClue = tuple[str, str, int, int, float]  # as in a `Clue`: field, token, ham, spam, log ratio
_Key = tuple[str, str]  # a kind of clue and its text, or its registered domain

READABLE_FIELDS = frozenset(map(int, (Field.SUBJECT, Field.BODY, Field.SENDER, Field.URL)))
_SEARCHED, _MOST_LINKS = 20_000, 200  # characters of the text, and links; past them a word keeps its token's spelling
_WEAKEST = 0.1  # log ratio
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\ud7ff]{2}")  # the scripts whose tokens are overlapping pairs
_WRITTEN_LINK = re.compile(r"(?<![!-~])([!-~]*?(?:://|@|www\.)[!-~]*+)")
_DOMAIN = re.compile(r"(?:[\w-]+\.)+(?!(?:html?|php|aspx?|jsp|cgi|gif|jpe?g|png|pdf)$)[^\W\d_][\w-]+")


def readable(clues: Iterable[StoredClue], most: int, message: Message | None = None) -> list[StoredClue]:
    """Keep the first words, senders and link domains, each once. Without the message they keep their tokens' spelling.

    Pairs of Chinese characters that overlap in the mail become one phrase, which has the counts of the strongest.
    """
    texts, links = _texts(message) if message else ({}, "")
    lowered = {field: text.replace("İ", "i").lower() for field, text in texts.items()}  # which keeps the length
    kept: dict[_Key, StoredClue] = {}
    phrases: dict[_Key, tuple[int, int]] = {}  # the start and end of each
    for field, token, ham, spam, ratio in clues:
        if abs(ratio) < _WEAKEST or (len(kept) >= most and not phrases):
            break
        key = "word", token
        if field == "sender":
            header, _, token = token.partition(":")
            if header != "address" and not (header == "from" and _DOMAIN.fullmatch(token)):
                continue
            key = header, registered(token)
        elif field == "url":
            if not _DOMAIN.fullmatch(token) or (message and not _is_host(token, links)):
                continue
            key = field, registered(token)
        elif field not in ("subject", "body") or len(token) < 2 or token.isdigit() or token in ("http", "https", "www"):
            continue
        elif (start := _find(token, lowered.get(field, ""))) >= 0:
            if _UNSPACED.match(token) and key not in kept:
                kept[key], phrases[key] = (field, token, ham, spam, ratio), (start, start + 2)
                _join(key, kept, phrases, texts[field])
                continue
            token = texts[field][start : start + len(token)]
        elif token in links:  # a piece of a link or an address that the text spells out
            continue
        kept.setdefault(key, (field, token, ham, spam, ratio))
    return list(kept.values())[:most]


def _join(new: _Key, kept: dict[_Key, StoredClue], phrases: dict[_Key, tuple[int, int]], text: str) -> None:
    """Join a new pair of characters with the phrases that it overlaps, if they point the same way."""
    (field, *_, ratio), (start, end) = kept[new], phrases[new]
    alike = (key for key in phrases if kept[key][0] == field and kept[key][4] * ratio > 0)
    strongest, *others = near = [key for key in alike if phrases[key][0] < end and start < phrases[key][1]]
    start, end = phrases[strongest] = min(phrases[key][0] for key in near), max(phrases[key][1] for key in near)
    kept[strongest] = field, text[start:end], *kept[strongest][2:]
    for key in others:
        del kept[key], phrases[key]


def _texts(message: Message) -> tuple[dict[str, str], str]:
    """Return the subject and the text without its links and addresses, and those in lower case."""
    lines, links = (
        message.text[:_SEARCHED].splitlines(),
        [link[:300] for link, _ in message.content.links[:_MOST_LINKS]],
    )
    for at, line in enumerate(lines):
        if "://" in line or "@" in line or "www." in line:  # which spares most lines the search
            pieces = _WRITTEN_LINK.split(line)
            lines[at] = " ".join(pieces[::2])
            links += pieces[1::2]
    return {"subject": message.first.get("subject", "")[:_SEARCHED], "body": " ".join(lines)}, " ".join(links).lower()


def _find(word: str, text: str) -> int:
    """Return where a word first stands by itself, or -1. In a script without spaces it may stand anywhere."""
    start = text.find(word)
    while start >= 0 and not _UNSPACED.match(word):
        around = text[max(start - 1, 0) : start] + text[start + len(word) : start + len(word) + 1]
        if not any(char.isalnum() and char < "\u3040" for char in around):
            break
        start = text.find(word, start + len(word))
    return start


def _is_host(name: str, links: str) -> bool:
    return any(before + name in links for before in ("//", ".", "@", "%2f"))
