# cython: boundscheck=False, wraparound=False
"""Cut text into tokens and hash them, with no Python object per token. Compiled; the C types are in bag.pxd.

A token's id depends on its field and its spelling alone. Characters are classed by fixed ranges rather than by the
Unicode database, so that a newer Python cuts text in the same places.

Text is first copied into cells, one a character: its code point, in lower case if ASCII, with its kind in the bits
above. Empty cells follow the text, so that no loop need watch for the end.
"""

from array import array

from spamfilter._primitives.ints import zeros
from spamfilter._primitives.table import Table
from spamfilter.features.domains import registered
from spamfilter.features.trail import Trail
from spamfilter.features.vector import (
    BASIS,
    FIELD_MASK,
    MAX_FEATURES,
    MAX_FIELD_TOKENS,
    MAX_REPEATS,
    PRIME,
    SCRAMBLE,
    Field,
    Vector,
)

_MASK = 0xFFFFFFFFFFFFFFFF
_HASH_BITS = 0xFFFFFFFFFFFFFFC0
_BASIS, _PRIME, _SCRAMBLE = BASIS, PRIME, SCRAMBLE

_BODY, _PAIRS, _STYLE = Field.BODY.value, Field.PAIRS.value, Field.STYLE.value
_MAX_FEATURES, _MAX_FIELD_TOKENS, _FIELDS = MAX_FEATURES, MAX_FIELD_TOKENS, FIELD_MASK + 1
_OPENING = 1500  # characters, spaces aside, that yield pairs and style; past them these add bulk but no accuracy
_OVERHANG = 10_000  # characters past the opening, at which an unbroken run that began in it yields no more pairs
_FEWEST_SPACED, _WIDEST_GAP = 4, 3  # letters that make a word when they are set apart, and characters between two
_USUAL_FEATURES, _USUAL_CELLS = 4096, 1 << 15
_BATCH = 1024  # ids that are counted together
_NAME_DIGITS = 3  # a dotted name with more has them masked: 163.com stays, a year does not
_LONGEST = 40  # characters of a token that count

_CODE = (1 << 24) - 1
_SPACE, _SYMBOL, _UNSPACED, _LOWER, _UPPER, _DIGIT, _JOINER = 0, 1 << 24, 1 << 25, 1 << 26, 1 << 27, 1 << 28, 1 << 29
_LETTER = _LOWER | _UPPER
_WORDLIKE = _LETTER | _DIGIT
_DOT, _APOSTROPHE = ord(".") | _SYMBOL | _JOINER, ord("'") | _SYMBOL
_DASH, _COMMA = ord("-") | _SYMBOL | _JOINER, ord(",") | _SYMBOL

# Ways to spell a token: as it is; in lower case; so, with each digit as 0; with each letter as a or A as well;
# and that outline with each run of one character shortened to one.
_EXACT, _FOLDED, _MASKED, _OUTLINE, _SKETCH = 0, 1, 2, 3, 4


def _ascii_cell(char: str) -> int:
    if char.isalnum():
        return ord(char.lower()) | (_DIGIT if char.isdigit() else _UPPER if char.isupper() else _LOWER)
    if not char.isprintable() or char in " \\":  # so that undecodable bytes, spelled \xNN, pair up
        return ord(" ") | _SPACE
    return ord(char) | _SYMBOL | (_JOINER if char in ".-_" else 0)


def _wide_kind(code: int) -> int:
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


def _respell(cell: int, way: int) -> int:
    if way == _EXACT:
        return (cell & _CODE) - (32 if cell & _UPPER else 0)
    if way >= _MASKED and cell & _DIGIT:
        return ord("0")
    if way >= _OUTLINE and cell & (_LETTER | _UNSPACED):
        return ord("A") if cell & _UPPER else ord("a")
    return cell & _CODE


def _step(seed: int, code: int) -> int:
    return ((seed ^ code) * _PRIME) & _MASK


def _mix(value: int) -> int:
    value = ((value ^ (value >> 32)) * _SCRAMBLE) & _MASK
    return ((value ^ (value >> 29)) * _SCRAMBLE) & _MASK


def _seed_of(prefix: str) -> int:
    seed = _BASIS
    for char in prefix:
        seed = _step(seed, ord(char))
    return seed


