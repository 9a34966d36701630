"""Take out of plain text what is no words."""

import re

_SOFT_BREAK = r" (?<!\n-- )\n>* ?"
# Only what has the form of armour goes, so that words cannot be hidden between its first and last lines.
_ARMOUR = r"""(?x)-----(?:BEGIN|END)\ PGP\ [A-Z ,/0-9]{1,40}-----
    (?:[>\s]++(?:Version|Hash|Charset|Comment|MessageID):\ .{0,80}){0,4}
    (?:[>\s]++[A-Za-z0-9+/]{40,}+={0,2}|(?!))*+
    (?:(?:[>\s]++[A-Za-z0-9+/]++={0,2})?(?:[>\s]++=[A-Za-z0-9+/]{4})?(?=[>\s]++-----END\ PGP))?"""
_CHUNK = 1 << 16
_WORD = r"(?<!\S)[A-Za-z\u00c0-\u1fff]{4,20}+(?![^\s.,!?])|[\u3040-\ud7ff]{2}"
_SAMPLED_TEXT, _SAMPLED_WORDS, _FEWEST_WORDS = 600, 12, 3


def without_soft_breaks(text: str) -> str:
    """Join the lines of `format=flowed; delsp=yes`, which may break inside a word."""
    return re.sub(_SOFT_BREAK, "", text.replace("\r\n", "\n"))


def without_armour(text: str) -> str:
    return re.sub(_ARMOUR, " ", text)


def squeezed(text: str, enough: int) -> str:
    """Shorten each run of white space to two spaces. It may stop once it has more than enough."""
    pieces, length = [], 0
    for start in range(0, len(text), _CHUNK):
        pieces.append(re.sub(r"\s\s\s+", "  ", text[start : start + _CHUNK]))
        if (length := length + len(pieces[-1])) > enough:
            break
    return "".join(pieces)


def is_borne_out(plain: str, shown: str) -> bool:
    """Say whether an HTML part shows at least half of a sample of the plain part's words."""
    words = re.findall(_WORD, plain.lstrip()[:_SAMPLED_TEXT])
    sample = words[:: len(words) // _SAMPLED_WORDS + 1]
    missing = [word for word in sample if word not in shown]
    if len(sample) < _FEWEST_WORDS or 2 * len(missing) <= len(sample):
        return True
    shown = shown.lower()
    return 2 * sum(word.lower() not in shown for word in missing) <= len(sample)
