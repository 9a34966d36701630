"""Cut text into tokens and hash them, with no Python object per token. Compiled; the C types are in bag.pxd.

A token's id depends on its field and its spelling alone. Characters are classed by fixed ranges rather than by the
Unicode database, so that a newer Python cuts text in the same places.
"""

from spamfilter.features.table import Table
from spamfilter.features.vector import MAX_FEATURES, MAX_REPEATS, Field, Vector

_MASK = 0xFFFFFFFFFFFFFFFF
_HASH_BITS = 0xFFFFFFFFFFFFFFC0
_BASIS = 0xCBF29CE484222325  # FNV-1a, over code points
_PRIME = 0x100000001B3
_SCRAMBLE = 0xFF51AFD7ED558CCD

_PAIRS, _STYLE = Field.PAIRS.value, Field.STYLE.value
_MAX_FEATURES = MAX_FEATURES
_LONGEST = 40

# Kinds of character, as bits so that a word can gather them.
_SPACE, _SYMBOL, _UNSPACED, _LOWER, _UPPER, _DIGIT = 0, 1, 2, 4, 8, 16
_WORDLIKE = _LOWER | _UPPER | _DIGIT
# Ways to spell a token: as it is, in lower case, with each digit as 0, or with each letter as a or A as well.
_EXACT, _FOLDED, _MASKED, _OUTLINE = 0, 1, 2, 3


def _ascii_kind(char: str) -> int:
    if char.isalnum():
        return _DIGIT if char.isdigit() else _UPPER if char.isupper() else _LOWER
    return _SYMBOL if char.isprintable() and char not in " \\" else _SPACE


_ASCII_KINDS = bytes([_ascii_kind(chr(code)) for code in range(128)])
_CALENDAR = frozenset(
    """mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec monday tuesday wednesday thursday
    friday saturday sunday january february march april june july august september october november december
    est edt cst cdt mst mdt pst pdt gmt bst ist cet cest eet eest aest aedt""".split()
)


def _kind(code: int) -> int:
    if code < 0x80:
        return _ASCII_KINDS[code]
    if code < 0xC0:
        return _SYMBOL if code > 0xA0 else _SPACE
    if code < 0x2000:  # alphabets, but for Thai, Lao, Myanmar and Khmer
        if 0x0E00 <= code < 0x0F00 or 0x1000 <= code < 0x10A0 or 0x1780 <= code < 0x1800:
            return _UNSPACED
        return _SYMBOL if code in (0xD7, 0xF7, 0x060C, 0x061B, 0x061F, 0x06D4, 0x0964, 0x0965) else _LOWER
    if code < 0x3040 or code == 0x30FB:  # punctuation and signs; 3005 to 3007 are used within words
        return _UNSPACED if 0x3005 <= code <= 0x3007 else _SPACE if code in (0x2028, 0x2029) else _SYMBOL
    if code < 0xD800 or 0xF900 <= code < 0xFB00 or 0x20000 <= code < 0x40000:  # kana, Han and Hangul
        return _UNSPACED
    return _SPACE if code < 0xE000 else _SYMBOL


def _respell(code: int, way: int) -> int:
    if way == _EXACT:
        return code
    if way != _FOLDED and 48 <= code <= 57:
        return 48
    if 65 <= code <= 90:
        return 65 if way == _OUTLINE else code + 32
    return 97 if way == _OUTLINE and (97 <= code <= 122 or code > 127) else code


def _hash(seed: int, text: str, start: int, end: int, way: int) -> int:
    for at in range(start, min(end, start + _LONGEST)):
        seed = ((seed ^ _respell(ord(text[at]), way)) * _PRIME) & _MASK
    return seed


def _mix(value: int) -> int:
    value = ((value ^ (value >> 32)) * _SCRAMBLE) & _MASK
    return ((value ^ (value >> 29)) * _SCRAMBLE) & _MASK


