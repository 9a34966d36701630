# cython: boundscheck=False, wraparound=False
"""Bring text that looks the same to one spelling. Compiled; the C types are in normalise.pxd."""

import re
import unicodedata

from spamfilter._primitives.memo import Memo
from spamfilter.features import disguises

_INVISIBLE = (
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]"
)
# Composing is quadratic in a run of combining marks, so it goes piece by piece; a letter keeps its marks.
_PIECE = "(?s).{1,256}[\u0300-\u036f\u1161-\u11ff\u3099\u309a]{0,4}"
_ACCENTED = "[\u00c0-\u024f\u1e00-\u1eff]+"  # an ASCII capital and a mark compose to one of these


def _form(code: int) -> tuple[str | None, bool]:
    """Return what replaces a character, if anything does, and whether it may combine with the one before."""
    char = chr(code)
    plain = "" if re.match(_INVISIBLE, char) else "'" if char == "\u2019" else unicodedata.normalize("NFKC", char)
    plain = "".join([each if each.isascii() else each.lower() for each in plain])
    combines = plain != "" and (unicodedata.category(plain[0])[0] == "M" or "\u1161" <= plain[0] <= "\u11ff")
    return None if plain == char else plain, combines


_FORMS = Memo(_form, 30_000)


def normalise(text: str) -> str:
    """Apply NFKC, drop invisible characters, and lower the case of all but ASCII, whose capitals are features."""
    if text.isascii():
        return text
    pieces: list[str] = []
    at, kept, marked = -1, 0, False
    while (at := _past_ascii(text, at + 1)) < len(text):
        code = ord(text[at])
        if not 0x4E00 <= code <= 0x9FFF:
            plain, combines = _FORMS.get(code)
            marked |= combines
            if plain is not None:
                pieces += text[kept:at], plain
                kept = at + 1
        if _wraps_anywhere(code) and (resumed := _past_wrap(text, at + 1)) > at + 1:
            pieces.append(text[kept : at + 1])
            kept = resumed
    if pieces:
        pieces.append(text[kept:])
        text = "".join(pieces)
    return _compose(text) if marked else text


def _past_ascii(text: str, start: int) -> int:
    length = len(text)
    for at in range(start, length):
        if ord(text[at]) >= 0x80:
            return at
    return length


def _compose(text: str) -> str:
    composed = "".join([unicodedata.normalize("NFC", piece) for piece in re.findall(_PIECE, text)])
    return re.sub(_ACCENTED, lambda letters: letters[0].lower(), composed)


def _wraps_anywhere(code: int) -> bool:
    """Chinese and Japanese break lines in the middle of words."""
    return 0x3040 <= code <= 0x9FFF


def _past_wrap(text: str, start: int) -> int:
    at = start + (_code_at(text, start) == ord("\r"))
    return at + 1 if _code_at(text, at) == ord("\n") and _wraps_anywhere(_code_at(text, at + 1)) else start


def _code_at(text: str, at: int) -> int:
    return ord(text[at]) if 0 <= at < len(text) else 0


def plainly(text: str, tricks: dict[str, None]) -> str:
    """Normalise text that a person reads, and see through its disguises. Add their names to the tricks."""
    if text.isascii():
        return text
    if _may_be_disguised(text, tricks):
        text, found = disguises.unmask(text)
        tricks.update(dict.fromkeys(sorted(found)))
    return normalise(text)


def _may_be_disguised(text: str, tricks: dict[str, None]) -> bool:
    suspect, at, wide, foreign = False, -1, 0, 0
    while (at := _past_ascii(text, at + 1)) < len(text):
        code, wide = ord(text[at]), wide + 1
        if code == 0xAD or 0x200B <= code <= 0x200C or code in (0x2060, 0xFEFF):
            tricks["invisible-characters"] = None
        elif code >= 0x250 and not 0x2E00 <= code <= 0x9FFF and (kind := _CLASSES.get(code)):
            foreign += 1
            touches_latin = 97 <= _code_at(text, at - 1) | 32 <= 122 or 97 <= _code_at(text, at + 1) | 32 <= 122
            suspect |= touches_latin or kind != disguises.FOREIGN
    # Whole words of lookalikes hide among Latin ones. Text that is mostly in another alphabet is left alone.
    return suspect or 3 <= foreign < len(text) - wide


_CLASSES = Memo(lambda code: disguises.class_of(chr(code)), 30_000)
