# cython: boundscheck=False, wraparound=False
"""Tell which language a vector is in. Compiled; the C types are in teller.pxd.

Stores keep ids and no text, so this needs nothing but ids. A language in an alphabet is told by a list of its words.
Scripts without spaces have no word that most mail holds; but their tokens are two characters long, which is short
enough to be read back out of an id.
"""

from array import array
from collections.abc import Sequence

from spamfilter._primitives.ints import Ints, unpack, zeros
from spamfilter._primitives.table import Table
from spamfilter.counts import Language
from spamfilter.features.vector import BASIS, FIELD_MASK, PRIME, SCRAMBLE, Field
from spamfilter.models.tuning import TUNING

SCRIPTS = ("Chinese", "Japanese", "Korean", "Thai", "Lao", "Burmese", "Khmer")
UNCLEAR = -1  # as a place it is the last, which is that of the main language
_HAN, _KANA, _HANGUL, _THAI, _LAO, _MYANMAR, _KHMER, _NO_SCRIPT = range(8)

_MASK, _CHARACTER = 0xFFFFFFFFFFFFFFFF, 0xFFFF
_BASIS, _PRIME, _UNPRIME, _UNSCRAMBLE = BASIS, PRIME, pow(PRIME, -1, 1 << 64), pow(SCRAMBLE, -1, 1 << 64)
_FIELD_MASK, _BODY = FIELD_MASK, Field.BODY.value
_OPENING, _MIXED_SHARE = TUNING.opening_words, TUNING.mixed_share
_GLANCE, _PROBES = TUNING.probes
_PAIR_WORTH, _UNLISTED_WORTH = TUNING.pair_worth, TUNING.unlisted_worth


def words_of(ids: Ints) -> Ints:
    """Return the words of the subject and the body. A word has the same id in both, once the field is taken off."""
    found = view = zeros(len(ids) + 1)
    length = 0
    for at in range(len(ids)):
        view[length] = ids[at] & ~_FIELD_MASK
        length += ids[at] & _FIELD_MASK <= _BODY
    return found[:length]


class Teller:
    """Identifies the language of a message. It is not thread-safe."""

    def __init__(self, languages: Sequence[Language], least: float = 0) -> None:
        """Give the rarer languages first. One has its share of a text only with more than `least` listed words."""
        self._least, self._size, self._places = least, len(languages), Table()
        self._amounts = array("d", [0.0]) * (self._size + 1)  # of each language in a text, then of unlisted words
        script_places = array("Q", [self._size]) * (_NO_SCRIPT + 1)
        for place, language in enumerate(languages):
            keys = unpack(language.words)
            self._places.put(keys, array("Q", [place + 1]) * len(keys))
            if language.name in SCRIPTS:
                script_places[SCRIPTS.index(language.name)] = place
        self._script_places = script_places

    def tell(self, ids: Ints) -> tuple[int, int]:
        """Return the place of a message's language, and of the rarest that it mixes in; UNCLEAR if nothing tells.

        Its language is the rarest that has a share of its opening, since quotes and footers come later; or else the
        one that has most of it.
        """
        keys = words_of(ids)
        places = self._places.get(keys)
        total = self._measure(keys, places, len(keys))
        if not total:
            return UNCLEAR, UNCLEAR
        own = self._size - 1
        for place in range(self._size):
            own = place if self._amounts[place] > self._amounts[own] else own
        mixed_in = self._rarest(total, own)
        own = self._rarest(self._measure(keys, places, min(len(keys), _OPENING)), own)
        return own, min(own, mixed_in)

    def _measure(self, keys: Ints, places: Ints, length: int) -> float:
        """Work out how much of each language the first words hold, and return the sum."""
        amounts, unlisted = self._amounts, self._size
        for place in range(unlisted + 1):
            amounts[place] = 0
        for at in range(length):
            amounts[places[at] - 1 if places[at] else unlisted] += 1
        script, share = _script_and_share(keys, length)
        amounts[unlisted - 1] += _UNLISTED_WORTH * max(amounts[unlisted] - share * length - _OPENING, 0)
        amounts[self._script_places[script]] += _PAIR_WORTH * share * length
        total = 0.0
        for place in range(unlisted):
            total += amounts[place]
        return total

    def _rarest(self, total: float, otherwise: int) -> int:
        for place in range(otherwise):
            if self._amounts[place] > max(_MIXED_SHARE * total, self._least):
                return place
        return otherwise


def script_of(keys: Ints) -> str:
    """Name the script without spaces that has a share of the words, if there is one."""
    script, share = _script_and_share(keys, len(keys))
    return SCRIPTS[script] if share >= _MIXED_SHARE else ""


def _script_and_share(keys: Ints, length: int) -> tuple[int, float]:
    """Return the commonest script among some evenly spaced words, and its share. In most mail a glance finds none."""
    glanced = 0
    for probe in range(min(length, _GLANCE)):
        glanced += _script_at(keys, length, probe, min(length, _GLANCE)) != _NO_SCRIPT
    if not glanced:
        return _HAN, 0.0
    found, probes = [0] * 8, min(length, _PROBES)
    for probe in range(probes):
        found[_script_at(keys, length, probe, probes)] += 1
    if 5 * found[_KANA] > found[_HAN]:  # Japanese is written in both
        found[_KANA], found[_HAN] = found[_KANA] + found[_HAN], 0
    script = _HAN
    for other in range(_NO_SCRIPT):
        script = other if found[other] > found[script] else script
    return script, found[script] / (probes + 0.0)


def _first_of_two(key: int) -> int:
    """Return the first character of a word of two, or 0 for any other word. This runs the hash of bag.py backwards."""
    start = _BASIS & ~_CHARACTER
    for lost in range(64):  # an id keeps all but six bits of the hash
        value = ((key | lost) * _UNSCRAMBLE) & _MASK
        value = ((value ^ value >> 29 ^ value >> 58) * _UNSCRAMBLE) & _MASK
        value = ((value ^ value >> 32) * _UNPRIME) & _MASK
        # That is ((BASIS ^ first) * PRIME) ^ second, and PRIME is little more than 1 << 40.
        low = ((value - start * _PRIME + _CHARACTER) & _MASK) >> 40
        if low <= _CHARACTER and (((start | low) * _PRIME) & _MASK) ^ value <= _CHARACTER:
            return (start | low) ^ _BASIS
    return 0


def _script_at(keys: Ints, length: int, probe: int, probes: int) -> int:
    code = _first_of_two(keys[(2 * probe + 1) * length // (2 * probes)])
    if 0x3400 <= code < 0xA000:
        return _HAN
    if 0x3040 <= code < 0x3100:
        return _KANA
    if 0xAC00 <= code < 0xD800:
        return _HANGUL
    if 0x0E00 <= code < 0x0F00:
        return _THAI if code < 0x0E80 else _LAO
    return _MYANMAR if 0x1000 <= code < 0x10A0 else _KHMER if 0x1780 <= code < 0x1800 else _NO_SCRIPT
