"""Give the plain word for one that only looks like it. Text comes here only if `normalise.plainly` suspects it."""

import json
import re
import unicodedata
from functools import cache, lru_cache

from spamfilter._primitives import package_data

# Alphabets whose words never run into Latin ones, and that have letters like Latin ones.
_ALPHABETS = frozenset("GREEK COPTIC CYRILLIC ARMENIAN GEORGIAN CHEROKEE CANADIAN LISU TIFINAGH".split())
_PHONETIC = "\u0251\u0261\u0269"  # Latin letters, but only phoneticians write them
_STYLED = r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE (?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) ([A-Z])"
_AMONG_SMALL_CAPITALS = {"\u0493": "f", "\u01eb": "q"}  # they stand in for the two that fonts lack
# What a foreign letter may look like, and the letter that it is then read as.
_MODELS = {letter: letter for letter in "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"} | {"rn": "m"}
_LOOSE_MODELS = dict(zip("ᴀʙᴄᴅᴇɢʜᴊĸʟʍᴍɴᴘʀᴛꞓ", "abcdeghjklmmnprte", strict=True))

_MARKS = "\u0300-\u034e\u0350-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20ff\ufe20-\ufe2f"
_ACCENTS = "\u0300-\u0304\u0306-\u030c\u030f\u0311\u0313\u0314\u031b\u0323-\u0328\u032d\u0331\u0342\u0345"
_INVISIBLE = "\u00ad\u034f\u200b-\u200f\u2060-\u206f\ufe00-\ufe0f\ufeff"
_WIDE = (
    f"{_MARKS}{_INVISIBLE}\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0370-\u0588\u10a0-\u10ff\u13a0-\u167f\u1d00-\u1fff"
    "\u2c60-\u2d7f\ua4d0-\ua4ff\ua640-\ua7ff\uab30-\uabbf\U0001d400-\U0001d7cb\U0001f130-\U0001f189"
)
_WORD = f"(?<![A-Za-z])[A-Za-z]{{0,50}}+[{_WIDE}][A-Za-z{_WIDE}]{{0,150}}+"
_MOST_WORDS = 50_000
_SHORTEST_WHOLE = 3

PLAIN, FOREIGN, STYLED, MARK = 0, 1, 2, 3


def class_of(char: str) -> int:
    name = unicodedata.name(char, "")
    if name.startswith("MATHEMATICAL") and char.isalpha():
        return STYLED
    if "CAPITAL" in name and re.fullmatch(_STYLED, name):
        return STYLED
    if char in _PHONETIC or (char.isalpha() and name.partition(" ")[0] in _ALPHABETS):
        return FOREIGN
    return MARK if name.startswith("COMBINING") and re.match(f"[{_MARKS}]", char) else PLAIN


def unmask(text: str) -> tuple[str, set[str]]:
    """Return the text in plain letters, and the names of the tricks that it used."""
    unmasker = _Unmasker(text)
    return re.sub(_WORD, lambda word: unmasker.plain(word[0]), text, count=_MOST_WORDS), unmasker.tricks


class _Unmasker:
    def __init__(self, text: str) -> None:
        self.tricks: set[str] = set()
        self._known: dict[str, str] = {}
        self._classes = {char: class_of(char) for char in set(text) if not char.isascii()}
        self._foreign = {char for char, kind in self._classes.items() if kind == FOREIGN}
        # The alphabets that the text is really written in: it has letters of theirs that no Latin one looks like.
        self._written = {_alphabet(char) for char in self._foreign if char not in _lookalikes()}

    def plain(self, word: str) -> str:
        if word not in self._known:
            kinds = {self._classes.get(char, PLAIN) for char in word}
            plain = self._unmarked(word) if MARK in kinds else word
            plain = self._unstyled(plain) if STYLED in kinds else plain
            self._known[word] = self._in_one_alphabet(plain) if FOREIGN in kinds else plain
        return self._known[word]

    def _unmarked(self, word: str) -> str:
        """Remove lines and strokes. Accents go too if one is on a letter that never has it, or all are the same."""
        accented = re.sub(f"(?![{_ACCENTS}])[{_MARKS}]", "", word)
        plain = unicodedata.normalize("NFC", accented)
        apart = unicodedata.normalize("NFD", plain)
        if re.search(f"[A-Za-z][{_MARKS}]|[{_MARKS}]{{3}}", plain) or re.fullmatch(
            rf".([{_MARKS}])(?:.\1){{3,}}", apart
        ):
            plain = re.sub(f"[{_MARKS}]", "", apart)
        elif accented == word:
            return word
        self.tricks.add("combining-marks")
        return plain

    def _unstyled(self, word: str) -> str:
        letters = []
        for char in word:
            styled = re.fullmatch(_STYLED, unicodedata.name(char, ""))
            letters.append(styled[1].lower() if styled else _AMONG_SMALL_CAPITALS.get(char, char))
        if sum(map(str.isalpha, letters)) > 1:  # one alone is a symbol, such as a blood group
            self.tricks.add("styled-letters")
        return unicodedata.normalize("NFKC", "".join(letters))

    def _in_one_alphabet(self, word: str) -> str:
        foreign = [char for char in word if char in self._foreign]
        latin = [char for char in word if char.isalpha() and char not in self._foreign]
        if not foreign:
            return word
        alphabet = _alphabet(foreign[0])
        is_written, as_latin = alphabet in self._written, _lookalikes(loosely=bool(latin))
        if not latin and (is_written or len(foreign) < _SHORTEST_WHOLE):
            return word
        can_be_latin, twins = all(char in as_latin for char in foreign), _twins(alphabet)
        can_be_foreign = all(char in twins for char in latin)
        if can_be_foreign and (not can_be_latin or (is_written and len(foreign) > len(latin))):
            plain = "".join([twins.get(char, char) for char in word])
        else:
            plain = "".join([as_latin.get(char, char) for char in word]) if can_be_latin else word
        if plain != word:
            self.tricks.add("mixed-scripts")
        return plain


@lru_cache(maxsize=2000)
def _alphabet(char: str) -> str:
    return unicodedata.name(char, "").partition(" ")[0]


@cache
def _lookalikes(loosely: bool = False) -> dict[str, str]:
    """Map letters to the Latin ones that Unicode's confusables give. Loosely, a small capital will do."""
    found = {}
    for model, letter in (_MODELS | _LOOSE_MODELS if loosely else _MODELS).items():
        for char in _confusables()[model]:
            found[char] = "I" if letter == "l" and char.isupper() else letter
    return found


@cache
def _confusables() -> dict[str, list[str]]:
    """List the foreign letters that look like each model."""
    table = json.loads(package_data.read_bytes("confusable_homoglyphs", "confusables.json"))
    alike = {model: [entry["c"] for entry in table.get(model, ())] for model in _MODELS | _LOOSE_MODELS}
    return {model: [c for c in chars if len(c) == 1 and class_of(c) == FOREIGN] for model, chars in alike.items()}


@cache
def _twins(alphabet: str) -> dict[str, str]:
    """Map Latin letters to the letters of another alphabet that look like them. The everyday ones come first."""
    alike = sorted(_lookalikes().items(), reverse=True)
    return {letter: char for char, letter in alike if _alphabet(char) == alphabet and char < "\u0460"}