def _fill(cells: "array[int]", text: str) -> int:
    at = 0
    for char in text:
        cells[at] = _NARROW_CELLS[ord(char)] if ord(char) < 0x100 else ord(char) | _wide_kind(ord(char))
        at += 1
    cells[at] = cells[at + 1] = 0
    return len(text)


class Bag:
    """Gathers one message's tokens."""

    def __init__(self) -> None:
        self._table = Table(_USUAL_FEATURES)
        self._cells = array("I", [0]) * _USUAL_CELLS
        self._waiting = zeros(_BATCH)  # ids that have yet to be counted
        self._prefix, self._seed = "", _BASIS
        self._source = ""
        self._rooms = zeros(_FIELDS)  # how many more tokens each field takes
        self._last_hash = self._opening = 0
        self.reset(spelled=False)

    def reset(self, spelled: bool) -> None:
        """Begin another message. With `spelled`, keep a trail of the tokens' letters."""
        self.trail = Trail() if spelled else None
        self.overflowed = self.met_spaced_letters = False
        self._waiting_size, self._most_features = 0, _FIELDS * _MAX_FIELD_TOKENS
        for field in range(_FIELDS):
            self._rooms[field] = _MAX_FIELD_TOKENS if field > _STYLE else _MASK
        self._table.clear()

    def shrink(self) -> None:
        """Let go of what a long message needed, since the bag may now lie idle."""
        if len(self._cells) > _USUAL_CELLS:
            self._cells, self._source = array("I", [0]) * _USUAL_CELLS, ""
            self.reset(spelled=False)

    def vector(self) -> Vector:
        self._count_waiting()
        return Vector(self._table.ids(), self._table.small_sums(MAX_REPEATS))

    def add(self, field: int, prefix: str, token: str) -> int:
        """Add one token as it is, and return its id."""
        return self._emit(field, 0, self._load(prefix, token), _EXACT) & _HASH_BITS | field

    def add_outline(self, field: int, prefix: str, text: str) -> None:
        """Add the pattern of letters, digits and signs that a text begins with: Aaa-000."""
        self._emit(field, 0, self._load(prefix, text), _OUTLINE)

    def add_sketch(self, field: int, prefix: str, text: str) -> None:
        """Add that pattern without the lengths of its runs: Aa-0."""
        self._emit(field, 0, self._load(prefix, text), _SKETCH)

    def add_prose(self, field: int, text: str) -> None:
        """Add running text: its words to the field, neighbours to the pairs, and signs and capitals to the style."""
        at, length = 0, self._load("", text)
        self._last_hash, self._opening = 0, self._end_of_opening(length)
        if field == _BODY:  # the other fields take none of its room
            self._count_waiting()
            self._most_features = self._table.size + _MAX_FEATURES
        while at < length:
            cell = self._cells[at]
            if cell & _WORDLIKE:
                if cell & _LETTER and not self._cells[at + 1] & _WORDLIKE:
                    at = self._join_spaced(field, at, length)
                at = self._add_word(field, at)
            elif cell & _SYMBOL and at < self._opening:
                at = self._add_sign(at)
            elif cell & _UNSPACED:
                at = self._add_unspaced(field, at, at < self._opening)
            else:
                at += 1

    def add_terms(self, field: int, prefix: str, text: str) -> None:
        """Add the names in a header, URL or tag, with nothing that tells the date."""
        at, length = 0, self._load(prefix, text)
        while at < length and self._rooms[field]:
            cell = self._cells[at]
            if cell & _WORDLIKE:
                at = self._add_term(field, at)
            elif cell & _UNSPACED:
                at = self._add_unspaced(field, at, False)
            else:
                at += 1

    def _load(self, prefix: str, text: str) -> int:
        self._source, self._prefix, self._seed = text, prefix, _seed_of(prefix)
        if len(text) + 2 > len(self._cells):
            self._cells = array("I", [0]) * (len(text) + 2)
        return _fill(self._cells, text)

    def _end_of_opening(self, length: int) -> int:
        at = seen = 0
        while at < length and seen < _OPENING:
            seen += self._cells[at] > _CODE
            at += 1
        return at

    def _join_spaced(self, field: int, start: int, length: int) -> int:
        """If letters are set apart evenly, as in `f r e e`, move them together. Return where the word now starts."""
        step = 2
        while step <= _WIDEST_GAP and start + step < length and not self._cells[start + step] & _WORDLIKE:
            step += 1
        last, letters = start, 1
        while last + step < length and self._follows_alone(start, last, step):
            last, letters = last + step, letters + 1
        if letters < _FEWEST_SPACED:
            return start
        for back in range(1, letters):
            self._cells[last - back] = self._cells[last - back * step]
        self.met_spaced_letters, start = True, last - letters + 1
        if letters > _FEWEST_SPACED and self._cells[start] & _CODE == ord("a"):  # it may be the article
            self._emit(field, start + 1, last + 1, _FOLDED)
        return start

    def _follows_alone(self, start: int, last: int, step: int) -> bool:
        """Say whether a lone letter follows the last one, across the same gap as follows the first."""
        for at in range(1, step):
            gap = self._cells[start + at]
            if self._cells[last + at] != gap or gap & (_WORDLIKE | _UNSPACED) or gap == _COMMA:
                return False
        return self._cells[last + step] & _LETTER != 0 and not self._cells[last + step + 1] & _WORDLIKE

    def _add_word(self, field: int, start: int) -> int:
        end, kinds, cell, hashed = start, 0, self._cells[start], self._seed
        while cell & _WORDLIKE or (cell == _APOSTROPHE and self._cells[end + 1] & _WORDLIKE):
            kinds |= cell
            hashed = _step(hashed, cell & _CODE)  # which spares most words a second pass
            end += 1
            cell = self._cells[end]
        kinds &= _WORDLIKE
        is_year = kinds == _DIGIT and end - start == 4 and self._opens_like_a_year(start)
        if is_year or end - start > _LONGEST:
            token = self._emit(field, start, end, _MASKED if is_year else _FOLDED)
        else:
            token = self._emit_hashed(hashed, field, start, end, _FOLDED)
        if start >= self._opening:
            return end
        self._pair(token)
        if kinds & _DIGIT or end - start > _LONGEST:
            self._emit(_STYLE, start, end, _OUTLINE)
        elif kinds == _UPPER and end - start > 1:
            self._emit(_STYLE, start, end, _EXACT)
        return end

    def _opens_like_a_year(self, start: int) -> bool:
        return 10 * (self._cells[start] & 15) + (self._cells[start + 1] & 15) in (19, 20)

    def _add_sign(self, start: int) -> int:
        end = start + 1
        while self._cells[end] == self._cells[start]:
            end += 1
        self._pair(self._emit(_STYLE, start, min(end, start + 3), _FOLDED))
        return end

    def _add_unspaced(self, field: int, start: int, paired: bool) -> int:
        """Add overlapping pairs of characters, which need no dictionary; a character alone stands for itself."""
        end = start + 1
        while self._cells[end] & _UNSPACED:
            end += 1
        for at in range(start, max(end - 1, start + 1)):
            token = self._emit(field, at, min(at + 2, end), _FOLDED)
            if paired and at < self._opening + _OVERHANG:
                self._pair(token)
        if end == start + 1:
            self._bridge(field, start)
        return end

    def _bridge(self, field: int, at: int) -> None:
        """Spam sets characters apart, as in 发*票, to break up its words. Add the pair that a reader sees."""
        between = self._cells[at + 1]
        if not between & _WORDLIKE and self._cells[at + 2] & _UNSPACED and not self._cells[at + 3] & _UNSPACED:
            self._cells[at + 1] = self._cells[at + 2]
            self._emit(field, at, at + 2, _FOLDED)
            self._cells[at + 1] = between

    def _add_term(self, field: int, start: int) -> int:
        end, kinds, digits, dots, cell = start, 0, 0, 0, self._cells[start]
        self._is_punycode = False
        while cell & _WORDLIKE or (cell & _JOINER and (self._cells[end + 1] & _WORDLIKE or self._is_in_punycode(end))):
            kinds |= cell
            digits += cell & _DIGIT != 0
            dots += cell == _DOT
            end += 1
            cell = self._cells[end]
        if not kinds & _LETTER:
            if dots == 3 and end - start <= 15:  # any other number may be a time
                self._add_networks(field, start, end)
        elif dots:
            self._add_name(field, start, end)
            if dots > 1:
                self._add_domain(field, start, end)
        elif digits >= 3 or self._cells[start] & _DIGIT:  # a serial number or a time says nothing but its form
            self._emit(field, start, end, _OUTLINE)
        elif end - start > len("september") or not _CALENDAR.has(self._hash(_BASIS, start, end, _FOLDED)):
            self._emit(field, start, end, _FOLDED)
        return end

    def _is_in_punycode(self, at: int) -> bool:
        """Say whether this is the first of two dashes after `xn`, or later in such a name."""
        if self._cells[at] != _DASH or self._cells[at + 1] != _DASH or at < 2:
            return False
        self._is_punycode |= self._cells[at - 2] & _CODE == ord("x") and self._cells[at - 1] & _CODE == ord("n")
        return self._is_punycode

    def _add_networks(self, field: int, start: int, end: int) -> None:
        for _ in range(3):
            self._emit(field, start, end, _FOLDED)
            end = self._label_start(start, end - 1)

    def _add_domain(self, field: int, start: int, end: int) -> None:
        """Add the domain that a host is registered under, and its suffix if that is one like github.io."""
        top = self._label_start(start, end)
        if self._cells[top] & _LETTER:
            domain = suffix = max(start, end - len(registered(self._source[start:end])))
            if domain > start:
                self._add_name(field, domain, end)
            while suffix < top and self._cells[suffix] != _DOT:
                suffix += 1
            if suffix + 1 < top:
                self._add_name(field, suffix + 1, end)

    def _add_name(self, field: int, start: int, end: int) -> None:
        digits = 0
        for at in range(start, end):
            digits += self._cells[at] & _DIGIT != 0
        self._emit(field, start, end, _FOLDED if digits <= _NAME_DIGITS or self._is_punycode else _MASKED)

    def _label_start(self, start: int, end: int) -> int:
        while end > start and self._cells[end - 1] != _DOT:
            end -= 1
        return end

    def _hash(self, seed: int, start: int, end: int, way: int) -> int:
        hashed, last = seed, 0
        for at in range(start, min(end, start + _LONGEST)):
            code = _respell(self._cells[at], way)
            if way != _SKETCH or code != last:
                hashed = _step(hashed, code)
            last = code
        return hashed

    def _emit(self, field: int, start: int, end: int, way: int) -> int:
        return self._emit_hashed(self._hash(self._seed, start, end, way), field, start, end, way)

    def _emit_hashed(self, hashed: int, field: int, start: int, end: int, way: int) -> int:
        token = _mix(hashed)
        key = self._count(field, token)
        if self.trail is not None:
            self._spell(self.trail, key, start, end, way)
        return token

    def _is_new(self, key: int) -> bool:
        """Say whether a token may yet need spelling. A trail of every token in a long text would take over 100 MB."""
        was_just_counted = not self._waiting_size
        return was_just_counted or not (self.overflowed or self._table.has(key))

    def _spell(self, trail: Trail, key: int, start: int, end: int, way: int) -> None:
        if start >= self._opening + _OVERHANG and not self._is_new(key):
            return
        for char in self._prefix:
            trail.add_letter(ord(char))
        last = 0
        for at in range(start, min(end, start + _LONGEST)):
            code = _respell(self._cells[at], way)
            if way != _SKETCH or code != last:
                trail.add_letter(code)
            last = code
        trail.end_token(key)

    def _pair(self, token: int) -> None:
        if self._last_hash:
            key = self._count(_PAIRS, _mix((self._last_hash * _PRIME + token) & _MASK))
            if self.trail is not None:
                self.trail.add_pair(key)
        self._last_hash = token
        if self.trail is not None:
            self.trail.begin_pair()

    def _count(self, field: int, token: int) -> int:
        key = token & _HASH_BITS | field
        if not self._rooms[field]:
            return key
        self._rooms[field] -= 1
        self._waiting[self._waiting_size] = key
        self._waiting_size += 1
        if self._waiting_size == _BATCH:
            self._count_waiting()
        return key

    def _count_waiting(self) -> None:
        """Counting goes by batches, because between the tokens each wrongly guessed branch would hold it up."""
        counted = self._table.count(self._waiting, self._waiting_size, self._most_features)
        self.overflowed |= counted < self._waiting_size
        self._waiting_size = 0


def _calendar() -> Table:
    names = """mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec monday tuesday wednesday
        thursday friday saturday sunday january february march april june july august september october november
        december am pm est edt cst cdt mst mdt pst pdt gmt bst ist cet cest eet eest aest aedt"""
    table = Table()
    table.add_each(array("Q", [_seed_of(name) for name in names.split()]), 1)
    return table


_NARROW_CELLS = [_ascii_cell(chr(code)) if code < 0x80 else code | _wide_kind(code) for code in range(0x100)]
_CALENDAR = _calendar()