class Bag:
    """Gathers one message's tokens. With `spelled`, it also keeps each token's text by its id."""

    def __init__(self, spelled: bool = False) -> None:
        self.spellings: dict[int, str] | None = {} if spelled else None
        self.overflowed = False
        self._table = Table()
        self._prefix, self._seed = "", _BASIS
        self._text = self._last_text = ""
        self._last_hash = 0

    def vector(self) -> Vector:
        return Vector(self._table.ids(), self._table.small_sums(MAX_REPEATS))

    def add(self, field: int, prefix: str, token: str) -> None:
        """Add one token as it is."""
        self._use_prefix(prefix)
        self._emit(field, token, 0, len(token), _EXACT)

    def add_outline(self, field: int, prefix: str, text: str) -> None:
        """Add the pattern of letters, digits and signs that a text begins with."""
        self._use_prefix(prefix)
        self._emit(field, text, 0, len(text), _OUTLINE)

    def add_prose(self, field: int, text: str) -> None:
        """Add running text: its words to the field, neighbours to the pairs, and signs and capitals to the style."""
        self._use_prefix("")
        self._last_hash = 0
        at = 0
        while at < len(text):
            kind = _kind(ord(text[at]))
            if kind == _SPACE:
                at += 1
            elif kind == _UNSPACED:
                at = self._add_unspaced(field, text, at, True)
            elif kind == _SYMBOL:
                at = self._add_sign(text, at)
            else:
                at = self._add_word(field, text, at)

    def add_terms(self, field: int, prefix: str, text: str) -> None:
        """Add the names in a header, URL or tag, with nothing that tells the date."""
        self._use_prefix(prefix)
        at = 0
        while at < len(text):
            kind = _kind(ord(text[at]))
            if kind & _WORDLIKE:
                at = self._add_term(field, text, at)
            elif kind == _UNSPACED:
                at = self._add_unspaced(field, text, at, False)
            else:
                at += 1

    def _add_word(self, field: int, text: str, start: int) -> int:
        end, kinds = start, 0
        while end < len(text):
            kind = _kind(ord(text[end]))
            if not kind & _WORDLIKE and not (text[end] == "'" and _word_at(text, end + 1)):
                break
            kinds |= kind
            end += 1
        year = kinds == _DIGIT and end - start == 4 and text[start : start + 2] in ("19", "20")
        self._pair(self._emit(field, text, start, end, _MASKED if year else _FOLDED))
        if kinds & _DIGIT or end - start > _LONGEST:
            self._emit(_STYLE, text, start, end, _OUTLINE)
        elif kinds == _UPPER and end - start > 1:
            self._emit(_STYLE, text, start, end, _EXACT)
        return end

    def _add_sign(self, text: str, start: int) -> int:
        end = start + 1
        while end < len(text) and text[end] == text[start]:
            end += 1
        self._pair(self._emit(_STYLE, text, start, min(end, start + 3), _EXACT))
        return end

    def _add_unspaced(self, field: int, text: str, start: int, paired: bool) -> int:
        """Add overlapping pairs of characters, which need no dictionary; a character alone stands for itself."""
        end = start + 1
        while end < len(text) and _kind(ord(text[end])) == _UNSPACED:
            end += 1
        for at in range(start, max(end - 1, start + 1)):
            token = self._emit(field, text, at, min(at + 2, end), _EXACT)
            if paired:
                self._pair(token)
        return end

    def _add_term(self, field: int, text: str, start: int) -> int:
        end, kinds, digits, dots = start, 0, 0, 0
        last_dot = domain = start
        while end < len(text):
            kind = _kind(ord(text[end]))
            if not kind & _WORDLIKE and not (text[end] in ".-_" and _word_at(text, end + 1)):
                break
            if text[end] == ".":
                domain, last_dot = last_dot + 1, end
                dots += 1
            digits += kind == _DIGIT
            kinds |= kind
            end += 1
        if not kinds & (_LOWER | _UPPER):
            if dots == 3 and end - start <= 15:  # an IP address, and its network; any other number may be a time
                self._emit(field, text, start, end, _EXACT)
                self._emit(field, text, start, last_dot + 1, _EXACT)
                self._emit(field, text, start, domain, _EXACT)
        elif digits >= 3:  # a serial number or a queue id says nothing but its form
            self._emit(field, text, start, end, _MASKED if dots else _OUTLINE)
        elif kinds & (_SYMBOL | _DIGIT) or not _is_calendar(text, start, end):
            self._emit(field, text, start, end, _FOLDED)
        if dots >= 2 and _kind(ord(text[last_dot + 1])) != _DIGIT:
            self._emit(field, text, domain, end, _MASKED if digits >= 3 else _FOLDED)
        return end

    def _use_prefix(self, prefix: str) -> None:
        self._prefix, self._seed = prefix, _BASIS
        for start in range(0, len(prefix), _LONGEST):
            self._seed = _hash(self._seed, prefix, start, len(prefix), _EXACT)

    def _emit(self, field: int, text: str, start: int, end: int, way: int) -> int:
        token = _mix(_hash(self._seed, text, start, end, way))
        key = self._count(field, token)
        if self.spellings is not None:
            self.spellings[key] = self._text = self._prefix + _spell(text[start:end], way)
        return token

    def _pair(self, token: int) -> None:
        if self._last_hash:
            key = self._count(_PAIRS, _mix((self._last_hash * _PRIME + token) & _MASK))
            if self.spellings is not None:
                self.spellings[key] = f"{self._last_text} {self._text}"
        self._last_hash = token
        if self.spellings is not None:
            self._last_text = self._text

    def _count(self, field: int, token: int) -> int:
        key = token & _HASH_BITS | field
        if self._table.size < _MAX_FEATURES:
            self._table.add(key, 1)
        else:
            self.overflowed = True
        return key


def _word_at(text: str, at: int) -> bool:
    return at < len(text) and _kind(ord(text[at])) & _WORDLIKE != 0


def _is_calendar(text: str, start: int, end: int) -> bool:
    return _CALENDAR_HASHES.has(_hash(_BASIS, text, start, end, _FOLDED))


def _spell(token: str, way: int) -> str:
    return "".join([chr(_respell(ord(char), way)) for char in token[:_LONGEST]])


_CALENDAR_HASHES = Table(128)
for _name in _CALENDAR:
    _CALENDAR_HASHES.add(_hash(_BASIS, _name, 0, len(_name), _FOLDED), 1)
