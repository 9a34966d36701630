"""Bring text that looks the same to one spelling."""

import re
import unicodedata

INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]+"
)
# Normalising is quadratic in a run of combining marks, so it goes piece by piece; a letter keeps its marks.
_PIECE = re.compile("(?s).{1,256}[\u0300-\u036f\u1161-\u11ff\u3099\u309a\uff9e\uff9f]{0,4}")
_CASED = re.compile("[\u00c0-\u058f\u10a0-\u10ff\u1c90-\u1fff]+")
# Chinese and Japanese wrap lines in the middle of words.
_WRAPPED = re.compile("\n(?<=[\u3040-\u9fff]\n)(?=[\u3040-\u9fff])")


def normalise(text: str) -> str:
    """Apply NFKC, drop invisible characters, and lower the case of all but ASCII, whose capitals are features."""
    if text.isascii():
        return text
    text = INVISIBLE.sub("", text).replace("\u2019", "'").replace("\r\n", "\n")
    text = "".join([unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text)])
    return _WRAPPED.sub("", _CASED.sub(lambda letters: letters[0].lower(), text))
